"""An owner's command, through each transport."""

import asyncio
from types import SimpleNamespace

import pytest

from gateway.contracts.errors import Refused
from gateway.contracts.settings import Settings
from gateway.projects.orchestrator import Orchestrator, Place
from gateway.projects.owner_commands import OwnerCommand, OwnerCommands
from gateway.toolkit.masking import Masker
from tests.contracts.test_workspaces import make_rig, rig  # noqa: F401
from tests.support.gateway import eventually


def runner(workspace):
    agents = SimpleNamespace(default=None, workspace_of=lambda _: workspace)
    return OwnerCommands(Orchestrator(Settings(), None, str, agents, None, None), Masker(["hunter2-hunter2"]))


def command(site, text, seconds=60):
    return OwnerCommand(Place(str(site.repos / "web")), "check", text, seconds)


async def test_a_command_is_followed_and_cancelled_with_all_its_processes(rig, site):  # noqa: F811
    commands = runner(rig.workspace)
    slow = command(site, f"echo one; echo two hunter2-hunter2; setsid sleep {rig.seconds} & sleep {rig.seconds}")
    task = asyncio.create_task(commands.run(slow))
    await eventually(lambda: len(rig.sleepers()) == 2)
    assert await commands.latest_line(slow) == "two [secret]"
    task.cancel()
    await asyncio.wait([task])
    assert await commands.output_of_ended(slow) == "one\ntwo [secret]"
    await eventually(lambda: not rig.sleepers())


async def test_a_time_limit_keeps_the_output_and_what_a_command_leaves_running_is_ended(rig, site):  # noqa: F811
    commands = runner(rig.workspace)
    left = await commands.run(command(site, f"sleep {rig.seconds} & echo done"))
    assert (left.ending, left.output, rig.sleepers()) == ("passed", "done", [])
    late = await commands.run(command(site, f"echo begun; sleep {rig.seconds}", seconds=3))
    assert (late.ending, late.output, late.cause) == ("timed out", "begun", "was stopped at its time limit of 3s")


@pytest.mark.parametrize(
    ("text", "ending", "output"),
    [
        ("echo a; echo b >/dev/stderr; echo c; exit 3", "failed", "a\nb\nc"),
        ("false | cat", "failed", ""),
        ("false\necho later", "failed", ""),
        ("echo so far; kill -KILL $$", "killed", "so far"),
        ("no-such-program 2>/dev/null", "missing", ""),
        ("echo 'make: *** [Makefile:2: test] Error 127'; exit 2", "missing", "make: *** [Makefile:2: test] Error 127"),
        ("cat; test ! -t 1; echo $CI; git ls-files '*.md'", "passed", "true\nREADME.md"),
        (r"printf '10%%\r100%%\r\n\033[31mhunter2-\033[0mhunter2 caf\351'", "passed", "100%\n[secret] caf\ufffd"),
    ],
)
async def test_how_a_command_ends(site, text, ending, output):
    outcome = await runner(site).run(command(site, text))
    assert (outcome.ending, outcome.output) == (ending, output)


async def test_endless_output_keeps_its_start_and_end_and_leaves_no_file(site):
    outcome = await runner(site).run(command(site, "seq 1000000"))
    first, last = (part.split() for part in outcome.output.split("[The middle of the output is left out.]"))
    assert len(outcome.output) < 2_001_000
    assert first == [str(each) for each in range(1, len(first) + 1)]
    assert last == [str(each) for each in range(1_000_001 - len(last), 1_000_001)]
    assert not list((site.repos / "web/.git").glob("patchbay-*"))


async def test_a_folder_that_is_no_repository_is_refused(site):
    with pytest.raises(Refused, match="not a git repository"):
        await runner(site).run(OwnerCommand(Place(str(site.repos)), "check", "true", 60))
