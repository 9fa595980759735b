import pytest

from gateway.contracts.events import Busy, Failed, Retrying, Step, Stepped
from gateway.sessions.progress import MAX_STEPS, Effect, Progress, is_failure, unresolved_failures


def ran(command, exit_code=0, output="", state="done"):
    return Step(id=command, kind="command", target=command, state=state, exit_code=exit_code, output=output)


@pytest.mark.parametrize(
    ("step", "failed"),
    [
        (ran("pytest", 1), True),
        (ran("sleep 999", None), True),
        (ran("rm -rf build", None, state="failed"), False),
        (ran("grep -r needle .", 1), False),
        (ran("/usr/bin/grep needle file", 1), False),
        (ran("LC_ALL=C grep needle file", 1), False),
        (ran("grep needle missing", 2), True),
        (ran("cd src && git diff --quiet", 1), False),
        (ran("git log | rg needle", 1), False),
        (ran("pytest && grep needle log", 1, "1 failed"), True),
        (ran("echo grep", 1), True),
        (ran("", 1), True),
    ],
)
def test_finding_nothing_is_no_failure(step, failed):
    assert is_failure(step) == failed


@pytest.mark.parametrize(
    ("later", "resolved"),
    [
        ("pytest tests/a.py", True),
        ("cd app && pytest -q tests/a.py", True),
        ("pytest", True),
        ("pytest tests/b.py", False),
        ("pytest --version", False),
        ("cd app", False),
    ],
)
def test_a_failure_is_put_right_by_the_same_or_a_broader_command(later, resolved):
    failure = ran("pytest -x tests/a.py", 1)
    assert unresolved_failures([failure, ran(later)]) == ([] if resolved else [failure])
    assert unresolved_failures([ran(later), failure]) == [failure]


def test_repeated_and_late_events_change_nothing():
    progress, running, done = Progress(), ran("make", None, state="running"), ran("make")
    effects = [progress.feed(Stepped("s", step)) for step in (running, running, done, done, running)]
    assert effects == [Effect.REDRAW, Effect.NONE, Effect.REDRAW, Effect.NONE, Effect.NONE]
    assert progress.current == done


def test_a_step_that_still_runs_is_the_current_one():
    progress, server = Progress(), ran("serve", None, state="running")
    for step in (server, ran("ls")):
        progress.note(step)
    assert progress.current == server


def test_trouble_is_forgotten_once_the_agent_gets_past_it():
    progress = Progress()
    for event in (Retrying("s", 1, "429"), Failed("s", "The cause"), Failed("s", "Its echo")):
        progress.feed(event)
    assert (progress.retry.attempt, progress.error) == (1, "The cause")
    for event in (Busy("s"), Stepped("s", ran("ls"))):
        progress.feed(event)
    assert (progress.retry, progress.error) == (None, "")


def test_only_the_newest_steps_are_kept():
    progress = Progress()
    for number in range(MAX_STEPS + 1):
        progress.note(ran(str(number)))
    assert list(progress.steps) == [str(number + 1) for number in range(MAX_STEPS)]
