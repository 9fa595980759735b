"""Choosing among several agents, and going on when one is gone or cannot do something."""

import shutil

import pytest

from gateway.contracts.agent import Agent, Choice
from gateway.contracts.errors import Refused, Unavailable
from gateway.contracts.workspace import Workspace
from tests.advice.office import Office, OfficeAgent
from tests.advice.reader import in_a_dm, in_a_group
from tests.support.gateway import eventually
from tests.support.memory import offering

NAME = "0012-slack-gateway"


class Plain(OfficeAgent):
    """It can do nothing that an agent need not."""

    lists_sessions = reports_cost = False
    sessions, models, give_tools = Agent.sessions, Agent.models, Agent.give_tools

    async def send(self, session, prompt, files):
        if session.only_file or prompt.kind == "compact":
            raise Refused(f"{self.label} cannot do that.")
        await super().send(session, prompt, files)


class Copy(Workspace):
    """Another machine, with a copy of the workspace at the same path."""

    def __init__(self, site, folder):
        self._site, self._folder = site, shutil.copytree(site.root, folder, symlinks=True)

    async def run(self, folder, script):
        return await self._site.run(folder.replace(str(self._site.root), str(self._folder)), script)

    async def glance(self, folder, path):
        return ""

    async def close(self):
        pass


@pytest.fixture
def codex(site):
    return OfficeAgent(site, "codex")


@pytest.fixture
async def office(start, codex):
    return await start(offering(codex))


async def prompted(reader, text):
    await reader.say(text)
    await reader.office.idle()


async def test_a_conversation_keeps_the_agent_that_was_chosen_for_it(office, sam, codex):
    await sam.is_told("!new —with Codex", "New session on Codex")
    await prompted(sam, "one")
    await sam.is_told("!status", "Codex")
    await sam.is_told("!new", "New session on Codex")
    await sam.is_told("!new repos/web --with memory", "repos/web`")
    await prompted(sam, "two")
    assert (codex.prompts, office.agent.prompts) == (["one"], ["two"])

    first, second = (await sam.do("!sessions")).text.splitlines()[:2]
    assert ("Memory" in first, "this one" in first, "Codex" in second) == (True, True, True)
    await sam.do("!attach 2")
    await prompted(sam, "three")
    assert codex.prompts == ["one", "three"]
    assert "Memory" not in (await sam.do("!sessions codex")).text
    assert "on Memory" in (await sam.gets_on("!agent memory", "a session of its own")).text


async def test_an_agent_that_is_down_hides_no_sessions_of_another(office, sam, codex):
    async def down(since=0, folder=""):
        raise Unavailable("It is not running. Start it.")

    await prompted(sam, "one")
    codex.sessions = down
    assert "**one**" in (await sam.is_told("!sessions", "Those of Codex are missing (It is not running)")).text


async def test_a_builder_keeps_its_agent_until_another_is_asked_for(office, codex):
    sam = in_a_group(office, "sam", thread="work")
    assert "started on Codex" in (await sam.do("!builder start 12 --with=codex --idle")).text
    await sam.is_told("!builders", "idle · Codex")
    await sam.do("!new")
    await prompted(sam, "one")
    await sam.do("!builder stop")
    assert "on Codex" in (await sam.do(f"!builder start {NAME} --idle")).text
    await sam.say("wait")
    await eventually(lambda: codex.prompts == ["one", "wait"])

    busy = await sam.is_told("!new --with memory", "has work to finish")
    await sam.say(busy.advice[0])
    await office.idle()
    told = await sam.is_told("!builder start 12 --with memory", "To change its agent")
    assert "fresh session on Memory" in (await sam.follow(told, "!new")).text
    await prompted(sam, "two")
    await prompted(in_a_dm(office, "ann"), "!to 12 three")
    assert office.agent.prompts == ["two", "three"]

    await sam.do("!builder stop")
    await sam.do(f"!builder start --with codex {NAME}")
    await office.idle()
    assert codex.prompts[-1].startswith("Check what has been done")


async def test_the_same_path_on_another_disk_is_not_taken_for_the_workspace(office, sam, codex, site, tmp_path):
    codex.workspace = Copy(site, tmp_path / "copy")
    await sam.is_told("!builder start 12 --with codex", "Codex does not see the workspace, which is where Memory runs")
    assert not (site.builders / NAME).exists()
    await sam.is_told("!new repos/web --with codex", "does not see the workspace")
    await sam.gets_on("!new --with codex", "does not see the workspace", FOLDER="/there")
    await sam.is_told("!new", "on Codex in `/there`")
    await sam.is_told("!new --with memory", f"on Memory in `{site.root}`")
    assert not list(site.root.glob(".patchbay/token-*"))


