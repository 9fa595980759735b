"""What every workspace promises, with real bubblewrap, and real OpenCode with and without its terminal."""

import asyncio
import os
import random
import shutil
import sys
from contextlib import asynccontextmanager, suppress
from itertools import takewhile
from pathlib import Path
from types import SimpleNamespace
from uuid import uuid4

import psutil
import pytest

from adapters.opencode.offer import adapter
from gateway.contracts.errors import Refused, Unavailable, Uncertain
from gateway.contracts.settings import Settings
from gateway.contracts.workspace import Ran, Script
from gateway.toolkit import children, shell_workspace
from gateway.toolkit.shell_workspace import Shell, ShellWorkspace
from tests.support.gateway import eventually
from tests.support.opencode import PREFIX, OpenCodeServer
from tests.support.proxy import StreamProxy

ROOT = Path(__file__).parents[2]
ATTACHED = ["attached", "no websockets"]
STUBBORN = 'trap "touch asked" TERM; (trap "" TERM; exec sleep "$1") & wait; wait'
"""It has a child that only SIGKILL ends."""


def offer(state_dir, url="", password=""):
    """With no url, OpenCode is ours to start, and its workspace is the local one."""
    section = adapter.settings(url=url, password=password) if url else adapter.settings()
    host = SimpleNamespace(settings=Settings(state_dir=state_dir), conceal=None)
    return adapter.offer(section, host)


class Rig:
    def __init__(self, folder, state_dir, *server):
        self.folder, self.arguments, self._offers = folder, (state_dir, *server), []
        self.workspace = self.another()
        self.seconds = f"600.{uuid4().int % 10**9}"
        """How long its scripts sleep, by which their processes are known."""

    def another(self):
        self._offers.append(offer(*self.arguments))
        return self._offers[-1].agents[0].workspace

    async def run(self, source, *arguments, **options):
        return await self.workspace.run(str(self.folder), Script(source, arguments, **options))

    async def begin(self, **options):
        task = asyncio.create_task(self.run(STUBBORN, self.seconds, **options))
        await eventually(self.sleepers)
        return task

    def sleepers(self):
        return [each for each in psutil.process_iter(["cmdline"]) if each.info["cmdline"] == ["sleep", self.seconds]]

    async def close(self):
        for each in self._offers:
            await each.close()


@pytest.fixture
async def make_rig(workspace, tmp_path):
    (state_dir := tmp_path / "state").mkdir()
    rigs = []

    def make(*server):
        rigs.append(Rig(workspace, state_dir, *server))
        return rigs[-1]

    yield make
    for rig in rigs:
        await rig.close()


@pytest.fixture(params=["local", *ATTACHED])
async def rig(request, make_rig, opencode, proxy):
    proxy.refuse_websockets = request.param == "no websockets"
    rig = make_rig(proxy.url, opencode.password) if request.param in ATTACHED else make_rig()
    rig.name = request.param
    yield rig
    await rig.close()


async def test_a_script_runs_in_its_folder_and_its_code_and_streams_come_back_apart(rig, tmp_path):
    assert await rig.run("pwd; printf oops >&2; exit 3") == Ran(3, f"{rig.folder}\n".encode(), "oops")
    assert await rig.run(":") == Ran(0, b"", "")
    assert (await rig.run("seq 9999 >&2")).errors.endswith("\n9998\n9999\n")
    (odd := tmp_path / "it's 100% $odd").mkdir()
    assert (await rig.workspace.run(str(odd), Script("pwd"))).output == f"{odd}\n".encode()
    with suppress(Refused):
        await rig.workspace.run(str(tmp_path / "none"), Script('touch "$1"', [str(odd / "ran")]))
    assert not (odd / "ran").exists()


async def test_arguments_arrive_exactly(rig):
    controls = "".join(map(chr, [*range(1, 32), 127]))
    arguments = ["", "a b", "$HOME `id` $(id)", "'\"\\", "*", "-n", "; }\nexit\n", controls, "é🙂" * 40_000]
    ran = await rig.run(r'printf "%s\000" "$@"', *arguments)
    assert ran.output.decode().split("\0")[:-1] == arguments
    with pytest.raises(Refused, match="NUL"):
        await rig.run(":", "a\0b")


async def test_input_and_output_of_any_kind_and_size_arrive_exactly_beside_each_other(rig):
    inputs = [
        random.Random(size).randbytes(size)
        for size in (0, 1, 2**20 if rig.name == "no websockets" else 8 * 2**20, *range(50_000, 50_010))
    ]
    results = await asyncio.gather(*(rig.run("cat", input=each) for each in inputs))
    assert [ran.output == each for ran, each in zip(results, inputs, strict=True)] == [True] * len(inputs)


