"""What was read last, so that GitHub can answer "not modified", which its hourly limit does not count."""

from collections import OrderedDict
from collections.abc import Hashable
from typing import Any, NamedTuple

MOST_ENTRIES = 2000
MOST_CHARACTERS = 2_000_000


class Entry(NamedTuple):
    etag: str
    value: Any
    size: int


class Cache:
    """It holds the few fields that were parsed, and drops what was used longest ago."""

    def __init__(self, most_entries: int = MOST_ENTRIES, most_characters: int = MOST_CHARACTERS) -> None:
        self._entries: OrderedDict[Hashable, Entry] = OrderedDict()
        self._most_entries, self._most_characters, self._size = most_entries, most_characters, 0

    def get(self, key: Hashable) -> Entry | None:
        if key in self._entries:
            self._entries.move_to_end(key)
        return self._entries.get(key)

    def put(self, key: Hashable, etag: str, value: object) -> None:
        if old := self._entries.pop(key, None):
            self._size -= old.size
        size = len(repr(value))
        if etag and size <= self._most_characters / 20:  # one long thread must not displace all the rest
            self._entries[key] = Entry(etag, value, size)
            self._size += size
        while len(self._entries) > self._most_entries or self._size > self._most_characters:
            self._size -= self._entries.popitem(last=False)[1].size
