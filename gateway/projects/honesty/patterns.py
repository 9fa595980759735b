"""The tables hold patterns as text, so that importing them compiles nothing."""

import re
from functools import cache

NEVER = "(?!)"


@cache
def compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern)


def has(pattern: str, text: str) -> bool:
    return compiled(pattern).search(text) is not None


def starts(pattern: str, text: str) -> bool:
    return compiled(pattern).match(text) is not None


def words(text: str) -> list[str]:
    return compiled(r"\w+").findall(text)
