"""Patches as files that `git apply` takes, and what a reader should know about them."""

import re

from gateway.contracts.cards import File
from gateway.projects.changes.diffs import Patches
from gateway.projects.changes.snapshots import MAX_MEGABYTES
from gateway.projects.names import as_argument, kebab
from gateway.projects.orchestrator import NAME
from gateway.toolkit.markdown import code
from gateway.toolkit.masking import Masker
from gateway.toolkit.wording import count, first_few

MASKED = "Secrets in it are masked, so it may not apply as it is."


def mask_patch(mask: Masker, content: bytes) -> bytes:
    """It is text to git, whatever bytes it holds."""
    return mask(content.decode(errors="surrogateescape")).encode(errors="surrogateescape")


def diff_of(session_name: str, *words: str) -> str:
    """A command that works from any conversation, for a builder."""
    builder = [as_argument(session_name)] if session_name not in ("", NAME) else []
    return code(" ".join(["!diff", *builder, *words]))


def diff_of_a_path(session_name: str) -> str:
    return diff_of(session_name, "PATH")


def too_long_a_patch(path: str) -> str:
    return f"The patch of {code(path)} is over the {MAX_MEGABYTES} MB limit. Open it in the workspace."


def as_files(patches: Patches, name: str, mask: Masker, *, only: str = "") -> tuple[tuple[File, ...], list[str]]:
    """One for each repository, and sentences on what they lack. `only` is the path, if they are of one file."""
    files, is_masked = [], False
    for repo, patch in patches.by_repo.items():
        content = mask_patch(mask, patch)
        is_masked |= content != patch
        stem = "-".join(filter(None, [kebab(name), kebab(repo.removeprefix("repos/"))])) or "changes"
        files.append(File(name=f"{stem}.diff", mime="text/plain", content=content))
    if only:
        cut = too_long_a_patch(only)
    else:
        cut = f"The patch stops short at {MAX_MEGABYTES} MB: narrow it with {diff_of_a_path(name)}."
    private = first_few([code(path) for path in dict.fromkeys(patches.private)], 3)
    notes = [
        f"Left out, for the secrets that may be there: {private}." if patches.private else "",
        f"The patch leaves out {count(patches.binaries, 'binary file')}." if patches.binaries else "",
        cut if patches.is_cut else "",
        MASKED if is_masked else "",
    ]
    return tuple(files), list(filter(None, notes))


def what_is_hard_to_see(patch: bytes) -> str:
    """In the patch of one file."""
    head, has_hunks, hunks = patch.partition(b"\n@@")
    if not has_hunks:
        if mode := re.search(rb"\nnew mode (\d+)", head):
            return f"It became {'executable' if mode[1] == b'100755' else 'not executable'}."
        return "It is a new, empty file." if b"\nnew file" in head else "It was empty, and is deleted."
    old, new = (
        [line[1:].removesuffix(b"\r") for line in hunks.split(b"\n") if line[:1] in (sign, b" ")]
        for sign in (b"-", b"+")
    )
    return "Only its line ends changed." if old == new else ""
