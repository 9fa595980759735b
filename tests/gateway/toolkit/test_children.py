"""Running child processes, and ending them with all that they started."""

import asyncio
import os
import signal
import sys
from contextlib import suppress

import psutil
import pytest

from gateway.toolkit import children
from tests.support.gateway import eventually

LEAVES_A_GRANDCHILD = "sleep 600 & echo $! >pid.new; mv pid.new pid; wait"


def sh(script):
    return ["/bin/sh", "-c", script]


def has_ended(pid):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    return True


async def noted_pid(folder):
    await eventually((folder / "pid").exists)
    return int((folder / "pid").read_text())


async def test_a_run_has_its_folder_environment_and_input(tmp_path):
    script = sh('pwd -P; echo "$GIVEN,$HOME"; /bin/cat; printf "bad \\377" >&2; exit 3')
    ran = await children.run(script, within=None, cwd=tmp_path, env={"GIVEN": "yes"}, input=b"typed")
    assert (ran.code, ran.output) == (3, f"{tmp_path.resolve()}\nyes,\ntyped")
    assert (ran.stderr, ran.errors) == (b"bad \xff", "bad \ufffd")


@pytest.mark.parametrize("given", [b"", b"x" * 3_000_000], ids=["none", "more than a pipe holds"])
async def test_input_of_any_size_ends(given):
    assert (await children.run(["cat"], within=None, input=given)).stdout == given


async def test_input_need_not_be_read():
    assert (await children.run(["true"], within=None, input=b"x" * 3_000_000)).code == 0


async def test_a_missing_program_is_an_os_error(tmp_path):
    with pytest.raises(FileNotFoundError):
        await children.run([tmp_path / "missing"], within=None)
    with pytest.raises(FileNotFoundError):
        children.run_in_foreground([tmp_path / "missing"], env={})


async def test_a_run_that_takes_too_long_leaves_nothing_behind(tmp_path):
    with pytest.raises(TimeoutError):
        await children.run(sh(LEAVES_A_GRANDCHILD), within=0.3, cwd=tmp_path)
    await eventually(lambda: not [it for it in psutil.process_iter(["cwd"]) if it.info["cwd"] == str(tmp_path)])


async def test_a_cancelled_run_leaves_nothing_behind(tmp_path):
    running = asyncio.create_task(children.run(sh(LEAVES_A_GRANDCHILD), within=None, cwd=tmp_path))
    grandchild = await noted_pid(tmp_path)
    running.cancel()
    with pytest.raises(asyncio.CancelledError):
        await running
    await eventually(lambda: has_ended(grandchild))


async def test_ending_does_not_wait_for_a_pipe_held_outside_the_group():
    leaves = "import subprocess as s; it = s.Popen(['sleep', '600'], start_new_session=True); print(it.pid); it.wait()"
    child = await children.start([sys.executable, "-uc", leaves])
    outsider = int(await child.stdout.readline())
    try:
        await child.end()
        assert child.returncode == -signal.SIGKILL
    finally:
        os.kill(outsider, signal.SIGKILL)


@pytest.mark.parametrize(
    ("trap", "patience", "code"), [("exit 7", 600, 7), ("", 0.05, -signal.SIGKILL)], ids=["obeys", "does not"]
)
async def test_a_child_is_asked_before_it_is_killed(trap, patience, code):
    child = await children.start(sh(f"trap '{trap}' TERM; echo ready; while :; do sleep 0.01; done"))
    await child.stdout.readline()
    await child.end(patience, ask=True)
    assert child.returncode == code


async def test_a_child_may_end_by_itself_and_be_ended_twice():
    child = await children.start(sh("read line; exit 5"))
    child.stdin.close()
    await child.end(600)
    await child.end()
    assert child.returncode == 5


def test_a_foreground_run_stays_in_our_group():
    tells = "import os, sys; print(os.getpgrp(), flush=True); sys.exit('oops')"
    ran = children.run_in_foreground([sys.executable, "-c", tells], env=os.environ, merged=True)
    assert (ran.code, ran.output, ran.errors) == (1, f"{os.getpgrp()}\noops\n", "")


def test_a_foreground_run_has_a_time_limit():
    with pytest.raises(TimeoutError, match="timed out after"):
        children.run_in_foreground(["sleep", "600"], env=os.environ, within=0.05)


async def test_a_number_that_has_passed_to_another_process_is_left_alone():
    ended, stranger = await children.start(["true"]), await children.start(["cat"])
    await ended.wait()
    ended.pid = stranger.pid
    await ended.end(ask=True)
    assert await stranger.communicate(b"alive") == (b"alive", b"")
    await stranger.end()
