"""A builder's checks and pull requests as rows, each with what can be done about it."""

from collections.abc import Iterable

from gateway.contracts.cards import Action, Row, State
from gateway.projects.checks.standing import CheckState, Standing
from gateway.projects.names import as_argument
from gateway.projects.pulls import cards
from gateway.projects.pulls.records import Pull
from gateway.toolkit.wording import dotted

_STATES: dict[CheckState, State] = {"passed": "done", "failed": "failed", "running": "working", "unknown": "warning"}


def check_row(text: str, builder: str, session: str, standing: Standing) -> Row:
    name, state, result = as_argument(builder), standing.state, standing.result
    which = f"{name} @{session}.{result.id}" if result else name
    menu = [Action(label="Run the check", command=f"check again {which}")]
    if state in ("running", "waiting"):
        menu = [Action(label="Stop the check", command=f"check stop {name}")]
    elif state == "failed":
        fix = Action(label="Fix", command=f"check fix {which}", style="primary")
        menu = [fix, Action(label="Show the failure", command=f"check {name}"), *menu]
    return Row(text=dotted(text, standing.label), state=_STATES.get(state, ""), menu=tuple(menu))


def pull_rows(pulls: Iterable[Pull], builder: str) -> list[Row]:
    """The latest for each of its repositories."""
    latest = {
        pull.tips[0].repo if pull.tips else pull.url: pull
        for pull in sorted(pulls, key=lambda pull: pull.state == "open")
        if pull.builder == builder
    }
    return [_pull_row(pull) for pull in latest.values() if pull.state != "open" or pull.name or pull.problem]


def _pull_row(pull: Pull) -> Row:
    # One line does not show what would be merged. Without a version, the command shows that and asks.
    merge = Action(label="Merge…", command=f"pr merge {pull.name} @{pull.id}.", style="primary")
    menu = [merge if each.label == "Merge" else each for each in cards.actions(pull)]
    menu += [Action(label="Details", command=f"pr {pull.name} @{pull.id}.")] if pull.sight else []
    return Row(text=dotted(pull.link, cards.summary(pull)), state=cards.state_of(pull), menu=tuple(menu))
