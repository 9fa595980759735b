"""A builder's whole life through each transport, with real git. The local one is under an agent that offers none."""

import os

import pytest

from gateway.contracts.agent import Snapshot
from gateway.contracts.events import Step
from gateway.toolkit.programs import BUBBLEWRAP
from tests.support.gateway import PEOPLE, eventually
from tests.support.memory import Memory
from tests.support.model import bash, script
from tests.support.opencode import offline_environment
from tests.support.workspace import git, write

NAME = "0012-slack-gateway"
ANSWER = "Made [it](new)."


class Worker(Memory):
    """Its agent has no workspace, and does in its session's folder what the tests ask of OpenCode."""

    def __init__(self, site):
        super().__init__()
        self.agent.send = self._work
        self._folder = site.builders / NAME

    async def _work(self, session, prompt, files):
        write(self._folder, {"ai-dev/new": "1\n2\n"})
        done = Snapshot(state="working", steps=(Step(id="1", kind="command", target="seq", state="done"),))
        self.agent.carry_on(session.remote_id, prompt.id, done)
        self.agent.finish(ANSWER)
        self.agent.carry_on(session.remote_id, prompt.id, done.but(state="answered", answer=ANSWER))


@pytest.fixture
def with_another_agent(make_gateway, site):
    async def start(**settings):
        gateway = make_gateway(opencode={"command": "false"}, people=PEOPLE, **settings)
        return await gateway.start_here(first={"memory": (worker := Worker(site).adapter, worker.settings())})

    return start


@pytest.fixture(params=["attached OpenCode", "no websockets", "started OpenCode", "another agent"])
async def gateway(request, make_gateway, with_another_agent, model, opencode, proxy, tmp_path):
    if request.param == "no websockets":
        proxy.refuse_websockets = True
        return await make_gateway(opencode={"url": proxy.url, "password": opencode.password}).start_here()
    if request.param == "started OpenCode":
        return await make_gateway(offline_environment(tmp_path / "home", model.url), opencode={}).start()
    return await (make_gateway().start_here() if request.param == "attached OpenCode" else with_another_agent())


async def test_a_builder_is_started_measured_synced_and_cleaned_up(terminal, site):
    assert "started" in await terminal.say("!builder start 12 --idle")
    await terminal.send(f"!to 12 {script({'tools': [bash('seq 2 >ai-dev/new')]}, {'text': ANSWER})}")
    [answer] = await eventually(lambda: terminal.cards("answer"))
    assert answer.footer.startswith("1 file +2 −0")
    assert [(file.name, file.content) for file in answer.files] == [("new", b"1\n2\n")]
    assert (await terminal.ask("!file 12 README.md")).files[0].content == b"# ai-dev\n"
    assert b"+++ b/new" in (await terminal.ask("!diff 12")).files[0].content

    git(site.builders / NAME / "ai-dev", "add", "new")
    git(site.builders / NAME / "ai-dev", "commit", "--message", "Work")
    await terminal.ask("!builder sync 12")
    assert git(site.remotes / "ai-dev.git", "show", f"builder/{NAME}:new") == "1\n2"
    git(site.builders / NAME / "ai-dev", "commit", "--amend", "--message", "Reworded")
    await terminal.confirm("!builder sync 12")
    assert git(site.remotes / "ai-dev.git", "log", "-1", "--format=%s", f"builder/{NAME}") == "Reworded"
    await terminal.confirm("!builder cleanup 12")
    assert site.built() == []


async def test_a_hook_runs_in_the_sandbox_with_no_secret(with_another_agent, site, slack, monkeypatch):
    monkeypatch.setenv("A_COPY", slack.settings["bot_token"])
    monkeypatch.setenv("MY_OWN", "mine-to-keep")
    gateway = await with_another_agent()
    looks = f"env; cat {gateway.config} {gateway.state_dir}/token /proc/{os.getpid()}/environ"
    write(site.repos, {"ai-dev/.git/hooks/post-checkout": f"#!/bin/sh\n({looks}) >{site.root}/seen; :\n"})
    (site.repos / "ai-dev/.git/hooks/post-checkout").chmod(0o755)
    await (await gateway.terminal()).ask("!builder start 12 --idle")

    seen = (site.root / "seen").read_text()
    assert "MY_OWN=mine-to-keep" in seen
    secrets = (slack.settings["bot_token"], (gateway.state_dir / "token").read_text().strip())
    assert [each for each in secrets if each in seen] == []


async def test_with_no_sandbox_nothing_runs_until_an_owner_confirms(with_another_agent, slack, dm, monkeypatch):
    monkeypatch.setattr("gateway.toolkit.sandbox.find", lambda program: None if program is BUBBLEWRAP else program)
    await with_another_agent()
    await slack.connected()
    await dm.say("!projects")
    await dm.shows("wait for an owner")
    await dm.press(await dm.shows("Run agents without a sandbox"), "Confirm")
    await dm.settles()
    await dm.say("!projects")
    await dm.shows("Ironman")
