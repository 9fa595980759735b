"""Noticing that the private Redis's files were removed or replaced. It would go on confirming writes."""

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

_LISTED = re.compile(r"^file (\S+) seq \d+ type [bi]", re.MULTILINE)
_ENDING = 128


class Mark(NamedTuple):
    """Where a file ended, and how. Size alone would miss one that was emptied and has filled again."""

    inode: int
    size: int
    ending: bytes


Listing = dict[Path, Mark]


class RedisFiles:
    def __init__(self, folder: Path) -> None:
        self.folder = folder / "appendonlydir"
        self._manifest = self.folder / "appendonly.aof.manifest"
        self._trusted: Listing = {}

    def are_as_trusted(self) -> bool:
        """Quick enough for every write. False also after Redis has compacted them itself."""
        with suppress(OSError):
            now = {path: _mark(path) for path in self._trusted}
            if now and all(self._continues(path, now[path]) for path in now):
                self._trusted = now
                return True
        return False

    def listing(self) -> Listing:
        """The manifest and all that it names, with the file that takes writes last. Empty if any is missing."""
        with suppress(OSError):
            names = _LISTED.findall(self._manifest.read_text(errors="replace"))
            return {path: _mark(path) for path in (self._manifest, *(self.folder / name for name in names))}
        return {}

    def trust_if_written_since(self, before: Listing) -> bool:
        now = self.listing()
        if not now or list(now) != list(before):
            return False
        _, *data = now
        is_written = bool(data) and now[data[-1]].size > before[data[-1]].size
        with suppress(OSError):
            if is_written and all(self._continues(path, now[path]) for path in data):
                self._trusted = now
                return True
        return False

    def forget(self) -> None:
        """For a Redis that has just read them."""
        self._trusted = {}

    def _continues(self, path: Path, now: Mark) -> bool:
        before = self._trusted.get(path, now)
        return before == now or before == _mark(path, up_to=before.size)


def _mark(path: Path, up_to: int | None = None) -> Mark:
    with path.open("rb", buffering=0) as file:
        found = os.fstat(file.fileno())
        size = found.st_size if up_to is None else min(up_to, found.st_size)
        start = max(0, size - _ENDING)
        return Mark(found.st_ino, size, os.pread(file.fileno(), size - start, start))
