"""The gateway beside an editor that is slow to save the list, or dies while it does."""

import asyncio

import pytest

from bindings.projects import parse, set_status
from gateway.contracts.errors import Refused
from gateway.projects import projects
from gateway.projects.projects import Projects
from tests.support.gateway import eventually, words
from tests.support.workspace import LIST

pytestmark = pytest.mark.usefixtures("plain_shell")
HALF = LIST[: LIST.index('  - id: "0014"')]


async def test_a_list_that_is_cut_short_is_no_base_and_can_be_restored(terminal, site):
    await terminal.ask("!projects")
    site.save(HALF)
    for command in ("project new Search", "project 12 status implementing", "builder start 12", "reconcile"):
        assert "ends early, without 0014, 0015, so it was left alone" in await terminal.say(f"!{command}")
    shown = await terminal.say("!projects")
    assert "its last whole copy" in shown and "Ironman" in shown
    assert site.list.read_text() == HALF

    await terminal.confirm("!project list restore")
    [cut] = site.list.parent.glob("projectlist.md.cut-*")
    assert (site.list.read_text(), cut.read_text()) == (LIST, HALF)
    site.list.unlink()
    assert "is gone" in await terminal.say("!project new Search")


async def test_the_watcher_asks_once_and_a_deletion_that_was_meant_goes_through(make_gateway, site):
    gateway = await make_gateway(projects={"check_list_every": 0.1}).start_here()
    terminal = await gateway.terminal()
    await terminal.ask("!projects")
    site.save(HALF + "```\n")
    assert "2 of 2 projects" in await terminal.say("!projects")

    site.save(HALF[: HALF.index('  - id: "0013"')])
    assert "ends early, without 0013. Is it meant to be so?" in (await terminal.open_request()).text
    await terminal.ask("!allow")
    await eventually(lambda: any("taken as it is" in words(card) for card in terminal.cards()))
    assert "Added" in await terminal.say("!project new Search")


async def test_an_edit_waits_for_a_save_that_comes_in_pieces(gateway, site):
    held = gateway.parts[Projects]
    bare, has_looked, read = LIST.replace("```yaml", "").replace("```", ""), asyncio.Event(), held._files.read

    async def noting(*paths):
        found = await read(*paths)
        has_looked.set()
        return found

    held._files.read, middle = noting, bare.index('  - id: "0014"')
    site.list.write_text(bare[:middle])
    editing = asyncio.create_task(held.edit(lambda text: set_status(text, "12", "implementing"), "sam"))
    await has_looked.wait()
    site.list.write_text(bare)
    await editing
    assert site.list.read_text() == bare.replace("planned", "implementing", 1)


async def test_a_list_that_an_editor_holds_open_is_not_replaced(gateway, site, monkeypatch):
    monkeypatch.setattr(projects, "_ATTEMPTS", 1)
    with site.list.open("a") as editor:
        with pytest.raises(Refused, match="still saving"):
            await gateway.parts[Projects].edit(lambda text: set_status(text, "12", "implementing"), "sam")
        editor.write("\n- id: 16\n")
    assert len(parse(site.list.read_text()).projects) == 5
