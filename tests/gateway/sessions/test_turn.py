import pytest

from gateway.contracts.agent import Prompt, Snapshot
from gateway.sessions.turn import MAX_SENDS, Ending, Next, Turn, judge

STOPPED, INTERRUPTED = Ending(kind="stopped"), Ending(kind="interrupted")


def verdict(stored, *, state="running", kind="text", sends=1, error="", stopping=False, doubted=False, **abilities):
    turn = Turn(session="s", prompt=Prompt(id="p", at=0, kind=kind), author="sam", state=state, sends=sends)
    snapshot = Snapshot(state=stored, error="Stored error")
    return judge(turn, snapshot, error=error, stopping=stopping, doubted_enough=doubted, **abilities)


@pytest.mark.parametrize(
    ("stored", "ordinarily", "when_stopping"),
    [
        ("working", Next.WAIT, Next.ABORT),
        ("answered", Ending(kind="answered"), Ending(kind="answered")),
        ("failed", Ending(kind="failed", detail="Stored error"), STOPPED),
        ("denied", Ending(kind="stopped", detail="The agent stopped after the refusal."), STOPPED),
        ("stopped", STOPPED, STOPPED),
    ],
)
def test_what_the_agent_stored_outranks_its_events(stored, ordinarily, when_stopping):
    assert verdict(stored) == verdict(stored, error="From an event", doubted=True) == ordinarily
    assert verdict(stored, stopping=True) == when_stopping


@pytest.mark.parametrize("stored", ["absent", "unfinished"])
def test_with_no_stored_ending_an_error_event_decides_and_otherwise_time_does(stored):
    assert verdict(stored, error="No such model") == Ending(kind="failed", detail="No such model")
    assert verdict(stored) == verdict(stored, stopping=True) == Next.DOUBT
    assert verdict(stored, stopping=True, doubted=True, error="Aborted") == STOPPED


@pytest.mark.parametrize("state", ["sending", "running"])
def test_work_that_began_is_never_run_again(state):
    assert verdict("unfinished", state=state, doubted=True) == INTERRUPTED


def test_a_send_in_doubt_is_repeated_at_once_only_where_a_repeat_is_harmless():
    assert verdict("absent", state="sending") == Next.SEND
    assert verdict("absent", state="sending", kind="command") == Next.DOUBT
    assert verdict("absent", state="sending", kind="command", doubted=True) == Next.SEND
    assert verdict("absent", state="sending", stopping=True) == STOPPED


def test_a_prompt_that_the_agent_keeps_losing_is_given_up():
    assert verdict("absent", sends=MAX_SENDS - 1, doubted=True, tells_repeats=True) == Next.SEND
    assert verdict("absent", sends=MAX_SENDS, doubted=True, tells_repeats=True) == INTERRUPTED


def test_a_forgotten_prompt_is_not_sent_again_to_an_agent_that_would_run_it_twice():
    assert verdict("absent", doubted=True) == INTERRUPTED


def test_a_prompt_that_was_not_ours_is_never_sent():
    assert verdict("absent", kind="outside", sends=0, doubted=True) == INTERRUPTED
