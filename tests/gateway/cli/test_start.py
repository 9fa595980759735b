"""`patchbay start`, as the editor's windows run it."""

import json
import socket
import subprocess
import sys
import tomllib

import pytest

from gateway.config.state_dir import gateway_in
from gateway.toolkit.local_gateway import running_at
from tests.support.gateway import eventually


@pytest.fixture
def patchbay(home):
    def begin(*words):
        command = [sys.executable, "-m", "gateway", *words, "--config", home.config]
        return subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=-1, stderr=subprocess.STDOUT, text=True)

    yield begin
    begin("stop").communicate()


async def state(home):
    return json.loads((await home.run("start", "--plan")).stdout)["state"]


async def test_two_at_once_get_one_gateway_which_outlives_them(home, patchbay):
    home.write()
    assert (await state(home), home.state_dir.exists()) == ("stopped", False)

    both = [patchbay("start", "--workspace", "/src/my app") for _ in range(2)]

    assert sorted(each.communicate()[0].split(" at ")[0] for each in both) == [
        "A gateway is already running",
        "Running",
    ]
    assert tomllib.loads(home.config.read_text())["workspace"] == "/src/my app"
    assert await state(home) == "running"

    gateway_in(home.state_dir).process().kill()
    await eventually(lambda: not gateway_in(home.state_dir).process())
    assert await state(home) == "died"
    patchbay("start").communicate()
    assert running_at(home.state_dir) and "serving" in (home.state_dir / "gateway.log.1").read_text()
    patchbay("stop").communicate()
    assert await state(home) == "stopped"


async def test_a_failure_names_its_cause(home, patchbay):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        home.write(http={"port": taken.getsockname()[1]})
        said = (failed := patchbay("start")).communicate()[0]

    assert (failed.returncode, "Address already in use. Change [http] port" in said) == (1, True)
    assert await state(home) == "stopped"
