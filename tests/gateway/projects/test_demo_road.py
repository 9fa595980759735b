"""`make demo` takes a project to its merge, in a real terminal, and leaves nothing behind however it ends."""

import os
import sys
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from tests.adapters.terminal.conftest import open_terminal  # noqa: F401
from tests.adapters.terminal.terminal import CTRL_C, CTRL_D
from tests.support.gitea import until


@pytest.fixture
def scratch(tmp_path_factory):
    return tmp_path_factory.mktemp("demo")


@pytest.fixture
def demo(open_terminal, scratch):  # noqa: F811
    environment = os.environ | {"TMPDIR": str(scratch)}
    return open_terminal([sys.executable, "-m", "tests.demo"], environment, cwd=Path(__file__).parents[3])


def started_by(demo):
    return psutil.Process(demo.process.pid).children(recursive=True)


def running_in(scratch):
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            found += [process.name()] * (str(scratch) in " ".join([*process.cmdline(), process.cwd()]))
    return found


def assert_nothing_is_left(scratch, started):
    assert list(scratch.iterdir()) == []
    assert psutil.wait_procs(started, timeout=10)[1] == []
    assert running_in(scratch) == []


@pytest.mark.timeout(300)
def test_from_the_builders_turn_to_merged_and_cleaned_up(demo, scratch):
    demo.expect("(?s)/builder start 1.*The demo plays CI")
    workspace = Path(demo.expect(r"Patchbay in (\S+)\n")[1])
    demo.expect("›")

    for typed, shown in [
        ("/builder start 1", "has work to propose.*Reply “open”"),
        ("open", "api#1 [^\n]* needs work.*test failed: AssertionError: 0 != 100.*Reply “fix”"),
        ("fix", "api#1 [^\n]* is ready to merge.*Reply “merge”"),
        ("merge", "Merged api#1.*kim asks for changes.*Reply “fix”"),
        ("fix", "It conflicts with main.*Reply “fix”"),
        ("fix", "web#1 [^\n]* is ready to merge.*Reply “merge”"),
        ("/land 1", "Merge this for.*Reply yes"),
        ("yes", "All has landed.*as committed.*Reply yes"),
        ("yes", "is now committed.*“clean up”"),
        ("clean up", "end its session.*Reply yes"),
        ("yes", "Removed 0001-coupons"),
    ]:
        demo.type(f"{typed}\r")
        demo.expect(f"(?s){shown}")

    assert "status: committed" in (workspace / ".ai/projectlist.md").read_text()
    assert not (workspace / ".builders/0001-coupons").exists()
    assert "(100 - percent)" in (workspace / "repos/api/cart.py").read_text()
    assert '${total}" + (f" ({percent}% off)"' in (workspace / "repos/web/page.py").read_text()
    assert [demo.text.count(text) for text in ("📬", "needs work", "is ready to merge")] == [2, 3, 2]
    started = started_by(demo)
    demo.type(CTRL_D)
    assert demo.exit_code() == 0
    assert_nothing_is_left(scratch, started)


def test_a_hang_up_on_the_way_leaves_nothing(demo, scratch):
    demo.expect("›")
    demo.type("merge\r")
    demo.expect("(?s)That reached the model.*/builder start 1")
    demo.type("/builder start 1\r")
    demo.expect("Reply “open”")
    demo.type("open\r")
    demo.expect("📬")
    started = started_by(demo)

    demo.hang_up()

    assert_nothing_is_left(scratch, started)


def test_ctrl_c_while_gitea_starts_leaves_nothing(demo, scratch):
    until(lambda: "gitea" in running_in(scratch), "Gitea's process")

    demo.type(CTRL_C)

    assert demo.exit_code() == 130
    assert "Traceback" not in demo.text
    assert_nothing_is_left(scratch, [])
