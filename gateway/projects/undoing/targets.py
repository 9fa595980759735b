"""Which turn, or earlier undo, an undo is about."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from gateway.projects.changes.footprints import only_looked
from gateway.projects.undoing.undos import Undo
from gateway.sessions.history import PastTurn
from gateway.sessions.progress import MAX_STEPS

_PUSH = re.compile(r"\bgit\b[^;&|\n]{0,500}\spush\b|\bgh\s+pr\s+create\b")
_PUSH_TO_AN_ADDRESS = re.compile(
    r"""\bgit\b[^;&|\n]{0,500}(?<!stash)\spush\s+(?:-\S+\s+)*["']?(?:\S+://|\S+@\S+:|[./~$])"""
)

_BEYOND_GIT = re.compile(
    r"\b(?:npm|pnpm|yarn|bun|pip3?|uv|poetry|cargo|bundle|brew|apt(?:-get)?) (?:install|i|add|remove|uninstall|up\w*)\b"
    r"|\b(?:migrate|deploy|publish|psql|mysql|sqlite3|docker|kubectl|terraform)(?![\w./-])"
    r"|\bgit (?:clean -\w*x|branch -d|tag -d)|\bgh \w+ (?:create|merge|close|comment)\b|\brm .{0,200}\.env\b",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Target:
    id: str
    turn: PastTurn
    puts_back: bool = False
    """It is the undo of that turn."""
    is_logged: bool = True
    """Otherwise the turn changed something that no snapshot holds."""
    is_sure: bool = True
    """Otherwise the turn's end was not seen, and it may have changed nothing."""


def targets(turns: Sequence[PastTurn], undos: Sequence[Undo], logged: Mapping[str, Counter[str]]) -> Iterator[Target]:
    """One for each turn that changed anything, the one last changed first. Its latest undo stands for the turn."""
    latest = {undo.turn: undo for undo in undos}
    for turn in sorted(turns, key=lambda turn: latest[turn.id].at if turn.id in latest else turn.ended_at)[::-1]:
        id = latest[turn.id].id if turn.id in latest else turn.id
        seen = logged.get(id, Counter())
        if seen["changed"]:
            yield Target(id, turn, puts_back=turn.undone)
        elif seen["began"] > seen["same"] and not only_looked(turn.steps):
            yield Target(id, turn, is_sure=False)
        elif turn.changes or (turn.caveat and not seen):
            yield Target(id, turn, puts_back=turn.undone, is_logged=False)


def only_edited(turn: PastTurn) -> bool:
    """So it used no git, and changed no file that its steps do not name."""
    return 0 < len(turn.steps) < MAX_STEPS and only_looked([step for step in turn.steps if step.kind != "edit"])


def changed_by_others(turn: PastTurn) -> list[str]:
    """While it ran. Nothing is known if an edit went by another name, as through a link or a patch."""
    edited = {step.target for step in turn.steps if step.kind == "edit" and step.state != "failed"}
    changed = {file.path for file in turn.changes}
    return sorted(changed - edited) if only_edited(turn) and edited <= changed else []


def commands_beyond_git(turn: PastTurn) -> list[str]:
    """Those that are known to change what no snapshot holds."""
    commands = dict.fromkeys(step.target for step in turn.steps if step.kind == "command")
    return [command for command in commands if _BEYOND_GIT.search(command)]


def pushes_since(turns: Sequence[PastTurn], target: Target) -> str:
    """What the commands of that turn and the later ones suggest, for where git cannot tell what was pushed."""
    first = target.turn
    if target.id == first.id and target.is_sure and only_edited(first):
        return "no commands"
    steps = [step for turn in turns if turn.ended_at >= first.ended_at for step in turn.steps if step.kind == "command"]
    if any(_PUSH_TO_AN_ADDRESS.search(step.target) for step in steps):
        return "elsewhere"
    return "maybe" if any(_PUSH.search(step.target) for step in steps) else "no"
