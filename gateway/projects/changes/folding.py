"""What of a diff a person reads in the message itself."""

import re
from collections.abc import Sequence

from gateway.contracts.agent import FileChange
from gateway.projects.changes.diffs import Changes, Patches
from gateway.projects.changes.patches import mask_patch
from gateway.projects.transfer.file_kinds import is_generated
from gateway.toolkit.markdown import fence
from gateway.toolkit.masking import Masker

MAX_LINES, MAX_CHARACTERS = 40, 2000
"""Limit (reviewing, lines): A diff that is shown in the message itself.
Limit (reviewing, characters): The same diff's length."""
_MARKED = re.compile(rb"@@ \S+ \+1\b.*\n(?:.*\n){0,4}?[+ ]\W.{0,80}(?:@generated|(?i:generated\b.{0,120}do not edit))")
_MINIFIED = re.compile(r"\.([cm]?js|css)$")
MINIFIED_LINE = 500


def generated(changes: Changes, hunks: dict[str, bytes]) -> dict[str, FileChange]:
    """`linguist-generated` decides where it is set."""

    def looks_generated(path: str) -> bool:
        patch = hunks.get(path, b"")
        is_minified = bool(_MINIFIED.search(path)) and len(patch) > MINIFIED_LINE * patch.count(b"\n")
        return is_generated(path) or is_minified or bool(_MARKED.match(patch[:2000]))

    return {file.path: file for file in changes.files if changes.generated.get(file.path, looks_generated(file.path))}


def short_diff(files: Sequence[FileChange], patches: Patches, mask: Masker, *, titled: bool) -> str:
    """Of all of them or nothing, since a part would pass for the whole."""
    hunks = patches.hunks
    paths = [file.path for file in files if (file.added or file.removed) and file.path not in patches.private]
    if any(path not in hunks for path in paths) or sum(len(hunks[path]) for path in paths) > 4 * MAX_CHARACTERS:
        return ""
    patch = b"".join((f"=== {path}\n".encode() if titled else b"") + hunks[path] for path in paths)
    text = mask_patch(mask, patch).decode(errors="replace").replace("\r\n", "\n")
    return fence(text, "diff") if text and len(text) <= MAX_CHARACTERS and text.count("\n") <= MAX_LINES else ""
