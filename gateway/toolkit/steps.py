"""Putting what an agent's tools did into steps and changes."""

import posixpath
from collections.abc import Iterable

from gateway.contracts.agent import FileChange
from gateway.contracts.events import Step
from gateway.contracts.requests import Ask
from gateway.toolkit.markdown import code

OUTPUT_KEPT = 1500


def end_of_output(output: str) -> str:
    """From a line's start, so that no secret is cut in half and missed by the mask."""
    return output[-OUTPUT_KEPT:].partition("\n")[2] if len(output) > OUTPUT_KEPT else output


def relative(path: str, folder: str) -> str:
    return posixpath.normpath(posixpath.join(folder, path)).removeprefix(folder.rstrip("/") + "/")


def run_in(permission: Ask, place: str, folder: str) -> Ask:
    """A command's permission names where it would run, unless that is the session's own `folder`."""
    if (place := relative(place, folder)) == posixpath.normpath(folder):
        return permission
    return permission.but(title=f"{permission.title} in {code(place, 1000)}", place=place)


def cut_short(steps: Iterable[Step]) -> tuple[Step, ...]:
    """Once the work has ended, one that still ran has failed."""
    return tuple(step.but(state="failed") if step.state == "running" else step for step in steps)


def added_up(changes: Iterable[FileChange]) -> tuple[FileChange, ...]:
    """One for each path."""
    sums: dict[str, FileChange] = {}
    for change in changes:
        before = sums.get(change.path, FileChange(path=change.path))
        sums[change.path] = change.but(added=before.added + change.added, removed=before.removed + change.removed)
    return tuple(sums.values())
