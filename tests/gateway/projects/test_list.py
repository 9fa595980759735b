"""The project list, through the orchestrator."""

import pytest

from bindings.builders import ChatAssignmentStore
from bindings.projects import set_status
from gateway.contracts.errors import Refused
from gateway.projects.files import Files
from gateway.projects.orchestrator import Orchestrator
from gateway.projects.projects import Projects
from tests.support.chat import Chat
from tests.support.gateway import eventually, words
from tests.support.model import script
from tests.support.proxy import StreamProxy
from tests.support.workspace import LIST

HOSTILE = '$(touch x) "q" ../.. `touch x` \'; touch x #'


@pytest.mark.usefixtures("plain_shell")
async def test_projects_are_listed_found_and_moved(terminal, site):
    site.edit('  - id: "0013"', '  - id: "0099"\n    title: [unclosed\n\n  - id: "0013"')
    listed = await terminal.say("!projects")
    assert "**0014 Ironman Training** · planned · tri-training" in listed
    assert "Line 15" in listed or "Line 16" in listed
    assert "0012" not in await terminal.say("!projects conceived")
    assert await terminal.say("!project 14") == await terminal.say("!Project  “ironman”")

    shown = await terminal.ask("!project 15 show")
    assert "Ten a second." in shown.text
    assert "is now specified" in await terminal.say(f"!{shown.actions[0].command}")
    asked, reply = await terminal.confirm("!project 15 status On Hold")
    assert "from specified to on-hold?" in asked
    assert "is now on-hold" in reply
    await terminal.confirm("!project 14 status integrated", "no")
    assert "integrated" not in site.list.read_text()
    assert "planned" in await terminal.say("!project 14 status planed")


async def test_a_hostile_title_stays_text(terminal, site):
    assert "0016" in await terminal.say(f"!project new {HOSTILE}")
    *_, reply = await terminal.confirm("!builder start 16 --idle", "!answer web, workspace-root", "yes")
    assert "started" in reply
    assert site.built() == ["0016-touch-x-q-touch-x-touch-x"]
    assert not list(site.folder.rglob("x"))
    assert "    repos: [web, workspace-root]" in site.list.read_text()
    assert "$(touch x)" in await terminal.say("!project 16")


async def test_an_edit_is_redone_on_the_new_text_and_keeps_every_other_byte(gateway, site):
    big = "\ufeff" + LIST.replace("\n", "\r\n") + "".join(f"{hash((n, 0.5)):x} é\r\n" for n in range(9000))
    site.list.write_bytes(big.encode())
    site.list.chmod(0o640)
    seen = []

    def change(text):
        if not seen:
            site.list.write_bytes(big.replace("Market maker", "Market taker").encode())
        seen.append(text)
        return set_status(text, "0015", "specified")

    await gateway.parts[Projects].edit(change, "sam")
    assert site.list.read_bytes() == big.replace("maker", "taker").replace("conceived", "specified").encode()
    assert site.list.stat().st_mode & 0o777 == 0o640
    assert sorted(path.name for path in site.list.parent.iterdir()) == ["projectlist.md", "projects"]


@pytest.mark.usefixtures("plain_shell")
async def test_no_path_or_link_leads_out_of_the_workspace(gateway, site):
    (site.root / ".ai/out").symlink_to(site.remotes)
    files = gateway.parts[Files]
    for path in (".ai/out/web.git/HEAD", "../remotes/web.git/HEAD", "nowhere/../../remotes/new", ".ai/out/a/b"):
        with pytest.raises(Refused, match="leads out of the workspace"):
            await files.write(path, "lost")
        with pytest.raises(Refused, match="leads out of the workspace"):
            await files.read(path)


async def test_with_opencode_down_reads_come_from_the_last_copy(make_gateway, opencode):
    proxy = await StreamProxy(opencode.url).start()
    gateway = await make_gateway(opencode={"url": proxy.url, "password": opencode.password}).start_here()
    terminal = await gateway.terminal()
    assert "copy" not in await terminal.say("!projects")
    await proxy.close()
    stale = await terminal.say("!projects")
    assert "This is the copy from" in stale
    assert "Ironman" in stale
    assert (await terminal.ask("!project 14 status implementing")).kind == "error"


@pytest.mark.usefixtures("plain_shell")
async def test_hand_edits_are_noticed_and_a_chat_from_one_waits_for_confirm(make_gateway, slack, dm, site):
    gateway = await make_gateway(projects={"check_list_every": 0.1}).start_here()
    await slack.connected()
    await dm.say("!builder start 12 --idle")
    await dm.shows("started")
    site.edit("status: conceived", "status: integrated")
    assert "0015: conceived → integrated" in (await dm.shows("edited outside Patchbay")).text

    site.edit("    repos: [ai-dev]\n", "    repos: [ai-dev]\n    chat_binding: {platform: slack, channel_id: C7}\n")
    offer = await dm.shows("Give the slack chat `C7` to project 0012")
    assert await gateway.parts[ChatAssignmentStore].all() == []
    await dm.press(offer, "Confirm")
    await dm.shows("Applied 1 change")
    await slack.say("USAM", "anyone there?", "C7")
    await slack.until(lambda: any("Echo: anyone there?" in message.text for message in slack.workspace.messages))


async def test_operations_neither_wait_for_nor_clutter_the_orchestrator(make_gateway, model, opencode_api):
    own = (await opencode_api.post("/session", json={"title": "My Codev"})).json()["id"]
    terminal = await (await make_gateway(projects={"orchestrator": "my codev"}).start_here()).terminal()
    await terminal.ask("!level verbose")
    cause = await terminal.send(f"!orchestrator {script({'gate': 'orchestrating', 'text': 'All tidy.'})}")
    await eventually(lambda: model.reached("orchestrating"))
    assert "Ironman" in await terminal.say("!projects")
    assert "base64" not in "".join(map(words, terminal.cards()))
    model.release("orchestrating")
    assert (await terminal.response_to(cause)).text == "**orchestrator**\n\nAll tidy."
    assert len((await opencode_api.get(f"/session/{own}/message")).json()) == 2
    assert (await opencode_api.get(f"/session/{own}/children")).json() == []


async def test_members_reach_no_project(gateway, slack):
    for command in (
        "projects",
        "builder start 12",
        "orchestrator hi",
        "to 12 hi",
        "reconcile",
        "changes 12",
        "diff 12",
    ):
        mia = Chat(slack, "C1", "UMIA")  # a thread each, since refusals in a row are folded into one
        assert "Only an owner" in await mia.ask(f"!{command}")


async def test_a_deleted_orchestrator_is_replaced(gateway, opencode_api):
    orchestrator, projects = gateway.parts[Orchestrator], gateway.parts[Projects]
    deleted = (await orchestrator.session_to_prompt()).remote_id
    await opencode_api.delete(f"/session/{deleted}")
    assert (await projects.load()).find("14").title == "Ironman Training"
    assert (await orchestrator.session_to_prompt()).remote_id != deleted
