"""`make demo`, from the first prompt to the cleaning up."""

import os
import subprocess
import sys
from pathlib import Path

import psutil

from gateway.toolkit.programs import programs_folder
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


def test_without_gitea_or_conda_the_rest_runs_and_says_what_is_missing(open_terminal, tmp_path):
    links = {
        tmp_path / "bin": [path for each in os.get_exec_path() for path in Path(each).glob("*")],
        tmp_path / "patchbay/programs": programs_folder().glob("*"),
    }
    for folder, paths in links.items():
        folder.mkdir(parents=True)
        for name, path in {path.name: path for path in reversed(list(paths))}.items():
            if name not in ("gitea", "micromamba", "mamba", "conda"):
                (folder / name).symlink_to(path)
    environment = os.environ | {"PATH": str(tmp_path / "bin"), "XDG_DATA_HOME": str(tmp_path)}
    checkout = Path(__file__).parents[3]

    subprocess.run([sys.executable, "-m", "tests.support.forge_programs"], env=environment, cwd=checkout, check=True)
    demo = open_terminal([sys.executable, "-m", "tests.demo"], environment, cwd=checkout)
    demo.expect("(?s)fix the failing test.*Pull requests need Gitea.*›")
    demo.type(CTRL_D)

    assert demo.exit_code() == 0
    assert "/builder" not in demo.text