async def test_no_script_affects_the_next_or_can_ask_on_a_terminal(rig):
    await rig.run("export LEFT=1; umask 777; cd /; exec >&-; kill 0")
    assert (await rig.run("if")).code
    assert (await rig.run('printf %s "${LEFT:-}"; (: </dev/tty) && echo has a terminal')).output == b""


async def test_at_its_time_limit_all_of_a_script_is_ended_and_others_go_on(rig):
    other = asyncio.create_task(rig.run("until [ -e go ]; do sleep 0.05; done; echo went"))
    await rig.run(":")
    with pytest.raises(Refused, match="time limit of 1s"):
        await rig.run(STUBBORN, rig.seconds, seconds=1)
    await eventually(lambda: not rig.sleepers())
    await rig.run("touch go")
    assert (await other).output == b"went\n"


async def test_a_script_ends_when_it_is_cancelled_or_the_workspace_is_closed(rig):
    (await rig.begin()).cancel()
    await eventually(lambda: not rig.sleepers())
    running = await rig.begin()
    await rig.workspace.close()
    await eventually(lambda: not rig.sleepers())
    with pytest.raises(Uncertain):
        await running


async def test_a_lane_is_cleared_of_another_gateways_script_and_other_lanes_are_not(rig):
    left = await rig.begin(lane="one")
    successor, folder = rig.another(), str(rig.folder)
    await successor.run(folder, Script(":", lane="two"))
    assert rig.sleepers()
    assert (await successor.run(folder, Script("ls asked", lane="one"))).code == 0
    assert not rig.sleepers()
    with pytest.raises(Uncertain):
        await left


async def test_a_killed_gateway_leaves_nothing_running(rig):
    code = (
        "import asyncio, sys; from tests.contracts.test_workspaces import *\n"
        "shell_workspace.HEARTBEAT = 1\n"
        "seconds, folder, *arguments = sys.argv[1:]\n"
        "asyncio.run(Rig(folder, *arguments).run(STUBBORN, seconds, lane='one', seconds=6))"
    )
    command = [sys.executable, "-c", code, rig.seconds, rig.folder, *rig.arguments]
    gateway = await children.start(command, cwd=ROOT)
    try:
        [sleeper] = await eventually(rig.sleepers)
        shells = list(takewhile(lambda each: each.name() in ("sh", "bwrap"), sleeper.parents()))
    finally:
        await gateway.end()
    await eventually(lambda: not any(map(is_alive, [sleeper, *shells])))
    assert (await rig.run("ls asked", lane="one")).code == 0


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE


@pytest.mark.parametrize("rig", ["local", "attached"], indirect=True)
async def test_the_shell_is_let_go_when_idle_and_opened_again(rig, monkeypatch):
    monkeypatch.setattr(shell_workspace, "HEARTBEAT", 0.05)
    running = await rig.begin()
    shell = rig.sleepers()[0].parents()[2]
    monkeypatch.setattr(shell_workspace, "CLOSE_WHEN_IDLE_FOR", 0)
    await rig.run("sleep 0.2")
    assert is_alive(shell)
    running.cancel()
    await eventually(lambda: not is_alive(shell))
    assert (await rig.run("echo again")).output == b"again\n"


async def test_what_a_script_leaves_in_the_background_outlasts_idleness(rig, monkeypatch):
    monkeypatch.setattr(shell_workspace, "HEARTBEAT", 0.01)
    monkeypatch.setattr(shell_workspace, "CLOSE_WHEN_IDLE_FOR", 0)
    await rig.run("(sleep 1; touch later) &")
    await eventually((rig.folder / "later").exists)


async def test_a_glance_changes_with_the_file(rig):
    seen = [await rig.workspace.glance(str(rig.folder), "list.md")]
    for text in ("one", "three"):
        (rig.folder / "list.md").write_text(text)
        seen += [await rig.workspace.glance(str(rig.folder), "list.md") for _ in range(2)]
    assert [seen.index(each) for each in seen] == [0, 1, 1, 3, 3]
    assert seen[0] == ""


async def test_scripts_go_on_after_their_temporary_files_were_swept_away(make_rig, tmp_path, monkeypatch):
    (swept := tmp_path / "tmp").mkdir()
    monkeypatch.setenv("TMPDIR", str(swept))
    await (rig := make_rig()).run(":")
    await eventually(lambda: not list(swept.glob("*/*")))
    shutil.rmtree(swept / f"patchbay-{os.getuid()}")
    assert (await rig.run("echo still")).output == b"still\n"


