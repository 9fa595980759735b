"""SIGTERM, `patchbay stop`, and a state folder that is taken away."""

import asyncio
import shutil
import sys

import psutil
import pytest

from bindings.store import Store
from gateway.contracts.api import ADDRESS_FILE, TOKEN_FILE
from gateway.state.redis_server import PrivateRedis, connect
from tests.support.gateway import eventually
from tests.support.model import bash, script
from tests.support.opencode import offline_environment

NO_AGENT = {"command": "false"}
AN_HOUR_LATER = "import time; now = time.time; time.time = lambda: now() + 3600; import gateway.__main__"


async def patchbay_stop(gateway):
    command = [sys.executable, "-m", "gateway", "stop", "--config", gateway.config]
    process = await asyncio.create_subprocess_exec(*command, env=gateway.environment, stdout=asyncio.subprocess.PIPE)
    printed, _ = await process.communicate()
    assert process.returncode == 0
    return printed.decode()


async def post(gateway, id):
    return await gateway.call("POST", "/api/v1/conversations/terminal/messages", json={"id": id, "text": "!whoami"})


async def test_a_turn_outlives_a_sigterm_and_only_stop_ends_one(make_gateway, slack, dm, model, tmp_path):
    gateway = await make_gateway(offline_environment(tmp_path / "home", model.url), opencode=None).start()
    await slack.connected()
    await dm.say(prompt := script({"gate": "sigterm", "tools": [bash("rm -f junk")]}, {"text": "Outlived it"}))
    await eventually(lambda: model.reached("sigterm"))
    opencode = gateway.child("opencode")

    await gateway.stop()
    assert (gateway.process.returncode, gateway.child("opencode"), gateway.child("redis")) == (0, opencode, None)
    model.release("sigterm")
    await gateway.start((sys.executable, "-c", AN_HOUR_LATER))
    await slack.connected()
    await dm.press(await dm.shows("May the agent"), "Allow")
    await dm.shows("Outlived it")
    await dm.settles()
    assert (len(dm.posts), model.prompts().count(prompt), gateway.child("opencode")) == (3, 1, opencode)

    await dm.say(script({"gate": "stop", "text": "Never"}))
    await eventually(lambda: model.reached("stop"))
    everything = [opencode, *opencode.children(recursive=True), gateway.child("redis")]
    assert "Stopped" in await patchbay_stop(gateway)
    assert gateway.process.poll() == 0
    assert psutil.wait_procs(everything, timeout=10)[1] == []
    assert "Nothing is running" in await patchbay_stop(gateway)
    model.release("stop")


async def test_without_its_state_folder_it_takes_nothing_says_so_and_ends(make_gateway):
    gateway = await make_gateway(opencode=NO_AGENT).start()
    redis = gateway.child("redis")
    assert (await post(gateway, "before")).status_code == 202
    old, gateway.state_dir = gateway.state_dir, gateway.folder / "what the test needs"
    shutil.copytree(old, gateway.state_dir, ignore=lambda _, names: set(names) - {TOKEN_FILE, ADDRESS_FILE})
    shutil.rmtree(old)

    assert (await post(gateway, "after")).status_code == 503
    assert "removed or replaced" in (await gateway.readiness())["redis"]["detail"]
    await eventually(lambda: gateway.process.poll() is not None)
    assert gateway.process.returncode == 1
    assert f"{old} was removed" in gateway.log.read_text()
    assert psutil.wait_procs([redis], timeout=10)[1] == []


@pytest.mark.parametrize("harm", ["replaced", "emptied", "overwritten"])
async def test_nothing_is_taken_once_redis_writes_to_files_that_it_would_not_read(make_gateway, harm):
    gateway = await make_gateway(opencode=NO_AGENT).start_here()
    files = gateway.state_dir / "redis" / "appendonlydir"
    assert (await post(gateway, "before")).status_code == 202
    if harm == "replaced":
        shutil.copytree(files.rename(files.with_name("old")), files)
    else:
        longer = b"*1\r\n$4\r\nPING\r\n" * 50_000
        next(files.glob("*.incr.aof")).write_bytes(b"" if harm == "emptied" else longer)

    assert (await post(gateway, "after")).status_code == 503
    assert (await gateway.call("GET", "/readyz")).status_code == 503


async def test_removed_files_are_written_again_and_compacting_them_is_no_fault(make_gateway):
    gateway = await make_gateway(opencode=NO_AGENT).start_here()
    redis, files = gateway.parts[Store].redis, gateway.state_dir / "redis" / "appendonlydir"
    await redis.set("kept", "yes")
    await redis.bgrewriteaof()
    while (await redis.info("persistence"))["aof_rewrite_in_progress"]:
        assert (await gateway.readiness())["ready"]

    shutil.rmtree(files)
    assert (await post(gateway, "after")).status_code == 503

    async def is_ready():
        return (await gateway.readiness())["ready"]

    await eventually(is_ready)
    await gateway.stop()
    async with connect((server := PrivateRedis(gateway.state_dir)).url) as again:
        await server.start(again)
        assert await again.get("kept") == "yes"
    await server.leave()
