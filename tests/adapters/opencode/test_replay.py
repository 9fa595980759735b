"""Streams captured from real OpenCode, played through the adapter and the filter."""

from contextlib import suppress
from pathlib import Path

import pytest

from adapters.opencode.runtime import AttachedRuntime
from adapters.opencode.settings import OpenCodeSettings
from adapters.opencode.stream import EventStream
from gateway.contracts.agent import Prompt
from gateway.contracts.errors import Gone
from gateway.contracts.events import Asked, Connected, Failed, Idle, Retrying, Settled
from gateway.sessions.cards import working_card
from gateway.sessions.progress import Effect, Progress, unresolved_failures
from gateway.sessions.turn import Turn

CAPTURES = Path(__file__).parents[4] / "shared" / "reference" / "opencode-events"
TURN = Turn(session="s", prompt=Prompt(id="p", at=0), author="sam")
pytestmark = pytest.mark.skipif(not CAPTURES.is_dir(), reason="The captured streams are kept outside the repository.")


class Recording:
    """Stands in for the client."""

    def __init__(self, lines):
        self._lines = lines

    async def events(self, _):
        for line in self._lines:
            yield line
        raise EOFError

    async def get(self, *_):
        raise Gone


class Replay:
    def __init__(self, events):
        self.progress, self.effects, self.statuses = Progress(), [], []
        self.events = [event for event in events if not isinstance(event, Connected)]
        for event in self.events:
            if (effect := self.progress.feed(event)) not in (Effect.NONE, Effect.COUNT):
                self.effects.append(effect)
                self.statuses.append(working_card(TURN, self.progress, seconds=0, asking=False, verbose=False).text)

    def only(self, kind):
        return [event for event in self.events if isinstance(event, kind)]


async def replay(name, spoil=lambda lines: lines):
    lines, events = spoil((CAPTURES / f"{name}.jsonl").read_text().splitlines()), []
    stream = EventStream(Recording(lines), AttachedRuntime(OpenCodeSettings(url="http://unused.invalid")), 1)
    with suppress(EOFError):
        await stream.run(events.append)
    return Replay(events)


async def test_reasoning_and_streamed_text_show_nothing_before_the_end():
    assert (await replay("plain-answer")).effects == [Effect.LOOK]


async def test_a_failed_test_shows_in_the_status_until_it_passes():
    played = await replay("edit-tests-fail-then-pass")
    failing = ["`python3 -B -m unittest test_calc` failed (exit 1)" in status for status in played.statuses]

    assert failing == [False] * 4 + [True] * 6 + [False] * 3
    assert "0/2 done\n- Reproduce the failure\n- Editing `test_calc.py`" in played.statuses[1]
    assert "2/2 done" in played.statuses[-1]
    assert unresolved_failures(played.progress.steps.values()) == []


@pytest.mark.parametrize(("name", "by_subagent"), [("permission", False), ("subagent-permission", True)])
async def test_a_permission_belongs_to_the_top_session_which_alone_ends_the_turn(name, by_subagent):
    played = await replay(name)
    [asked], [settled] = played.only(Asked), played.only(Settled)

    assert (asked.ask.tool, asked.ask.targets, asked.ask.by_subagent) == ("shell", ("rm -rf build",), by_subagent)
    assert (settled.ask_id, settled.decision.accepted) == (asked.ask.id, True)
    assert len({event.session for event in played.events}) == 1
    assert played.effects.index(Effect.LOOK) == len(played.effects) - 1


async def test_questions_come_with_their_options_and_are_no_step():
    played = await replay("question")
    [asked], [settled] = played.only(Asked), played.only(Settled)

    assert [(len(question.options), question.multiple) for question in asked.ask.questions] == [(2, False), (3, True)]
    assert settled.decision.answers == (("SQLite",), ("lint", "tests"))
    assert played.effects == [Effect.RELAY, Effect.RELAY, Effect.LOOK]


async def test_retries_are_in_the_status_and_the_error_is_told_once_with_advice():
    played = await replay("provider-retry-then-error")
    [failed] = played.only(Failed)

    assert [retry.attempt for retry in played.only(Retrying)] == [1, 2]
    assert "Retry 2: Scripted provider error 429" in played.statuses[1]
    assert "401" in failed.error
    assert "opencode auth login" in played.progress.error


async def test_an_abort_is_no_error():
    played = await replay("abort")
    assert (played.only(Failed), played.effects[-1]) == ([], Effect.LOOK)


async def test_a_prompt_sent_in_mid_turn_shares_its_ending():
    assert len((await replay("prompt-while-busy")).only(Idle)) == 1


async def test_repeated_events_and_ones_of_an_unknown_shape_leave_the_same_progress():
    noise = ["{", "[]", '{"payload": {"type": "session.status", "properties": {"sessionID": "other"}}}']
    clean = await replay("edit-tests-fail-then-pass")
    noisy = await replay("edit-tests-fail-then-pass", lambda lines: noise + [line for line in lines for _ in "12"])
    assert noisy.progress == clean.progress
