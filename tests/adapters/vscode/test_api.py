"""What `/api/v1` gives to whom."""

import json
import re
from pathlib import Path

import aiohttp

from gateway.contracts.cards import Card
from gateway.contracts.commands import Command
from gateway.contracts.requests import Ask
from gateway.sessions.links import OwnAddress
from gateway.state.tokens import Tokens
from tests.support.gateway import eventually
from tests.support.memory import PEOPLE, Memory


async def test_every_documented_route_needs_a_persons_token(memory, connect):
    document = await (await connect(memory)).get("openapi.json")
    agents, _ = await memory.parts[Tokens].create("sam", "mcp")
    assert "Row" in document["components"]["schemas"] and "/api/v1/events" in document["paths"]
    async with aiohttp.ClientSession(
        memory.parts[OwnAddress].url, headers={"Authorization": f"Bearer {agents}"}
    ) as http:
        for path, methods in document["paths"].items():
            for method in methods:
                async with http.request(method, path.format(conversation="editor", session="1")) as response:
                    assert response.status == 401, path


async def test_members_and_viewers_get_nothing_of_other_sessions(start, connect):
    memory = await start(people=PEOPLE | {"vic": {"role": "viewer"}})
    sam, mia, vic = [await connect(memory, name) for name in ("sam", "mia", "vic")]
    conversation = await sam.open(folder="/src/payroll")
    await sam.ask(conversation, "payroll done")
    await sam.send(conversation, "wait for payroll")
    await eventually(lambda: memory.agent.prompts[1:])
    memory.agent.ask(Ask(id="1", kind="permission", title="read", targets=("payroll.csv",)))
    [request] = await eventually(lambda: sam.overview.requests)
    session = (await sam.read("sessions tree")).rows[0].session

    for other in (mia, vic):
        assert "no such session" in (await other.post("conversations", session=session))["error"]
        assert "Only an owner" in (await other.post("conversations", session="outside:1"))["error"]
        seen = [await other.post("conversations", folder="/src/payroll"), await other.get("overview")]
        seen += [await other.get(f"conversations/{conversation}{route}") for route in ("", "/transcript")]
        seen += [await other.read(view["command"]) for view in await other.get("views")]
        seen += [await other.read(command) for command in ("log earlier", f"inbox {request.id}", "builders")]
        assert "someone else's" in await other.read(f"side {session} new a")
        assert (await other.ask("editor", f"!feedback {session} a:1: no")).kind == "error"
        assert (await other.ask("editor", f"!allow {request.id}")).kind == "error"
        assert "payroll" not in str(seen) + other.raw
        assert (other.overview.working, other.overview.requests) == (0, ())
    await mia.ask(await mia.open(folder="/etc"), "mine")
    assert [row.text.partition(" ·")[0] for row in (await mia.read("log")).rows] == ["**mine** answered"]


async def test_reading_changes_nothing(memory, connect):
    editor = await connect(memory)
    for command in ("new", "allow", "schedule tomorrow 8am run the tests"):
        assert "does more than read" in await editor.read(command)
    assert "There is no command" in await editor.read("")
    assert "no schedules" in (await editor.read("!Schedules")).text


async def test_views_are_announced_and_masked(start, connect):
    async def tasks(_):
        return Card(text="Rotate xoxb-1234567890-abcdef")

    memory = await start(Memory(commands=[Command("board tasks", "List tasks", tasks, view="Board: Tasks")]))
    sam, mia = await connect(memory), await connect(memory, "mia")
    assert {"title": "Board: Tasks", "command": "board tasks"} in await sam.get("views")
    assert (await sam.read("board tasks")).text == "Rotate [secret]"
    sam.views.clear()
    await memory.host.changed("board")
    await eventually(lambda: "board" in sam.views)
    await memory.say("!schedule tomorrow 8am run the tests")
    await eventually(lambda: "schedule" in sam.views)
    await mia.ask("editor", "!whoami")
    assert not re.search(r"\bboard", mia.raw + str(await mia.get("views")))


async def test_a_revoked_token_ends_its_stream(memory, connect):
    editor = await connect(memory)
    await memory.parts[Tokens].revoke(editor.grant.id)
    await memory.say("hello")
    await editor.following
    assert "hello" not in editor.raw


async def test_the_context_is_bounded_and_follows_the_prompt(memory, connect):
    editor = await connect(memory)
    problems = [{"severity": "warning", "line": line, "message": "unused " * 200} for line in range(30)]
    problems.append({"severity": "error", "line": 99, "message": "No name\n'foo'"})
    context = {"workspace": "/src/app", "file": "a.py", "language": "python", "diagnostics": problems}
    context |= {"selection": "```\n" + "x" * 50_000, "first_line": 3, "last_line": 9}
    await editor.ask("editor", "explain", context=context)
    [prompt] = memory.agent.prompts
    assert prompt.startswith(
        "explain\n\n[CONTEXT]\nWorkspace: /src/app\nFile: a.py (python)\nSelection (lines 3-9, cut short):\n````\n"
    )
    assert "Diagnostics: 1 error, 30 warnings\n- Error L99: No name 'foo'\n" in prompt
    assert prompt.endswith("[/CONTEXT]") and len(prompt) < 8000
    assert (await editor.get("conversations/editor"))["title"] == "explain"
    assert "did not get the end of your selection (the limit is 4,000 characters)" in editor.raw


def test_the_extension_keeps_to_the_stable_api():
    # code-server allows proposed APIs to every extension, so the browser tests cannot tell.
    folder = Path(__file__).parents[3] / "adapters/vscode/extension"
    manifest = json.loads((folder / "package.json").read_text())
    assert "enabledApiProposals" not in manifest
    assert not {"isDefault", "modes", "locations"} & set(manifest["contributes"]["chatParticipants"][0])
    assert '"resolved"' not in (folder / "package-lock.json").read_text()
