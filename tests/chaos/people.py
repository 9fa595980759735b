"""People who write numbered prompts and race to answer requests, and platforms that deliver more than once."""

import asyncio
import copy
import time
from contextlib import suppress
from functools import partial

from tests.chaos.record import Job, Talk
from tests.support.slack_workspace import BOT_USER

AT_ONCE = 8
"""Conversations."""
AHEAD = 2
"""A person writes on while this many prompts of theirs have not ended."""
KINDS = ["plain"] * 6 + ["ask"] * 2 + ["slow", "long"]
OWNERS = {"sam": {"role": "owner", "slack": "USAM"}, "ann": {"role": "owner", "slack": "UANN"}}


def cast(plan, random):
    """The conversations, and the settings of the people in them. Half are threads, where two owners disagree."""
    kinds = (KINDS * plan.prompts)[: plan.prompts]
    random.shuffle(kinds)
    jobs = [Job(number, kind) for number, kind in enumerate(kinds, 1)]
    length, talks, people = min(10, max(1, plan.prompts // 4)), [], dict(OWNERS)
    for index, start in enumerate(range(0, plan.prompts, length)):
        theirs, name = jobs[start : start + length], f"person{index}"
        if index % 2 == 0:
            talks.append(Talk("slack", f"C{index % 3}", "sam", "ann", theirs))
        elif index % 4 == 1:
            people[name] = {"whatsapp": f"+1555555{index:04}"}
            talks.append(Talk("whatsapp", f"1555555{index:04}@s.whatsapp.net", name, name, theirs))
        else:
            people[name] = {"slack": f"U{name.upper()}"}
            talks.append(Talk("slack", f"D{index}", name, name, theirs))
    return talks, people


async def until(condition):
    while not condition():
        await asyncio.sleep(0.05)


class People:
    def __init__(self, rig, record, random, tasks):
        self._rig, self._record, self._random, self._tasks = rig, record, random, tasks
        self.written = 0
        self.may_write = 0
        """The faults raise it, so that they are spread over the whole stream."""
        self._delivered = {"slack": [], "whatsapp": []}
        self._room = asyncio.Semaphore(AT_ONCE)

    async def converse(self, talk):
        async with self._room:
            answering = self._tasks.create_task(self._answer_requests(talk))
            for index, job in enumerate(talk.jobs):
                await until(lambda n=index: n - self._record.ended_in(talk) <= AHEAD and self.written < self.may_write)
                await self._prompt(talk, job)
            await until(lambda: self._record.ended_in(talk) >= len(talk.jobs))
            answering.cancel()

    async def redeliver(self):
        """Any earlier message of each platform comes once more."""
        await asyncio.gather(*(self._random.choice(earlier)() for earlier in self._delivered.values() if earlier))

    async def _prompt(self, talk, job):
        self.written, job.written = self.written + 1, time.monotonic()
        deliver = await self._write(talk, job.text)
        job.acknowledged = time.monotonic()
        if job.number % 5 == 0:
            self._tasks.create_task(deliver())
        if job.number % 5 == 1:
            self._tasks.create_task(self.redeliver())

    async def _write(self, talk, text):
        deliver = (self._write_in_slack if talk.platform == "slack" else self._write_in_whatsapp)(talk, text)
        while not await deliver():
            await asyncio.sleep(0.3)
        self._delivered[talk.platform].append(deliver)
        return deliver

    def _write_in_slack(self, talk, text):
        slack, starts_thread = self._rig.slack, talk.place.startswith("C") and not talk.thread
        body = {"text": f"<@{BOT_USER}> {text}" if starts_thread else text}
        message = slack.workspace.add(talk.place, f"U{talk.allower.upper()}", talk.thread, body)
        talk.thread = message.ts if starts_thread else talk.thread
        return partial(_is_acknowledged, slack.deliver, message.ts, talk.place)

    def _write_in_whatsapp(self, talk, text):
        cloud = self._rig.cloud
        return partial(cloud.offer, {"messages": [cloud.message("text", talk.place, text={"body": text})]})

    async def _answer_requests(self, talk):
        seen = 0
        while True:
            await until(lambda seen=seen: self._record.posts_in(talk)[seen:])
            post, seen = self._record.posts_in(talk)[seen], seen + 1
            if "Allow" in post.message.buttons:
                self._tasks.create_task(self._race(talk, copy.deepcopy(post.message)))
            if "on hold" in post.text.lower():
                self._tasks.create_task(self._skip(talk))

    async def _skip(self, talk):
        talk.skips.append(time.monotonic())
        await self._write(talk, "!skip")

    async def _race(self, talk, request):
        """Allow against Deny, and one of them twice. Whoever sees a press fail presses again."""

        async def insist(person, label):
            await asyncio.sleep(hesitation + self._random.uniform(0, 0.01))
            press = self._press(talk, request, person, label)
            self._record.presses += 1
            while not await press():
                await asyncio.sleep(0.3)
            self._delivered[talk.platform].append(press)

        hesitation, presses = self._random.uniform(0, 0.5), [(talk.allower, "Allow"), (talk.denier, "Deny")]
        await asyncio.gather(*(insist(*press) for press in [*presses, self._random.choice(presses)]))

    def _press(self, talk, request, person, label):
        if talk.platform == "slack":
            return partial(_is_acknowledged, self._rig.slack.press, f"U{person.upper()}", request, label)
        tap = {"type": "button_reply", "button_reply": {"id": request.buttons[label], "title": label}}
        message = self._rig.cloud.message("interactive", talk.place, interactive=tap, context={"id": request.id})
        return partial(self._rig.cloud.offer, {"messages": [message]})


async def _is_acknowledged(act, *arguments):
    with suppress(AssertionError):
        await act(*arguments)
        return True
    return False
