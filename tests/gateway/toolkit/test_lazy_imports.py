"""Importing on first use."""

import re
import subprocess
import sys
from pathlib import Path
from pkgutil import resolve_name

import adapters
from gateway.toolkit.lazy_imports import import_without, lazy


def test_the_module_is_imported_by_the_first_call(tmp_path, monkeypatch):
    (tmp_path / "seldom_needed.py").write_text("def add(a, b):\n    return a + b\n")
    monkeypatch.syspath_prepend(tmp_path)

    add = lazy("seldom_needed:add")
    assert "seldom_needed" not in sys.modules
    assert add(1, 2) == 3
    del sys.modules["seldom_needed"]


def test_each_adapter_defers_only_functions_of_its_own():
    """Neither mypy nor import-linter looks into a string."""
    offers = Path(adapters.__file__).parent.glob("*/offer.py")
    named = [(offer.parent.name, name) for offer in offers for name in re.findall(r'lazy\("(.*?)"', offer.read_text())]

    assert named
    for adapter, name in named:
        assert name.startswith(f"adapters.{adapter}.")
        assert callable(resolve_name(name))


def test_an_extra_is_hidden_only_from_those_imports(tmp_path, monkeypatch):
    (tmp_path / "some_extra.py").touch()
    (tmp_path / "some_library.py").write_text(
        "try:\n    import some_extra\nexcept ImportError:\n    some_extra = None\n"
    )
    monkeypatch.syspath_prepend(tmp_path)

    import_without(["some_extra", "re"], "some_library")
    assert sys.modules.pop("some_library").some_extra is None
    assert sys.modules["re"] is re
    assert resolve_name("some_extra") is sys.modules.pop("some_extra")


def test_a_gateway_loads_nothing_that_draws_in_colour():
    script = """
import asyncio, sys
from gateway.cli.serve import serve
asyncio.run = lambda gateway: gateway.close()
serve.callback(None)
import adapters.opencode.agent, adapters.slack.wiring
print(*{"rich", "pygments"} & sys.modules.keys())
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == ""
