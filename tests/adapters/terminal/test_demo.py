"""`make demo`, from the first prompt to the cleaning up."""

import os
import sys
from pathlib import Path

import psutil

from tests.adapters.terminal.terminal import CTRL_C, CTRL_D


def test_the_demo_fixes_a_test_stops_a_job_and_leaves_nothing_behind(open_terminal, tmp_path_factory):
    scratch = tmp_path_factory.mktemp("demo")
    environment = os.environ | {"TMPDIR": str(scratch)}
    demo = open_terminal([sys.executable, "-m", "tests.demo"], environment, cwd=Path(__file__).parents[3])
    demo.expect("The model is scripted")
    workspace = Path(demo.expect(r"Patchbay in (\S+)\n")[1])
    demo.expect("›")

    demo.type("Please fix the failing test\r")
    demo.expect("(?s)rm -rf build.*Reply yes")
    demo.type("yes\r")
    demo.expect("Allowed")
    demo.expect("The test passes now")
    assert "a + b" in (workspace / "calc.py").read_text()

    demo.type("run a slow job\r")
    demo.expect("sleep 60")
    started = psutil.Process(demo.process.pid).children(recursive=True)
    demo.type(CTRL_C)
    demo.expect("Stopped")

    demo.type("\x1b[200~two pasted\rlines\x1b[201~\r")
    demo.expect("knows only these")
    demo.type(f"half a thought{CTRL_C}")
    demo.expect("Ctrl-D leaves")
    demo.type(CTRL_D)

    assert demo.exit_code() == 0
    assert demo.text.count("The test passes now") == demo.text.count("knows only these") == 1
    assert list(scratch.iterdir()) == []
    assert psutil.wait_procs(started, timeout=10)[1] == []
