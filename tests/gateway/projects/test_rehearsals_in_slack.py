"""A rehearsal through an attached OpenCode, with a gateway that is killed in the middle of it."""

import psutil

from tests.gateway.projects.rehearsing import NAMES
from tests.support.gateway import eventually
from tests.support.workspace import commit

CHECK = """if test -e a && test -e b; then echo $$ >>../../../runs; until test -e ../../../go; do sleep 0.05; done
echo "Error: b calls what a renamed"; exit 1; fi"""


async def test_a_kill_in_the_middle_leaves_nothing_and_the_owner_hears_once(make_gateway, site, slack, dm, thread):
    site.edit("status: conceived", "status: planned")
    gateway = await make_gateway(repos={"web": {"check": CHECK}}, projects={"check_pulls_every": 0.3}).start()
    await slack.connected()
    await dm.ask("!help")
    for number, (project, file) in enumerate({13: "a", 15: "b"}.items(), 1):
        await thread.say(f"!builder start {project} --idle")
        await thread.shows("started for", times=number)
        commit(site.builders / NAMES[project] / "web", {file: ""})
    await thread.say("!builders")
    await eventually((runs := site.root / "runs").exists)

    gateway.kill()
    assert ".rehearsal" in site.built()
    await gateway.start()
    first, _ = await eventually(lambda: len(pids := runs.read_text().split()) == 2 and pids)
    assert not psutil.pid_exists(int(first))
    (site.root / "go").touch()
    news = await dm.shows("13 and 15 each pass alone, and they fail together")
    assert "Error: b calls what a renamed" in news.text
    await eventually(lambda: site.built() == [NAMES[13], NAMES[15]])
    assert (len(dm.showing("Rehearsal")), thread.showing("Rehearsal")) == (1, [])