async def test_after_the_default_has_changed_all_goes_on_or_says_how(start, site, codex):
    before = await start(offering(codex), default_agent="codex")
    for place, text in (("plain", "one"), ("builder", "!builder start 12"), ("other", "!builder start 13 --idle")):
        await in_a_group(before, "sam", thread=place).do(text)
    for text in ("!orchestrator two", "!draft 15", "!builder stop 13", "!draft 15 again"):
        await before.idle()
        await in_a_dm(before, "sam").do(text)
    await before.idle()
    await in_a_dm(before, "sam").do("!to 12 wait")
    await eventually(lambda: codex.prompts[-1] == "wait")
    await before.stop()

    office = await start()
    sam, plain, builder = (in_a_group(office, "sam", thread=place) for place in ("new", "plain", "builder"))
    await plain.gets_on("hello", "`codex`, is no longer set up. To go on with Memory, send `!new`")
    await sam.gets_on("!builders", "needs an agent")
    await builder.is_told("!stop", "no longer set up")
    assert "no longer set up" not in (await builder.say("!reconcile")).text
    await builder.is_told("!new", "nothing is lost")
    await builder.gets_on("hello", "which keeps its files")
    await in_a_dm(office, "sam").gets_on("!builder start 13", "is no longer set up")
    for reader, text in ((plain, "a"), (builder, "b"), (sam, "!orchestrator c"), (sam, "!amend 15 d")):
        await office.idle()
        await prompted(reader, text)
    assert ([prompt[-1] for prompt in office.agent.prompts[-4:]], codex.prompts[-1]) == (list("abcd"), "wait")


async def test_a_session_goes_on_when_its_agent_is_set_up_again(start, site, codex):
    for agents, text, saying in (([codex], "!new --with codex", "New"), ([], "lost", "nothing is lost")):
        office = await start(offering(*agents))
        await in_a_dm(office, "sam").is_told(text, saying)
        await office.stop()
    await prompted(in_a_dm(await start(offering(codex)), "sam"), "found")
    assert codex.prompts == ["found"]


@pytest.fixture
async def plain(start, site):
    office = Office(site)
    office.agent = Plain(site)
    return await start(office=office, assistant={"enabled": True})


@pytest.mark.parametrize("who", ["sam", "mia"])
async def test_a_direct_message_says_how_to_go_on_without_an_assistant(plain, who):
    reader = in_a_dm(plain, who)
    await reader.say("hello")
    told = await reader.sees("Memory cannot be an assistant")
    assert "New session on Memory" in (await reader.follow(told, "!new --with memory")).text
    await prompted(reader, "again")
    assert plain.agent.prompts == ["again"]


async def test_a_draft_that_the_agent_refuses_can_be_written_by_hand(plain, site):
    sam = in_a_dm(plain, "sam")
    await sam.say("!idea Export orders")
    told = await sam.sees("Memory cannot do that.")
    assert "!continue" not in told.text
    path = site.root / told.text.split("You can write `")[1].split("`")[0]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("# Export\n\nAs a spreadsheet.\n")
    assert "As a spreadsheet." in (await sam.follow(told, "!draft")).text


async def test_what_an_agent_cannot_do_is_said_plainly(plain):
    sam = in_a_group(plain, "sam", thread="work")
    await prompted(sam, "hello")
    await sam.is_told("!model opus", "Memory has no model to choose from here. It uses the one in its own settings.")
    await sam.is_told("!agent", "Memory has no mode to choose")
    await sam.is_told("!frobnicate", "Memory offers none of its own.")
    for command in ("!cost", "!budget", "!budget day 5"):
        await sam.is_told(command, "Memory reports neither cost nor tokens")
    await sam.say("!compact")
    await sam.sees("Memory cannot do that.")
    assert "**hello**" in (await sam.is_told("!sessions", "Memory lists no sessions")).text
    await in_a_group(plain, "sam", thread="other").is_told("!attach 1", "Attached to **hello**")
    await sam.say("wait")
    await eventually(lambda: plain.agent.prompts[-1] == "wait")
    await sam.say("!steer left")
    await sam.sees("Memory cannot be steered")


async def test_sessions_that_an_agent_does_not_list_are_not_lost(plain):
    sam, created, create = in_a_group(plain, "sam", thread="work"), [], plain.agent.create

    async def counted(session, *, again):
        created.append(session.title)
        return await create(session, again=again)

    plain.agent.create = counted
    for text in ("!builder start 12", "!builder stop 12", "!builder start 12", "!orchestrator a", "!orchestrator b"):
        await sam.do(text)
        await plain.idle()
    assert created == [NAME, "Orchestrator"]
    assert "another session" not in (await sam.say("!reconcile")).text


async def test_a_model_is_found_by_a_name_without_a_provider_or_by_its_description(office, sam):
    async def models(folder):
        return [Choice(name="default", description="Opus 4.5"), Choice(name="haiku", description="Haiku 4.5")]

    office.agent.models = models
    await sam.is_told("!model Haiku", "The model is `haiku` from")
    await sam.is_told("!model opus", "The model is `default` from")
