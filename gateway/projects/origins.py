"""Saying what new worktrees start from, where that is anything but the remote's default branch as it is now."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from gateway.projects.git import Origin, OtherWork
from gateway.projects.names import repo_name
from gateway.toolkit.markdown import code
from gateway.toolkit.wording import count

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
        if left_out := [other for other in others if other.repo == origin.repo]:
            named = ", ".join(
                f"{code(each.branch)} ({count(each.commits, 'commit')})" for each in left_out[:MAX_OTHERS]
            )
            rest = f" and {len(left_out) - MAX_OTHERS:,} more" if left_out[MAX_OTHERS:] else ""
            notes.append(
                f"{name} starts without the work on {named}{rest}. If it is needed, have the builder merge it."
            )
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
