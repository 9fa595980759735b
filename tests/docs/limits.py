'''The tables of limits.md, from the constants whose docstrings mark them as limits:

    KEEP_SETTLED = 14 * DAY
    """Limit (prompting, seconds): How long an answered request is remembered."""
    MAX_FILES, MAX_MEGABYTES = 1000, 100
    """Limit (projects): Files copied into a new worktree.
    Limit (projects, MB): Their size in all.
    Any other line is only for whoever reads the code."""

The topic is the name of a page under docs/. The units `seconds`, `bytes` and `share` (of 1) are converted into what
people read, and any other follows the number. Mark only what a user or an operator can run into.
'''

import ast
import re
from collections import defaultdict
from collections.abc import Iterator
from importlib import import_module
from itertools import pairwise

from tests.docs.pages import ROOT, table, title

OPENING = "Limit ("
LINE = re.compile(r"Limit \((?P<topic>[\w-]+)(?:, (?P<unit>[^)]+))?\): (?P<what>.+?)\.?")
TIMES = {"day": 86_400, "hour": 3600, "minute": 60}
SIZES = {"GB": (2**30, 10**9), "MB": (2**20, 10**6), "KB": (2**10, 10**3)}


def limits() -> Iterator[str]:
    pages = {page.stem: page for page in ROOT.glob("docs/*/*.md")}
    rows = defaultdict(list)
    for module, source in _sources():
        for name, mark in marks(source, module):
            assert mark["topic"] in pages, f"{module}.{name}: no page under docs/ is called {mark['topic']}.md."
            rows[pages[mark["topic"]]].append((mark["what"], amount(vars(import_module(module))[name], mark["unit"])))
    for page in sorted(rows, key=title):
        yield f"## {title(page)}"
        yield f"See [{title(page)}](../{page.parent.name}/{page.name})."
        yield table(("What", "Limit"), rows[page])


def _sources():
    for package in ("gateway", "bindings", "adapters"):
        for folder in _packages(ROOT / package):
            for file in sorted(folder.glob("*.py")):
                if OPENING in (source := file.read_text()):
                    yield ".".join(file.relative_to(ROOT).with_suffix("").parts), source


def _packages(folder):
    """Not by a recursive glob, which would walk the extension's node_modules."""
    yield folder
    for marker in sorted(folder.glob("*/__init__.py")):
        yield from _packages(marker.parent)


def marks(source, module):
    """Each marked constant's name, with the parts of its line."""
    found = []
    for statement, following in pairwise(ast.parse(source).body):
        match statement, following:
            case (ast.Assign(targets=[target]) | ast.AnnAssign(target=target), ast.Expr(ast.Constant(str(text)))):
                lines = [mark for line in text.splitlines() if (mark := LINE.fullmatch(line.strip()))]
                names = [name.id for name in ast.walk(target) if isinstance(name, ast.Name)]
                found += zip(names, lines, strict=False)
    written = len(re.findall(rf"\b{re.escape(OPENING)}", source))
    assert len(found) == written, f"A limit in {module} is not marked as tests/docs/limits.py shows."
    return found


def amount(value, unit):
    if unit == "share":
        return f"{value:.0%}"
    if unit == "seconds":
        name, size = next(((name, size) for name, size in TIMES.items() if value and value % size == 0), ("second", 1))
        return f"{value / size:,g} {name}{'s' * (value != size)}"
    if unit == "bytes":
        for name, sizes in SIZES.items():
            if size := next((size for size in sizes if value and value % size == 0), None):
                return f"{value // size:,} {name}"
    return f"{value:,} {unit or ''}".strip()
