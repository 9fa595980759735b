"""Saying what deleting a builder would lose, set aside and delete."""

from collections import Counter
from collections.abc import Sequence

from gateway.projects.git import Loss
from gateway.toolkit.markdown import code
from gateway.toolkit.wording import count, first_few

MAX_LISTED = 8


def list_losses(losses: Sequence[Loss]) -> str:
    lines = [f"- {_describe(loss)}" for loss in losses[:MAX_LISTED]]
    lines += [f"- and {len(losses) - MAX_LISTED} more"] if len(losses) > MAX_LISTED else []
    return "\n".join(lines)


def name_kept(paths: Sequence[str]) -> str:
    return first_few([code(path) for path in paths], MAX_LISTED)


def name_rebuilt(paths: Sequence[str]) -> str:
    """All of them: when they are many, by their few kinds."""
    if len(paths) <= MAX_LISTED:
        return ", ".join(map(code, paths))
    names = (path.rpartition("/")[2] for path in paths)
    kinds = Counter(f"*.{name.rpartition('.')[2]}" if "." in name[1:] else name for name in names)
    return ", ".join(code(kind) + (f" ({times:,})" if times > 1 else "") for kind, times in kinds.items())


def _describe(loss: Loss) -> str:
    if loss.kind == "file":
        return code(loss.path)
    where = "its folder" if loss.repo == "." else code(loss.repo)
    if loss.kind == "commits":
        return f"{count(int(loss.what), 'commit')} found only in {where}"
    return f"{where}, which cannot be read"
