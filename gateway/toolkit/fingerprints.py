"""Finding secrets in a text without holding them: each is known by its first characters, its length and a hash."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Iterator

KNOWN_START = 3


def fingerprint(secret: str) -> str:
    digest = hashlib.blake2b(secret.encode(errors="replace"), digest_size=12, person=b"patchbay").hexdigest()
    return f"{len(secret)} {digest} {secret[:KNOWN_START]}"


class Fingerprints:
    def __init__(self, prints: Iterable[str] = ()) -> None:
        self._prints = frozenset(prints)
        self._lengths: defaultdict[str, set[int]] = defaultdict(set)
        for each in self._prints:
            length, _, start = each.split(" ", 2)
            self._lengths[start].add(int(length))

    def spans_in(self, text: str) -> Iterator[tuple[int, int]]:
        for start, lengths in self._lengths.items():
            for at, _ in places(start, text) if start in text else ():
                yield from ((at, at + n) for n in lengths if fingerprint(text[at : at + n]) in self._prints)


def places(part: str, text: str) -> Iterator[tuple[int, int]]:
    start = -1
    while (start := text.find(part, start + 1)) >= 0:
        yield start, start + len(part)
