"""Saying what new worktrees start from, if that is not the default branch as it is now."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from bindings.ids import derive_id
from gateway.projects.git import Git, Origin, OtherWork, Survey
from gateway.projects.losses import list_losses
from gateway.projects.names import repo_name
from gateway.toolkit.markdown import code
from gateway.toolkit.wording import count, first_few

MAX_OTHERS = 5


@dataclass(frozen=True)
class Prepared:
    kept_in: str = ""
    not_fetched: Mapping[str, str] = field(default_factory=dict)
    """The cause, by repository."""


def origin_notes(builder: str, prepared: Prepared, origins: Sequence[Origin], others: Sequence[OtherWork]) -> str:
    """Lines of a list, each after a line break."""
    notes = [f"What git ignored in the half-made one is in {code(prepared.kept_in + '/')}."] if prepared.kept_in else []
    for origin in origins:
        name = repo_name(origin.repo, builder)
        cause = prepared.not_fetched.get(origin.repo) or (origin.repo == "." and "".join(prepared.not_fetched.values()))
        notes += _of_repo(name, origin, cause or "")
        left_out = [other for other in others if other.repo == origin.repo]
        if branches := [f"{code(each.branch)} ({count(each.commits, 'commit')})" for each in left_out]:
            work = first_few(branches, MAX_OTHERS)
            notes.append(f"{name} starts without the work on {work}. If it is needed, have the builder merge it.")
    return "".join(f"\n- {note}" for note in notes)


def _of_repo(name: str, origin: Origin, cause: str) -> Iterator[str]:
    base = code(origin.base)
    if cause:
        yield f"⚠️ {name} could not be fetched ({code(cause, 150)}), so its base is {base} at {origin.base_commit}."
    elif not origin.is_default:
        yield f"{name} has no default branch, so its base is {base}."
    behind = f"{count(origin.behind, 'commit')} behind {base}"
    if origin.ahead:
        yield (
            f"{name} goes on from {count(origin.ahead, 'commit')} already on {code(origin.branch or 'HEAD')}"
            f"{f', and is {behind}' if origin.behind else ''}."
        )
    elif origin.behind:
        yield f"{name} starts {behind}."


async def leftovers(git: Git, survey: Survey, name: str) -> tuple[str, str]:
    """A warning and its version, if an attempt that was cut off has left work which the next one would delete."""
    target = survey.unfinished_in(name)
    repo = target.partition("/")[2]
    losses = (await git.foresee_removal(name, by_task=True)).losses if target else []
    if not (lost := [loss for loss in losses if repo in ("", loss.repo.partition("/")[0])]):
        return "", ""
    warning = f"⚠️ {code(f'.builders/{target}')} was left half-made. It is deleted first, with:\n{list_losses(lost)}"
    return f"\n\n{warning}", derive_id(lost)
