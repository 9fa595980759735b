"""A command's output as a person would have seen it, and the part of it that says what went wrong."""

import re
from itertools import chain

MOST_LINES, MOST_CHARACTERS, LONGEST_LINE = 24, 1500, 200
"""Limit (reviewing, lines): A failed check's output in the message. The rest is attached."""
LAST_LINES, LINES_BEFORE, LINES_AFTER = 4, 3, 6
GAP = "…"
_TO_LINE_START = re.compile(r"\x1b\[[01]?G")
_ESCAPES = re.compile(r"\x1b(?:\[[0-?]*+[ -/]*+[@-~]|\][^\x07\x1b\n]*+(?:\x07|\x1b\\)?|[ -/]*+[0-~])")
_CONTROLS = re.compile(r"[^\n\x08]\x08|[\x00-\x08\x0b-\x1f\x7f]")
_RULE = re.compile(r"([-=_⎯─━])\1{5,}")
_FAILED_TEST = re.compile(r"^_{3} .* _{3}$|^\s*(?:not ok |[✖✕✗×●] |(?:--- )?FAIL\b)| \.\.\. FAILED$")
_FAILURE = re.compile(
    rf"{_FAILED_TEST.pattern}|^(?:E  |>   |Traceback |ERROR\b)|^\s*\d+\) \S|\bFAIL(?:ED|URE)\b|\bpanic(?::|ked at)"
    r"|(?i:(?<![\w/.-])(?:error|fatal)(?:\[\w+\]| [A-Z]+\d+)?:)|\w(?:Error|Exception)(?: \[\w+\])?:"
    r"|^\S+\.\w+:\d+:(?:\d+:)? (?!warning|note)|^\s+\d+:\d+\s+error\s|: (?:command )?not found"
    r"|^\s+\w+_test\.go:\d+: |^[#ℹ] fail [1-9]"
)
_STANDS_ALONE = re.compile(r"E  |>   |_{3} |\S+:\d+: \w+$|test .* FAILED$|\S{1,200}::.* FAILED|\s*[✕×] ")
"""What follows these is source code, or another test."""
_NOISE = re.compile(
    r"\s*+(?:[✓✔√] |ok\s|PASS\b|--- (?:PASS|SKIP)|=== (?:RUN|PAUSE|CONT)|\?\s.*no test files|test .* \.\.\. ok$"
    r"|\S{1,200}::.* PASSED"
    r"|# Subtest: |(?:[#ℹ] )?duration_ms|[#ℹ] (?:suites|cancelled|skipped|todo) |(?:type|failureType): '|1\.\.\d+$"
    r"|.{0,200}(?:\(|at |❯ )(?:node:|\S*node_modules/)\S+:\d+|(?:Compiling|Downloaded|Downloading) \S+ v\d"
    r"|npm (?:notice|warn)|g?make\[\d+\]: (?:Entering|Leaving)|note: run with `RUST_BACKTRACE|Start at |Snapshots: +0 "
    r"|(?:_ ){9}|at /rustc/|\d+: (?:__rust|core::|std::|<fn\(\))|note: Some details are omitted"
    r"|> \S+@\S+ \S+$|TAP version |node:\S+:\d+$|(?:stack|error): \|-$|(?:generatedMessage|operator): "
    r"|(?:code|name): '(?:ERR_ASSERTION|AssertionError)'"
    r"|npm (?:error|ERR!) (?:A complete log|Lifecycle script|path /|location /)| ?ELIFECYCLE)"
)


def clean(printed: bytes) -> str:
    """Without colours, and with only the last state of a line that was drawn again and again."""
    text = _ESCAPES.sub("", _TO_LINE_START.sub("\r", printed.decode(errors="replace")))
    lines = (line.rstrip().rpartition("\r")[2] for line in text.split("\n"))
    return _CONTROLS.sub("", "\n".join(lines)).strip("\n")


def what_matters(output: str, folder: str = "") -> str:
    """The first failures, since later ones often follow from them, and the last lines, which sum up.

    Paths in `folder` are given from there.
    """
    if folder:
        output = re.sub(rf"(?:file://)?{re.escape(folder)}/", "", output)
    lines = [line[: LONGEST_LINE - 1] + GAP if line[LONGEST_LINE:] else line for line in output.split("\n")]
    lines = [_RULE.sub(r"\1\1\1", line) for line in lines if re.search(r"\w|\^", line) and not _NOISE.match(line)]
    last = range(len(lines) - 1, -1, -1)
    # Tests that pass print errors too, so those before the first failed test come second.
    start = next((max(0, n - LINES_BEFORE) for n, line in enumerate(lines) if _FAILED_TEST.search(line)), 0)
    failures = (
        near
        for number in chain(range(start, len(lines)), range(start))
        if _FAILURE.search(lines[number])
        for near in range(number, len(lines))[: 1 if _STANDS_ALONE.match(lines[number]) else 1 + LINES_AFTER]
    )
    chosen: set[int] = set()
    for number in chain(last[:LAST_LINES], failures, last[: MOST_LINES // 2]):
        if len(more := chosen | {number}) > MOST_LINES or sum(len(lines[each]) for each in more) > MOST_CHARACTERS:
            break
        chosen = more
    shown = (f"{GAP}\n{lines[n]}" if n and n - 1 not in chosen else lines[n] for n in sorted(chosen))
    return "\n".join(shown) or output[-LONGEST_LINE:]
