"""An agent that gives up on a limit, and cannot name its default model. Real OpenCode is in tests/limits."""

import time

import pytest

from gateway.contracts.agent import Choice, FileChange, Limit, Snapshot
from gateway.contracts.channel import Abilities
from gateway.contracts.errors import Unavailable
from gateway.contracts.events import Idle, Step
from tests.support.gateway import eventually
from tests.support.memory import THERE, Memory, MemoryAgent

LIMITED = "is at its provider's limit"
QUICK = {"status_every": 0.01, "interrupted_after": 0.05, "long_wait": 0.01}
RAN = Step(id="1", kind="command", target="make", state="done", exit_code=2)
HALF = {"steps": (RAN,), "changes": (FileChange(path="a", added=2),), "cost": 1}


class Subscriber(MemoryAgent):
    def __init__(self):
        super().__init__()
        self.limits, self.asked_for, self.ids, self.work = {}, [], [], {}

    async def send(self, session, prompt, files):
        self.asked_for.append(session.model)
        self.ids.append(prompt.id)
        await super().send(session, prompt, files)
        if limit := self.limits.get(session.model):
            self._snapshots[prompt.id] = Snapshot(state="failed", error="Out of quota.", limit=limit, **self.work)
        elif not prompt.text.startswith("wait"):
            changes = (FileChange(path="a", added=1), FileChange(path="b", removed=4))
            self._snapshots[prompt.id] = self._snapshots[prompt.id].but(changes=changes, cost=0.5)
        self._emit(Idle(session.remote_id))

    async def models(self, folder):
        return [Choice(name=name) for name in ("big", "small")]


def hours(count=4, cause="Usage limit reached"):
    return Limit(cause=cause, ends_at=time.time() + count * 3600)


@pytest.fixture
def begin(start):
    async def begin(limit, *fallback, work=HALF, abilities=None, **timing):
        memory = Memory()
        memory.agent = agent = Subscriber()
        agent.limits, agent.fallback, agent.work = {"": limit}, fallback, work
        memory.channel.abilities = abilities or memory.channel.abilities
        await start(memory, timing=QUICK | timing)
        await memory.say("port it")
        return memory, agent, memory.channel

    return begin


async def test_the_ending_covers_both_halves(begin, store):
    memory, agent, channel = await begin(hours(), "small")
    answer = (await channel.shows("repeat no work")).card
    await memory.drained()

    assert (agent.asked_for, len(set(agent.ids))) == (["", "small"], 2)
    assert "`make` failed (exit 2)" in answer.text
    assert answer.footer.startswith("2 files +3 −4")
    assert answer.footer.endswith("$1.50 · fallback `small`")
    assert [post.card.kind for post in channel.posts] == ["status", "notice", "answer"]
    assert not await store.redis.keys("earlier-work:*")
    assert await store.redis.ttl("model-limits:memory") > 0


async def test_a_prompt_that_got_nowhere_is_given_again(begin):
    _, agent, channel = await begin(hours(), "small", work={})
    await channel.shows("Echo: ")
    assert agent.prompts[1].endswith("This was the prompt:\n\nport it")


async def test_it_goes_on_when_the_limit_ends_and_then_the_queue_does(begin):
    memory, agent, channel = await begin(Limit(cause="Soon over", ends_at=time.time() + 2))
    await eventually(lambda: agent.prompts)
    ends_at = agent.limits.pop("").ends_at
    await memory.say("next")
    await channel.shows("Echo: next")

    assert time.time() >= ends_at
    assert (len(agent.prompts), "repeat no work" in agent.prompts[1]) == (3, True)


@pytest.mark.parametrize("ends_at", [0, 1, float("inf"), float("nan"), time.time() * 1000], ids=range(5))
async def test_it_gives_up_at_last_on_a_limit_with_no_likely_end(begin, monkeypatch, ends_at):
    monkeypatch.setattr("gateway.turns.limits.MAX_STALLS", 4)
    plain = Abilities(max_size=500, edits=False)
    memory, agent, channel = await begin(Limit(cause="No credit", ends_at=ends_at), abilities=plain, limit_retry=0.05)
    await channel.shows("Waiting has not helped")
    await memory.drained()

    assert len(agent.prompts) == 4
    assert sum("No end is known" in text for text in channel.texts()) == 1


async def test_a_new_prompt_tries_a_limit_with_no_known_end(begin):
    memory, agent, channel = await begin(Limit(cause="No credit"))
    await channel.shows("No end is known")
    agent.limits.clear()
    await memory.say("elsewhere", THERE)
    await channel.shows("Echo: elsewhere", THERE)


async def test_a_prompt_that_is_held_can_be_edited_and_given_another_model(begin):
    memory, agent, channel = await begin(hours())
    await channel.shows(LIMITED)
    await memory.ask("!level quiet", THERE)
    await memory.say("first words", THERE, id="m")
    await channel.shows("The turn starts by itself", THERE)
    await memory.say("wait for me", THERE, id="m", change="edited")
    await memory.say("!model small", THERE)

    await channel.shows("The turn that waited goes on with it", THERE)
    await channel.shows("Working on it", THERE)
    await eventually(lambda: agent.prompts[1:])
    assert (agent.prompts[1:], agent.asked_for[1:]) == (["wait for me"], ["small"])


async def test_what_is_sent_meanwhile_is_told_what_it_waits_for(begin):
    memory, agent, channel = await begin(hours())
    await channel.shows(LIMITED)
    await memory.say("more")
    await channel.shows("The turn ahead waits for a model's limit")
    await memory.say("!steer and this")
    await channel.shows("That turn waits for a model's limit")
    assert agent.prompts == ["port it"]


async def test_its_buttons_are_for_those_who_may_use_the_session_and_only_while_it_waits(begin):
    memory, agent, channel = await begin(hours())
    _, retry, switch = (await channel.shows(LIMITED)).card.actions
    for command in (retry.command, f"{switch.command} small"):
        await memory.ask(f"!{command}", THERE, sender="mia")
    await memory.drained(turns=False)
    assert [post.card.kind for post in channel.posts if post.conversation == THERE] == ["error", "error"]
    assert agent.asked_for == [""]

    await memory.say(f"!{retry.command}", THERE)
    await eventually(lambda: sum(LIMITED in text for text in channel.texts()) == 2)
    await memory.say("!stop")
    await memory.drained()
    assert agent.asked_for == ["", ""]
    assert not any(post.card.live for post in channel.posts)
    assert "no longer waits" in await memory.ask(f"!{retry.command}")


async def test_a_stop_with_the_agent_out_of_reach_keeps_the_first_half(begin):
    memory, agent, channel = await begin(hours())
    await channel.shows(LIMITED)
    agent.limits["small"], agent.work = hours(), {}
    await memory.say("!model small")
    await channel.shows("`small` is at")

    async def is_away(*_):
        raise Unavailable("Memory is away.")

    agent.inspect = is_away
    await memory.say("!stop")
    assert "$1.00" in (await channel.shows("Stopped by sam")).card.footer


async def test_the_providers_words_stay_text(begin):
    key = "sk-ant-api03-" + "a" * 40
    *_, channel = await begin(hours(cause=f"<!channel> [pay](http://pay.example) {key}"))
    text = (await channel.shows(LIMITED)).card.text
    assert r"\<!channel> \[pay\]" in text
    assert key not in text
