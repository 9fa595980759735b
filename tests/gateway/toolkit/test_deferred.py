"""Importing on first use."""

import re
import sys
from pathlib import Path
from pkgutil import resolve_name

import adapters
from gateway.toolkit.deferred import deferred


def test_the_module_is_imported_by_the_first_call(tmp_path, monkeypatch):
    (tmp_path / "seldom_needed.py").write_text("def add(a, b):\n    return a + b\n")
    monkeypatch.syspath_prepend(tmp_path)

    add = deferred("seldom_needed:add")
    assert "seldom_needed" not in sys.modules
    assert add(1, 2) == 3
    del sys.modules["seldom_needed"]


def test_each_adapter_defers_only_functions_of_its_own():
    """Neither mypy nor import-linter looks into a string."""
    offers = Path(adapters.__file__).parent.glob("*/offer.py")
    named = [
        (offer.parent.name, name) for offer in offers for name in re.findall(r'deferred\("(.*?)"', offer.read_text())
    ]

    assert named
    for adapter, name in named:
        assert name.startswith(f"adapters.{adapter}.")
        assert callable(resolve_name(name))
