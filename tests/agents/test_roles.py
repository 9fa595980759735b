"""An ACP agent as a builder, a drafter and an assistant."""

import json

import pytest

from tests.support.chat import Chat
from tests.support.model import bash, script
from tests.support.providers import keep_to_the_script, last_call


def patching(hunk):
    return bash(f"apply_patch <<'E'\n*** Begin Patch\n{hunk}\n*** End Patch\nE")


@pytest.fixture
def start(make_bay, site, slack):
    async def start(name, **settings):
        gateway = await make_bay(name, workspace=str(site.root), **settings).start_here()
        await slack.connected()
        return gateway

    return start


async def test_a_builder_keeps_its_brief_is_checked_and_its_subagent_asks(start, thread, providers, site):
    await start("claude", repos={"web": {"check": "test -f made.txt"}})
    await thread.say("!builder start 13 --idle")
    await thread.shows("started")
    providers._scripts["make"] = [{"tools": [bash("rm -f junk; touch web/made.txt")]}, {"text": "Said by the helper."}]
    helper = {
        "description": "Make it",
        "prompt": "#make",
        "subagent_type": "general-purpose",
        "run_in_background": False,
    }
    await thread.say(script({"tools": [["Agent", helper]]}, {"text": "Made."}))
    await thread.press(await thread.shows("May a sub-agent run this command"), "Allow")
    assert "Said by the helper" not in (await thread.shows("Made.")).text
    assert "Market maker" in json.dumps(json.loads(last_call(providers))["system"])
    await thread.shows("passed")


async def test_a_drafter_writes_its_one_file_unasked_and_runs_nothing(start, name, dm, providers, site):
    await start(name)
    keep_to_the_script(providers)
    spec = site.root / ".ai/projects/ai-dev/limits/spec.md"
    hunk = f"*** Update File: {spec}\n@@\n-Ten a second.\n+Twenty a second."
    change = {"file_path": str(spec), "old_string": "Ten", "new_string": "Twenty"}
    steps = {
        "claude": [["Read", {"file_path": str(spec)}], ["Edit", change]],
        "codex": [patching(f"*** Add File: {site.root}/stray\n+x"), patching(hunk)],
        "gemini": [["replace", change | {"instruction": "Double it"}]],
    }[name]
    tools = [{"tools": [tool]} for tool in (bash(f"touch {site.root}/stray"), *steps)]
    await dm.say(f"!amend 15 spec: {script(*tools, {'text': 'Amended.'})}")
    await dm.shows("Twenty a second.")
    assert not (site.root / "stray").exists() and not dm.showing("May the agent")


@pytest.mark.parametrize("search", [False, True])
async def test_claude_is_an_assistant_with_our_tools_and_no_other(start, dm, providers, site, search):
    await start("claude", assistant={"enabled": True, "search": search})
    lookup = ["mcp__patchbay__projects", {"arguments": "ironman"}]
    await dm.say(script({"tools": [lookup]}, {"tools": [bash("touch x")]}, {"text": "Found it."}))
    await dm.shows("Found it.")
    offered = {tool["name"] for tool in json.loads(last_call(providers))["tools"]}
    own = {tool for tool in offered if not tool.startswith(("mcp__patchbay__", "DeferredToolPlaceholder"))}
    assert own == {"AskUserQuestion", *["WebSearch"] * search}
    assert "0014 Ironman Training" in last_call(providers) and not list(site.root.rglob("x"))


@pytest.mark.parametrize("name", ["codex", "gemini"])
async def test_one_that_would_keep_its_shell_is_not_run_as_an_assistant(start, name, slack, providers):
    await start(name, assistant={"enabled": True})
    await (dm := Chat(slack, "DSAM")).say("Hello")
    assert "!new" in (await dm.shows("cannot be an assistant")).text
    assert not providers.requests
