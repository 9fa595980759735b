"""Importing on first use. Every command loads each adapter's entry point, and most need only its settings."""

from collections.abc import Callable
from pkgutil import resolve_name
from typing import Any


def deferred(name: str) -> Callable[..., Any]:
    """The function `package.module:function`, which is imported when it is called."""
    return lambda *arguments: resolve_name(name)(*arguments)
