"""A false "tests pass" is caught and mended, with real OpenCode on each transport, and a gateway that is killed."""

import signal

import pytest

from tests.support.gateway import eventually
from tests.support.model import bash, script
from tests.support.opencode import offline_environment

CHECK = """echo run >>../../../runs; until test -e ../../../go; do sleep 0.05; done
grep -q 4 total || { echo "Error: the total is $(cat total), and not 4"; exit 1; }"""


def claim(command, answer):
    return script({"tools": [bash(command)]}, {"text": answer})


@pytest.mark.parametrize("opencode_is", ["attached", "started"])
async def test_a_false_claim_is_caught_once_across_a_kill(
    opencode_is, make_gateway, site, slack, thread, model, tmp_path
):
    own = {"environment": offline_environment(tmp_path / "home", model.url), "opencode": {}}
    gateway = await make_gateway(repos={"web": {"check": CHECK}}, **own if opencode_is == "started" else {}).start()
    await slack.connected()
    await thread.say("!builder start 13 --idle")
    await thread.shows("started for")
    await thread.say(claim("echo 3 >web/total", "All tests pass."))
    await eventually((runs := site.root / "runs").exists)
    await thread.shows("1 file")

    gateway.kill()
    await gateway.start()
    await eventually(lambda: runs.read_text() == "run\nrun\n")
    (site.root / "go").touch()
    failure = await thread.shows("The check failed")
    assert "the total is 3, and not 4" in failure.text
    await thread.shows("✗ check failed")
    await thread.press(failure, "Fix")
    await thread.shows("Done", times=2)

    await thread.say(claim("echo 4 >web/total", "Now they do."))
    assert "Now they do." in (await thread.shows("✓ check passed")).text
    assert len(thread.showing("The check failed")) == 1
    assert runs.read_text().count("run") == 3


async def test_a_frozen_replica_that_wakes_leaves_its_successors_run_alone(
    make_gateway, site, slack, thread, redis_server
):
    shared = {"redis_url": redis_server.url, "repos": {"web": {"check": CHECK}}, "timing": {"lease": 3}}
    first = await make_gateway(**shared).start()
    await slack.connected()
    await thread.say("!builder start 13 --idle")
    await thread.shows("started for")
    await make_gateway(**shared).start()
    await thread.say(claim("echo 3 >web/total", "All tests pass."))
    await eventually((runs := site.root / "runs").exists)

    first.process.send_signal(signal.SIGSTOP)
    await eventually(lambda: runs.read_text().count("run") > 1)
    first.process.send_signal(signal.SIGCONT)
    await eventually(lambda: '"lease": "checks"' in first.log.read_text())
    (site.root / "go").touch()
    assert "the total is 3" in (await thread.shows("The check ")).text
    await thread.shows("✗ check failed")
    assert len(thread.showing("The check ")) == 1
