"""Finding, in few runs of a check, the builders that each pass alone and fail together."""

from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Sequence
from itertools import combinations

MOST_RUNS = 16
"""Limit (pull-requests): Runs of one repository's check in a rehearsal, enough to find one pair among 20 builders."""
MOST_PASSES = 4
"""Builders that clash cannot be in one tree, so it can take several for each to meet each other."""

Cast = tuple[str, ...]
"""Builders, in order. With none it is the base alone."""
Run = Callable[[Cast, bool], Awaitable[str]]
"""Gives `passed`, `failed` or `unknown`. The flag asks for a second run, and not the first one's result."""


class OutOfRuns(Exception):
    """A `Run` raises it to end the search."""


async def failing_together(builders: Sequence[str], apart: Iterable[Cast], run: Run) -> AsyncIterator[Cast]:
    """Those in one of `apart` are never all in the same tree."""
    clashes, unmet, passes = [set(each) for each in apart], list(combinations(builders, 2)), 0
    while passes < MOST_PASSES and (cast := _next_cast(builders, unmet, clashes)):
        if await run(cast, False) == "passed":
            unmet, passes = [pair for pair in unmet if not set(pair) <= set(cast)], passes + 1
            continue
        culprits = await _narrow(cast, run)
        clashes.append(set(culprits))
        if len(culprits) == 1:
            if _next_cast(builders, unmet, clashes) and await run((), False) != "passed":
                return  # the base is red, or the check cannot run in a scratch tree
        elif await run(culprits, False) == "failed" and await run(culprits, True) == "failed":
            yield culprits


def _next_cast(builders: Sequence[str], unmet: Sequence[Cast], clashes: Sequence[set[str]]) -> Cast:
    """As many as can be together, and first those that have not met."""
    cast: set[str] = set()
    for pair in unmet:
        if not any(clash <= cast.union(pair) for clash in clashes):
            cast.update(pair)
    return tuple(each for each in builders if each in cast)


async def _narrow(cast: Cast, run: Run) -> Cast:
    """Of a cast that does not pass: one that does not pass alone, or a few that each do, and do not together.

    Each culprit is found by halving, as the last of the shortest start of the cast that does not pass.
    """
    found: Cast = ()
    while cast:
        passes, fails = 0, len(cast)
        while fails - passes > 1:
            middle = (passes + fails) // 2
            is_green = await run(cast[:middle] + found, False) == "passed"
            passes, fails = (middle, fails) if is_green else (passes, middle)
        cast, culprit = cast[:passes], cast[passes:fails]
        if await run(culprit, False) != "passed":
            return culprit
        found = culprit + found
        if await run(found, False) != "passed":
            break
    return found
