"""Importing on first use. Every command loads each adapter's entry point, and most need only its settings."""

import sys
from collections.abc import Callable, Iterable
from importlib import import_module
from pkgutil import resolve_name
from typing import Any


def lazy(name: str) -> Callable[..., Any]:
    """The function `package.module:function`, which is imported when it is called."""
    return lambda *arguments: resolve_name(name)(*arguments)


def import_without(extras: Iterable[str], *modules: str) -> None:
    """Import those as if their optional `extras` were not installed. Others can still import the extras later."""
    hidden: dict[str, Any] = {name: None for name in extras if name not in sys.modules}
    sys.modules.update(hidden)
    try:
        for module in modules:
            import_module(module)
    finally:
        for name in hidden:
            del sys.modules[name]
