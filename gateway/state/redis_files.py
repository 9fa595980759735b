"""Noticing that the private Redis's files were removed or replaced. It would go on confirming writes."""

import os
import re
from contextlib import suppress
from pathlib import Path

_LISTED = re.compile(r"^file (\S+) seq \d+ type [bi]", re.MULTILINE)
Listing = dict[Path, os.stat_result]


class RedisFiles:
    def __init__(self, folder: Path) -> None:
        self.folder = folder / "appendonlydir"
        self._manifest = self.folder / "appendonly.aof.manifest"
        self._trusted: Listing = {}

    def are_as_trusted(self) -> bool:
        """Quick enough for every write. False also after Redis has compacted them itself."""
        with suppress(OSError):
            now = {path: path.stat() for path in self._trusted}
            if now and all(_continues(before, now[path]) for path, before in self._trusted.items()):
                self._trusted = now
                return True
        return False

    def listing(self) -> Listing:
        """The manifest and all that it names, with the file that takes writes last. Empty if any is missing."""
        with suppress(OSError):
            names = _LISTED.findall(self._manifest.read_text(errors="replace"))
            return {path: path.stat() for path in (self._manifest, *(self.folder / name for name in names))}
        return {}

    def trust_if_written_since(self, before: Listing) -> bool:
        now = self.listing()
        if not now or list(now) != list(before):
            return False
        _, *data = now
        is_written = bool(data) and now[data[-1]].st_size > before[data[-1]].st_size
        if is_written and all(_continues(self._trusted.get(path, now[path]), now[path]) for path in data):
            self._trusted = now
            return True
        return False

    def forget(self) -> None:
        """For a Redis that has just read them."""
        self._trusted = {}


def _continues(before: os.stat_result, now: os.stat_result) -> bool:
    return os.path.samestat(before, now) and now.st_size >= before.st_size
