"""The part of an output that matters. Those in outputs/ are what the real tools printed."""

from pathlib import Path

import pytest

from gateway.projects.command_output import clean, what_matters

WANTED = {
    "cargo": ["panicked at src/lib.rs:42", "left: 3", "40 passed; 1 failed"],
    "go": ["a_test.go:2: got 3, want 4", "--- FAIL: TestAdds"],
    "jest": ["● adds prices", "Received: 3", "1 failed, 80 passed"],
    "make": ["a.c:1:25: error:", "Error 1"],
    "node-spec": ["✖ adds prices", "3 !== 4", "fail 1"],
    "node-tap": ["not ok 41 - adds prices", "3 !== 4", "# fail 1"],
    "pytest": ["assert total(items) == 4", "E   KeyError: 'price'", "2 failed, 60 passed"],
    "tsc": ["a.ts(1,7): error TS2322"],
    "vitest": ["a.test.js > adds prices", "expected { a: 3 }", "1 failed | 80 passed"],
}


def output_of(tool):
    return clean((Path(__file__).parent / "outputs" / f"{tool}.txt").read_bytes())


@pytest.mark.parametrize("tool", WANTED)
def test_the_failure_and_the_sum_are_picked(tool):
    picked = what_matters(output_of(tool))
    assert [wanted for wanted in WANTED[tool] if wanted not in picked] == []
    assert len(picked) < 1600
    assert "noise" not in picked
    assert "✓" not in picked


def test_a_phone_is_spared_long_paths_and_the_runners_own_words():
    output = """> shop@1.0.0 test
TAP version 13
not ok 1 - adds
  location: '/src/web/a.test.js:2:21'
  code: 'ERR_ASSERTION'
  stack: |-
    adds (file:///src/web/a.test.js:3:26)
    node:internal/test_runner/harness:255:12
    /src/website/b.js:1
npm error A complete log of this run can be found in: /logs/1.log"""
    assert [line.strip() for line in what_matters(output, "/src/web").split("\n")] == [
        "not ok 1 - adds",
        "location: 'a.test.js:2:21'",
        "adds (a.test.js:3:26)",
        "/src/website/b.js:1",
    ]


def test_a_failure_is_found_between_logged_errors_and_a_long_report():
    output = "Error: a test provoked this\n" * 100 + output_of("jest") + "\nsrc/a.js | 100 | 100" * 100
    assert "Received: 3" in what_matters(output)


def test_output_of_no_known_shape_gives_its_end_and_long_lines_are_cut():
    assert what_matters("\n".join(map(str, range(100)))).split() == ["…", *map(str, range(88, 100))]
    assert what_matters("x" * 1_000_000) == "x" * 199 + "…"
    assert what_matters("") == ""


def test_colours_links_and_progress_bars_are_cleaned():
    printed = b"\x1b[31mred\x1b[0m\r\n10%\r50%\x1b[2K\x1b[1G100%\n\x1b]8;;file:///a\x07link\x1b]8;;\x07\0\n"
    assert clean(printed) == "red\n100%\nlink"
