"""Every regular expression in the source, against texts that repeat a piece of something that it matches."""

import ast
import importlib
import re
import signal
import time
from contextlib import suppress
from pathlib import Path

from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from tests.bench.rig import report

ROOT = Path(__file__).parents[2]
SIZE = 3000
SLOW = 0.002
"""CPU seconds at SIZE. Only a pattern that takes longer is tried on a longer text."""
GIVE_UP = 10
"""Seconds on the wall clock. A timer of CPU time would make that clock coarse."""
SCANS = {"search", "sub", "subn", "findall", "finditer", "split"}
EXEMPT = ("gateway/config/loading.py", "bindings/openclaw/document.py")
"""They read only the owner's own variables and files."""
USES = {"match", "fullmatch", *SCANS}


async def patterns(folder, options):
    signal.signal(signal.SIGALRM, _give_up)
    found = sorted(set(_uses()), key=lambda use: use[0])
    steep = [(place, *worst) for place, pattern, use in found if (worst := _steepest(pattern, use))]
    for place, seconds, text in steep:
        print(f"     {place}: {seconds * 1000:.0f} ms for {len(text):,} characters, {text[:40]!r}…{text[-10:]!r}")
    report(f"Of {len(found)} uses of a pattern, those that grow faster than their input", len(steep), "0", not steep)


def _give_up(*_):
    raise TimeoutError


def _uses():
    """Place, pattern and method. A pattern that is built from a function's own variables is left out."""
    for path in (path for package in ("adapters", "bindings", "gateway") for path in (ROOT / package).rglob("*.py")):
        source, name = path.read_text(), path.relative_to(ROOT)
        if "import re\n" not in source or str(name) in EXEMPT:
            continue
        names = vars(importlib.import_module(".".join(name.with_suffix("").parts)))
        for call in ast.walk(ast.parse(source)):
            if isinstance(call, ast.Call) and isinstance(call.func, ast.Attribute) and call.func.attr in USES:
                with suppress(NameError):
                    if pattern := _pattern(call, names):
                        yield f"{name}:{call.lineno}", pattern, call.func.attr


def _pattern(call, names):
    def value(node):
        return eval(ast.unparse(node), dict(names))

    if ast.unparse(call.func.value) == "re":
        flags = [*call.args[2:], *(keyword.value for keyword in call.keywords)]
        flags = sum(value(flag) for flag in flags if ast.unparse(flag).startswith("re."))
        pattern = re.compile(value(call.args[0]), flags)
    else:
        pattern = names.get(ast.unparse(call.func.value))
    return pattern if isinstance(pattern, re.Pattern) and isinstance(pattern.pattern, str) else None


def _steepest(pattern, use):
    run = pattern.findall if use in SCANS - {"search"} else getattr(pattern, use)

    def seconds(text):
        started = time.process_time()
        signal.setitimer(signal.ITIMER_REAL, GIVE_UP)
        try:
            run(text)
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
        return time.process_time() - started

    for start, piece, end in _pumps(pattern):
        short, long = (start + piece * (size // len(piece)) + end for size in (SIZE, 4 * SIZE))
        try:
            if seconds(short) > SLOW and (taken := min(seconds(long), seconds(long))) > 9 * seconds(short):
                return taken, long
        except TimeoutError:
            return GIVE_UP, long
    return None


def _pumps(pattern):
    pumps = set()
    for sample in _samples(pattern):
        for at in range(min(len(sample), 30) + 1):
            pieces = {" ", "\n", "a", "1", sample[:at], sample[:at] + " ", sample[at : at + 1], sample[at : at + 2]}
            pumps |= {(sample[:at], piece, end) for piece in pieces - {""} for end in ("\0", "\n\0")}
    return sorted(pumps)


def _samples(pattern):
    """Hypothesis cannot write for every construct, and near misses are as good, so it gets a looser pattern."""
    loose = re.sub(r"(?<=[*+?}])(?<!\\.)\+", "", pattern.pattern).replace("(?>", "(?:")
    samples = [""]

    @settings(
        max_examples=8,
        derandomize=True,
        database=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(st.from_regex(re.compile(loose, pattern.flags), alphabet=st.characters(max_codepoint=8230)))
    def collect(sample):
        samples.append(found[0] if (found := pattern.search(sample)) else sample)

    try:
        collect()
    except Exception as error:
        print(f"     no samples of {pattern.pattern[:60]!r}: {type(error).__name__}")
    return samples