async def test_a_login_profile_adds_to_the_path_and_disturbs_nothing(make_rig, tmp_path, monkeypatch):
    (tmp_path / ".bash_profile").write_text("printf Welcome; read answer; PATH=/of/the/profile:$PATH\n")
    monkeypatch.setenv("XDG_DATA_HOME", os.environ.get("XDG_DATA_HOME") or str(Path.home() / ".local/share"))
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("SHELL", "/bin/bash")
    assert (await make_rig().run("echo $PATH")).output.decode().startswith(f"{os.environ['PATH']}:/of/the/profile:")


@pytest.mark.parametrize("rig", ATTACHED, indirect=True)
async def test_a_script_has_the_path_that_its_server_was_started_with(rig, opencode):
    assert (await rig.run("echo $PATH")).output.decode().startswith(f"{opencode.programs}:")


@pytest.mark.parametrize("shell", ["/bin/bash", ""])
async def test_a_script_has_what_the_shells_own_settings_export(make_rig, tmp_path, monkeypatch, shell):
    (tmp_path / ".bashrc").write_text("printf Welcome; read answer; export FOR_GH=1; false\n")
    monkeypatch.setenv("XDG_DATA_HOME", os.environ.get("XDG_DATA_HOME") or str(Path.home() / ".local/share"))
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("SHELL", shell)
    assert (await make_rig().run("echo $FOR_GH")).output == b"1\n"


@pytest.mark.parametrize("profile", ["echo Welcome", "cat /dev/tty"])
async def test_a_profile_cannot_ask_on_the_terminal_and_is_not_blamed_for_a_crash(make_rig, model, tmp_path, profile):
    server = OpenCodeServer(tmp_path / "opencode", model.url).start()
    (tmp_path / "opencode/.bash_profile").write_text(profile)
    try:
        running = await make_rig(server.url, server.password).begin()
        server._process.kill()
        with pytest.raises(Uncertain):
            await running
    finally:
        server.stop()


@pytest.mark.parametrize("has_websockets", [True, False])
async def test_a_script_sees_no_password_and_ends_with_its_opencode(make_rig, model, tmp_path, has_websockets):
    server = OpenCodeServer(tmp_path / "opencode", model.url, launcher=[ROOT / "adapters/opencode/keep_password.sh"])
    proxy = await StreamProxy(server.start().url).start()
    proxy.refuse_websockets = not has_websockets
    try:
        running = await (rig := make_rig(proxy.url, server.password)).begin()
        seen = (await rig.run("env; cat /proc/$$/environ")).output
        assert (f"{PREFIX}_TERMINAL=1".encode() in seen, server.password.encode() in seen) == (has_websockets, False)
        server._process.kill()  # alone, as a crash would
        with pytest.raises(Uncertain):
            await running
        await eventually(lambda: not rig.sleepers())
        with pytest.raises(Unavailable):
            await rig.run(":")
        server.start()
        assert (await rig.run("echo back")).output == b"back\n"
    finally:
        await proxy.close()
        server.stop()


@pytest.mark.parametrize("rig", ATTACHED, indirect=True)
async def test_opencode_lists_no_session_for_a_script_and_keeps_nothing(rig, opencode_api):
    async def listed(path, **query):
        answer = await opencode_api.get(path, params=opencode_api.params.merge(query))
        return [each for each in answer.json() if each["title"].startswith("Patchbay operation") or path == "/pty"]

    async def everything():
        return {each["id"] for each in [*await listed("/pty"), *await listed("/session")]}

    before = await everything()
    left = {"title": "Patchbay operation", "metadata": {"patchbay-operation": {"lane": "", "until": 0}}}
    if rig.name == "no websockets":
        await opencode_api.post("/session", json=left)
    running = await rig.begin()
    assert await listed("/session", roots="true") == []
    await rig.workspace.close()
    await asyncio.gather(running, return_exceptions=True)
    assert await everything() <= before


async def test_a_script_is_not_cut_off_by_the_end_of_the_one_before_it_in_its_lane(make_rig):
    rig = make_rig()
    for _ in range(30):
        assert await rig.run("echo done", lane="one") == Ran(0, b"done\n", "")


async def test_a_script_that_is_called_refused_was_never_sent():
    """The shell's greeting can be lost with its server, which leaves a profile's chatter as the last that we heard."""
    written = []

    class Severed(ShellWorkspace):
        glance = None

        @asynccontextmanager
        async def open_shell(self, folder):
            async def write(text):
                written.append(text)

            async def printed():
                await eventually(lambda: written)
                yield b"Welcome\n"

            yield Shell(write, printed())

    with pytest.raises(Refused, match="Welcome"):
        await Severed().run("/", Script("echo the-script"))
    assert "the-script" not in "".join(written)
