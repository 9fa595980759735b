"""Finding secrets in a text without holding them: each is known by its first characters, its length and a hash.

Whoever reads those could still guess a weak password.
"""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import compress, count

KNOWN_START = 3
SOUGHT_ONE_BY_ONE = 150
"""For more, one slow pass over the text costs less."""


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
        for at in self._possible_starts(text):
            lengths = self._lengths[text[at : at + KNOWN_START]]
            yield from ((at, at + n) for n in lengths if fingerprint(text[at : at + n]) in self._prints)

    def _possible_starts(self, text: str) -> Iterator[int]:
        if len(self._lengths) <= SOUGHT_ONE_BY_ONE:
            return (at for start in self._lengths if start in text for at, _ in places(start, text))
        runs = map("".join, zip(*(text[n:] for n in range(KNOWN_START)), strict=False))
        return compress(count(), map(self._lengths.__contains__, runs))


def places(part: str, text: str) -> Iterator[tuple[int, int]]:
    start = -1
    while (start := text.find(part, start + 1)) >= 0:
        yield start, start + len(part)
