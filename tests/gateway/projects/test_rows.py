"""The rows of the Projects and Builders views, with the actions that an editor and the dashboard offer for each."""

from types import SimpleNamespace

from gateway.contracts.channel import Inbound
from gateway.contracts.people import Person
from gateway.web.reading import CommandReader
from tests.gateway.projects.checking import Checked
from tests.support.memory import HERE, MemoryAgent, offering
from tests.support.workspace import commit


async def read(it, command):
    message = Inbound(id=command, conversation=HERE, sender="sam", text=f"!{command}")
    return await it.parts[CommandReader].read(Person(id="sam", name="sam", role="owner"), message)


async def choose(it, row, label):
    await it.press(SimpleNamespace(actions=row.menu), label)


async def test_a_builders_rows_lead_from_a_red_check_to_the_merge(proposing):
    it = await proposing(check="test -e mended")
    await it.build()
    await it.checked_turn("touch web/broken")
    [repo] = (await read(it, "builders")).rows[0].rows
    assert (repo.state, [each.label for each in repo.menu]) == ("failed", ["Fix", "Show the failure", "Run the check"])
    await choose(it, repo, "Fix")
    await it.news("Fix the cause")

    commit(it.web, {"mended": ""})
    await it.settled()
    await choose(it, (await read(it, "builders")).rows[0].rows[0], "Run the check")
    await it.news("The check passed")
    await choose(it, (await read(it, "builders")).rows[0].rows[0], "Push and open a pull request")
    await it.news("📬")
    await it.green((await it.pull()).seen.request.head)
    repo, pull = (await read(it, "builders")).rows[0].rows
    assert [each.label for each in repo.menu] == ["Run the check"]

    [project] = (await read(it, "projects market")).rows
    spec, builder, check, same = (await read(it, project.more)).rows
    assert spec.document.read == "project read 0013 spec" and builder.session
    assert (check.state, same) == ("done", pull)
    await choose(it, pull, "Merge…")
    question = await it.news("❔ Merge")
    assert "1 check passed" in question.text and not it.is_merged(1)
    await it.press(question, "Confirm")
    await it.news("🟣 Merged")


async def test_a_project_starts_on_the_agent_that_its_row_offers(start, site):
    it = await Checked(site).launch(start, "true", others=offering(other := MemoryAgent("other")))
    other.workspace = it.agent.workspace
    [project] = (await read(it, "projects market")).rows
    [action] = [each for each in project.menu if each.label == "Start a builder on Other"]
    await it.say(f"!{action.command}", pressed=True)
    await it.channel.shows("started on Other")
