"""Judging a run by its record. It knows nothing of what Patchbay stores.

- Each acknowledged prompt is stored once, starts the model once and has one ending, in its conversation's order.
- A turn is interrupted only if OpenCode was killed before it had stored an answer.
- A request shows one decision, by someone who pressed that button. Its command ran once if allowed, and else never.
- Nothing is posted twice, or left looking unfinished. A frozen gateway's post and a labelled repeat are counted apart.
- Nothing is acknowledged while Redis is down, and only presses while it is full.
"""

import re
from collections import Counter, defaultdict

from tests.chaos.record import REPEAT_LABEL

ON_ITS_WAY = 3
"""The seconds after a thaw in which a send counts as begun before the freeze."""
IN_DOUBT = 2
"""The seconds before an interruption in which a prompt that is still in the inbox may count as written after it."""
_UNFINISHED = re.compile(
    "Working on it|Queued behind|On hold|Waiting to start|Waiting for your answer|Your prompt is kept"
)
_DECISION = re.compile(r"(Allowed|Denied) (?:by|in) (\w+)")


class Audit:
    def __init__(self, record):
        self._record = record
        self.findings = defaultdict(list)
        """What went wrong, by kind."""
        self.counts = Counter()
        self._model_calls, self._commands = Counter(record.model_prompts), Counter(record.commands_run)
        self._stored = Counter(
            line for session in record.sessions for role, text in session if role == "user" for line in text.split("\n")
        )
        self._answers = {text.partition(".")[0] for s in record.sessions for role, text in s if role == "assistant"}
        for talk in record.talks:
            self._check_talk(talk)
        self._check_acknowledgements()
        for mishap in record.mishaps:
            self._find("mishap", mishap)

    def _find(self, kind, what):
        self.findings[kind].append(what)

    def _check_talk(self, talk):
        posts = self._without_repeats(talk)
        jobs, endings = [job for job in talk.jobs if job.acknowledged], [post for post in posts if post.ending]
        jobs = self._in_running_order(talk, jobs, endings)
        self.counts[f"prompts acknowledged on {talk.platform}"] += len(jobs)
        if len(endings) != len(jobs):
            kind = "lost" if len(endings) < len(jobs) else "repeated"
            self._find(kind, f"{len(endings)} endings for {len(jobs)} prompts from {talk.jobs[0].text} on")
        for job, ending in zip(jobs, [*endings, *[None] * len(jobs)], strict=False):
            self._check_agent(job, ending)
            if ending:
                self._check_ending(job, ending, posts)
            if ending and job.kind == "ask":
                self._check_request(talk, job, ending.ending, posts)

        texts = [job.text for job in jobs if self._stored[job.text]]
        by_session = [[text for _, text in session if text in texts] for session in self._record.sessions]
        by_model = [text for text in dict.fromkeys(self._record.model_prompts) if text in texts]
        if (texts and texts not in by_session) or by_model != sorted(by_model, key=texts.index):
            self._find("out of order", f"{texts} reached the agent as {list(filter(None, by_session))}, {by_model}")
        for post in self._record.posts_in(talk) if talk.platform == "slack" else ():  # the Cloud API has no edits
            if not post.deleted and _is_unfinished(post):
                self._find("left behind", repr(post.message))
        for post in posts:
            if post.deleted:
                self._find("lost", f"Deleted, with no copy left: {post.message!r:.200}")

    def _in_running_order(self, talk, jobs, endings):
        """As written, except that a prompt which follows an interruption may pass those that it put on hold."""
        stored = [text for session in self._record.sessions for role, text in session if role == "user"]
        left, order, held = list(jobs), [], {}
        for ending in endings[: len(jobs)]:
            first_free = next((job for job in left if job.number not in held), left[0])
            able = [job for job in left if job.number in held or job.written <= first_free.written]
            job = min(able, key=lambda job: stored.index(job.text) if job.text in stored else -1)
            left.remove(job)
            order.append(job)
            if (since := held.get(job.number)) and not any(since <= skip <= ending.landed for skip in talk.skips):
                self._find("overtook", f"{job.text} ran behind an interrupted turn before anyone said so")
            kills = [kill.began for kill in self._record.during("opencode") if job.written <= kill.ended]
            for behind in left if ending.ending == "interrupted" and kills else ():
                if behind.written <= ending.landed:
                    is_certain = behind.acknowledged < min(kills) - IN_DOUBT
                    held[behind.number] = job.written if is_certain else held.get(behind.number, 0)
                    self.counts["prompts behind an interrupted turn"] += 1
        return order + left

    def _without_repeats(self, talk):
        first = {}
        for post in self._record.posts_in(talk):
            if (earlier := first.setdefault(post.id, post)) is post:
                continue
            if earlier.gateway != post.gateway and (self._was_on_its_way(post) or self._was_on_its_way(earlier)):
                self.counts[f"repeats by a frozen gateway on {talk.platform}"] += 1
                self.counts["repeats by a frozen gateway that were deleted"] += earlier.deleted or post.deleted
                # Of two that stand, it is the other gateway's that is kept up to date.
                first[post.id] = min(earlier, post, key=lambda each: (each.deleted, self._was_on_its_way(each)))
            elif talk.platform == "whatsapp" and REPEAT_LABEL in post.text:
                self.counts["labelled repeats on whatsapp"] += 1
            else:
                self._find("repeated", f"Posted again: {post.message!r:.200}")
        self.counts["messages posted"] += len(first)
        return list(first.values())

    def _was_on_its_way(self, post):
        return any(
            freeze.gateway == post.gateway and post.landed >= freeze.began and post.began <= freeze.ended + ON_ITS_WAY
            for freeze in self._record.during("frozen")
        )

    def _check_agent(self, job, ending):
        stored, calls = self._stored[job.text], self._model_calls[job.text]
        if max(stored, calls, self._commands[job.number]) > 1:
            ran = self._commands[job.number]
            self._find("repeated", f"{job.text}: stored {stored} times, {calls} model calls, {ran} commands")
        elif not stored or not (calls or (ending and ending.ending == "interrupted")):
            self._find("lost", f"{job.text}: stored {stored} times, {calls} model calls")

    def _check_ending(self, job, post, posts):
        self.counts[f"turns {post.ending}"] += 1
        if post.ending == "answered":
            is_right = f"Answer {job.number}." in post.text
            if (ends := sum(f"End {job.number}." in each.text for each in posts)) != 1:
                self._find("repeated" if ends else "lost", f"{job.text}: its answer's end shows {ends} times")
        elif post.ending == "interrupted":
            self.counts["turns interrupted before the model was called"] += not self._model_calls[job.text]
            was_killed = any(job.written <= kill.ended <= post.landed for kill in self._record.during("opencode"))
            is_right = was_killed and f"Answer {job.number}" not in self._answers
        else:
            is_right = post.ending == "denied" and job.kind == "ask"
        if not is_right:
            self._find("wrong ending", f"{job.text} ended with {post.text!r:.200}")
        if len(set(post.versions)) > 1:
            self._find("repeated", f"{job.text} ended more than once: {post.versions!r:.300}")

    def _check_request(self, talk, job, ending, posts):
        about = [post for post in posts if re.search(rf"```\necho {job.number} ", post.text)]
        asked = [post for post in about if "May the agent" in post.versions[0]]
        decisions = {found for post in about for text in post.versions for found in _DECISION.findall(text)}
        self.counts["requests"] += len(asked)
        if len(asked) > 1 or sum(bool(_DECISION.search(post.text)) for post in about) > 1:
            self._find("repeated", f"{job.text}: {[post.text for post in about]}")
        outcome, allowed, denied = self._commands[job.number], {("Allowed", talk.allower)}, {("Denied", talk.denier)}
        possible = {
            "answered": [(allowed, 1)],
            "denied": [(denied, 0)],
            "interrupted": [(allowed, 1), (allowed, 0), (denied, 0), (set(), 0)],
        }
        if (decisions, outcome) not in possible.get(ending, []):
            kind = "answered twice" if len(decisions) > 1 else "wrong decision"
            self._find(kind, f"{job.text} shows {decisions or 'no decision'}, ran {outcome} times and was {ending}")

    def _check_acknowledgements(self):
        for outage in self._record.during("redis down", "redis full"):
            for began, ended, acknowledged, is_a_press in self._record.deliveries:
                if not outage.began < began <= ended < outage.ended:
                    continue
                if is_a_press and outage.kind == "redis full":  # it still stores those, since they let work end
                    self.counts["presses taken while Redis was full"] += acknowledged
                else:
                    self.counts["deliveries while Redis was down or full"] += 1
                    if acknowledged:
                        self._find("acknowledged unstored", f"With {outage.kind}")


def _is_unfinished(post):
    return _UNFINISHED.search(post.text) or {"Allow", "Stop", "Cancel"} & set(post.message.buttons)
