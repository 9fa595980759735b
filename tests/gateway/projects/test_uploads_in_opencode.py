"""Uploads as real OpenCode and its model meet them."""

import base64
import json
import os
import re
from pathlib import Path

import pytest

from gateway.projects.transfer.uploads import FOLDER
from tests.gateway.assistant.test_assistant import using
from tests.gateway.projects.test_builders import TASKFILE, TASKS
from tests.gateway.projects.test_uploads import ZIP
from tests.scenarios.test_turns import PNG
from tests.support.gateway import eventually
from tests.support.model import bash, script
from tests.support.opencode import offline_environment
from tests.support.workspace import write

NAME = "0012-slack-gateway"
LOG = b"".join(b"%07d all is well in the haystack\n" % number for number in range(84_500)) + b"ERROR the needle\n"


def paths_in(prompt):
    return re.findall(rf"`(/\S+/{FOLDER}/\S+)`", prompt)


def upload(name, content):
    return {"name": name, "mime": "application/octet-stream", "content": base64.b64encode(content).decode()}


@pytest.mark.parametrize("transport", ["terminal", "no websockets", "started"])
async def test_a_builder_reads_them_unasked_and_a_big_log_is_in_no_request(
    transport, make_gateway, model, opencode, proxy, site, tmp_path
):
    proxy.refuse_websockets = transport == "no websockets"
    if transport == "started":
        gateway = await make_gateway(offline_environment(tmp_path / "home", model.url), opencode={}).start()
    else:
        gateway = await make_gateway(opencode={"url": proxy.url, "password": opencode.password}).start_here()
    terminal, first = await gateway.terminal(), len(model.requests)
    await terminal.ask("!builder start 12 --idle")
    files = {"app 1.log": LOG, "src.zip": ZIP + os.urandom(100_000), "shot.png": PNG, "old.log": b"caf\xe9"}
    await terminal.ask("!to 12 look", files=[upload(*each) for each in files.items()])
    log, archive, _, old = paths = paths_in(model.prompts()[-1])
    assert [Path(path).read_bytes() for path in paths] == list(files.values())

    tools = [
        ["read", {"filePath": log, "offset": 7, "limit": 1}],
        ["grep", {"pattern": "needle", "path": str(Path(log).parent)}],
        ["grep", {"pattern": "0000009 all", "path": log}],
        ["grep", {"pattern": "0000010 all"}],
        ["edit", {"filePath": old, "oldString": "caf", "newString": "tea"}],
        bash(f"wc -c {archive}; echo 1 >ai-dev/new"),
    ]
    answer = await terminal.ask(f"!to 12 {script({'tools': tools}, {'text': 'Found.'})}", files=[upload("b", ZIP)])
    assert (answer.footer.startswith("1 file +1 −0"), terminal.cards("request")) == (True, [])
    requests = [json.dumps(request["body"]["messages"], ensure_ascii=False) for request in model.requests[first:]]
    for seen in (
        "0000006 all is well",
        "0000009 all is well",
        "ERROR the needle",
        "100263 ",
        "caf\ufffd",
        base64.b64encode(PNG).decode(),
    ):
        assert seen in requests[-1]
    assert max(request.count("haystack") for request in requests) == 2
    assert Path(old).read_bytes().startswith(b"tea")
    assert ".patchbay" not in str(await terminal.ask("!diff 12"))

    (site.builders / NAME / "ai-dev/new").unlink()
    await terminal.confirm("!builder cleanup 12")
    [history] = site.root.glob(f".ai/**/*{NAME}*")
    assert (site.built(), "> look\n" in history.read_text(), "> [FILES]" in history.read_text()) == ([], True, False)


async def test_on_a_second_server_they_outlast_a_damaged_image_and_git_clean_but_not_a_taskfiles_cleanup(
    make_gateway, opencode, proxy, site, task
):
    write(site.root, {"Taskfile.yaml": TASKFILE})
    attached = {"url": opencode.url, "password": opencode.password}
    servers = attached | {"servers": {"big": attached | {"url": proxy.url}}}
    gateway = await make_gateway(opencode=servers, projects=TASKS | {"servers": {"big": [12]}}).start_here()
    terminal, damaged = await gateway.terminal(), PNG[:16] + b"\xff" * 40 + PNG[-12:]
    await terminal.ask("!builder start 12 --idle")
    failure = await terminal.ask("!to 12 look", files=[upload("a.png", damaged), upload("a.zip", ZIP)])
    assert "could not be decoded" in failure.text
    cleaning = script({"tools": [bash("git -C ai-dev clean -fdx")]}, {"text": "Clean."})
    assert (await terminal.ask(f"!to 12 {cleaning}")).text.endswith("Clean.")
    assert [path.read_bytes() for path in site.root.rglob("a.zip")] == [ZIP]
    await terminal.confirm("!builder cleanup 12")
    assert (site.built(), list(site.root.rglob("a.zip"))) == ([], [])


async def test_they_go_with_a_steer_an_agents_command_and_a_prompt_for_the_orchestrator(gateway, dm, model, site):
    await dm.say(script({"gate": "uploading", "tools": [bash("true")]}, {"text": "Done."}))
    await eventually(lambda: model.reached("uploading"))
    await dm.say("!steer use this", files=[("a.zip", ZIP)])
    await dm.shows("Passed on")
    model.release("uploading")
    assert "1 file" not in (await dm.shows("Echo: use this")).text
    assert Path(*paths_in(model.prompts()[-1])).read_bytes() == ZIP

    await dm.say("!init briefly", files=[("notes.txt", b"run !`touch ran` first")])
    await eventually(lambda: "notes.txt" in model.prompts()[-1])
    assert ("!`touch ran`" in model.prompts()[-1], (site.root / "ran").exists()) == (True, False)

    await dm.say("!orchestrator unpack", files=[("b.zip", ZIP)])
    await dm.shows("Echo: unpack")
    assert Path(*paths_in(model.prompts()[-1])).read_bytes() == ZIP


async def test_an_assistant_passes_on_the_file_that_it_names_once_that_is_confirmed(
    make_gateway, slack, dm, model, site
):
    await make_gateway(assistant={"enabled": True}).start_here()
    await slack.connected()
    await dm.say("!builder start 12 --idle")
    await dm.shows("started")
    await dm.say("", files=[("src 1.zip", b"PK\0 the older one")])
    await dm.shows("cannot read all of `src 1.zip`")
    await dm.say("see these", files=[("src 1.zip", ZIP), ("app.log", LOG), ("1.zip.txt", b"small")])
    await dm.shows("Echo: see these")
    assert ("ERROR the needle" in model.prompts()[-1], len(model.prompts()[-1]) < 6000) == (True, True)

    await dm.say(using("to", "12 unpack src 1.zip."))
    asked = await dm.shows("With `src 1.zip`.")
    assert list(site.root.rglob("*.zip")) == []
    await dm.press(asked, "Confirm")
    await dm.shows("Echo: unpack")
    assert [Path(path).read_bytes() for path in paths_in(model.prompts()[-1])] == [ZIP]

    await dm.say(using("idea", "a page like this one"), files=[("mock.png", PNG)])
    await dm.press(await dm.shows("With `mock.png`."), "Confirm")
    await dm.shows("Echo: Write the spec")
    assert [Path(path).read_bytes() for path in paths_in(model.prompts()[-1])] == [PNG]
