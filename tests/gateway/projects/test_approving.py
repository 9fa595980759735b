"""A yes is for what was shown."""

import pytest

from bindings.store import Store, Transaction
from gateway.projects.pulls.records import Pull
from tests.bindings.projects.lists import entry
from tests.gateway.projects.test_lifecycle import PULL
from tests.support.gateway import eventually, words
from tests.support.workspace import LIST, write

pytestmark = pytest.mark.usefixtures("plain_shell")
SPEC = ".ai/projects/ai-dev/limits/spec.md"


async def test_approve_does_nothing_for_a_spec_that_has_changed(gateway, dm, site):
    await dm.say("!project 15 show")
    old = await dm.shows("Ten a second.")
    write(site.root, {SPEC: "No limit at all."})
    for times in (1, 2):  # having been shown the new text does not make the old button good
        await dm.press(old, "Approve")
        new = await dm.shows("No limit at all.", times=times)
    assert "nothing was approved" in new.text and site.list_changes() == []
    await dm.press(new, "Approve")
    await dm.shows("is now specified")
    await dm.ask("!project 15 status planned")
    await dm.press(new, "Approve")
    await dm.shows("has become planned since")


@pytest.mark.parametrize("reading", ["!project 15 show", "!project read 15 spec"], ids=["chat", "dashboard"])
async def test_an_approval_that_names_no_version_is_for_the_one_last_read(terminal, site, reading):
    await terminal.ask(reading)
    write(site.root, {SPEC: "No limit at all."})
    await terminal.ask("!project read 15 spec")  # as a view does that reloads
    [row] = (await terminal.ask("!projects conceived")).rows
    [approve] = [f"!{action.command}" for action in row.menu if action.label == "Mark as specified"]
    assert "No limit at all." in await terminal.say(approve)
    assert site.list_changes() == []
    assert "is now specified" in await terminal.say(approve)


async def test_committed_is_confirmed_only_for_the_pull_requests_that_were_named(make_gateway, site):
    site.edit("planned", "implemented")
    gateway = await make_gateway(projects={"check_pulls_every": 0.1}).start_here()
    terminal = await gateway.terminal()

    async def add(url, state):
        tx = Transaction()
        tx.put(f"pull:{url}", Pull(url=url, project="0012", builder="", at=0, state=state, branch="0012"), 60)
        tx.rank("pulls", url, 0, highest=5)
        await gateway.parts[Store].commit(tx)

    await terminal.ask("!projects")
    await add(PULL, "merged")
    await terminal.open_request()
    await add(f"{PULL}0", "open")
    await terminal.ask("!allow")
    await eventually(lambda: any("pull requests have changed" in words(card) for card in terminal.cards()))
    assert "committed" not in site.list.read_text()


async def test_the_list_of_projects_leads_to_the_rest_and_the_digest_has_those_without_a_builder(terminal, site):
    site.save(LIST.replace("planned", "implementing", 1) + "".join(entry(id=str(id)) for id in range(20, 50)))
    *shown, more = (await terminal.ask("!projects")).rows
    assert (len(shown), more.text[:10]) == (25, "and 9 more")
    rest = (await terminal.ask(f"!{more.more}")).rows
    assert len({row.text for row in (*shown, *rest)}) == 34
    assert "**0012 Slack gateway** is implementing, with no builder running" in await terminal.say("!digest")
