"""Local runs, with a real child process."""

import json

import psutil
import pytest

from adapters.oz.local_output import LocalOutput
from tests.support.gateway import eventually
from tests.support.memory import THERE


def call(tool, **fields):
    return {"type": "tool_call", "tool": tool, **fields}


def result(tool, **fields):
    return {"type": "tool_result", "tool": tool, **fields}


def said(text):
    return {"type": "agent", "text": text}


def processes_of(cli):
    """By their arguments, since the ids that they know are those of their sandbox."""
    return [each for each in psutil.process_iter(["cmdline"]) if str(cli.folder) in (each.info["cmdline"] or ())]


async def all_ended(cli):
    await eventually(lambda: not processes_of(cli), timeout=10)


async def test_a_run_is_two_messages_filtered_like_any_other(user, cli, tmp_path):
    cli.script(
        said("I will look around."),
        {"type": "update_todos", "todo_list": [{"title": "Edit"}, {"title": "Check"}]},
        call("edit_files", title=None, file_paths=["calc.py"]),
        result("edit_files", diff="--- calc.py\n+++ calc.py\n-a\n+b\n+c\n"),
        {"type": "complete_todos", "completed_todos": [{"title": "Edit"}]},
        call("run_command", command="pytest -q"),
        None,
        result("run_command", status="complete", exit_code=1, output="1 failed"),
        "WARN something on stderr",
        {"type": "artifact_created", "artifact_type": "pull_request", "url": "https://x.example/pull/1"},
        said("Nearly."),
    )
    await user.say("!oz run play")
    assert "1/2 done" in (await user.sees("Running `pytest -q`")).text
    cli.release()
    answer = await user.sees("Nearly.")

    assert answer.text.split("\n\n") == [
        "Pull request: [x.example/pull/1](https://x.example/pull/1)",
        "Nearly.",
        "⚠️ `pytest -q` failed (exit 1)",
    ]
    assert answer.footer.startswith("1 file +2 −1")
    assert (len(user.channel.posts), list((tmp_path / "state" / "oz").iterdir())) == (2, [])


async def test_text_stays_one_argument_no_secret_is_passed_and_a_reply_continues(start, cli, workspace, monkeypatch):
    for name in ("PATCHBAY_OZ__API_KEY", "WARP_API_KEY", "SOME_TOKEN", "JAVA_HOME"):
        monkeypatch.setenv(name, "value")
    user = await start(pass_env="JAVA_HOME, PATCHBAY_OZ__API_KEY")
    cli.release()
    prompt = "--help $(touch a) `touch b`; 'x'\n\"y\""
    assert "Released" in await user.read(f"!oz run --profile careful -m Auto --skill spec -- {prompt}")
    assert "More" in await user.read("say More")

    first, second = cli.runs
    common = {"--cwd": str(workspace), "--model": "auto", "--profile": "Prof1"}
    assert first["flags"] == common | {"--prompt": prompt, "--skill": "1-spec-agent"}
    assert second["flags"] == common | {"--prompt": "say More", "--conversation": f"conversation-{first['pids'][0]}"}
    assert [name for name, value in first["env"].items() if value == "value"] == ["JAVA_HOME"]
    assert (first["cwd"], list(workspace.iterdir())) == (str(workspace), [])


async def test_a_member_can_neither_start_a_run_nor_prompt_one_in_an_owners_thread(user, cli):
    await user.read("!oz run say Mine")
    assert "Only an owner" in await user.read("!oz run say Hers", THERE, sender="mia")
    assert "Only an owner can prompt Oz" in await user.read("say Hers", sender="mia")
    assert "only plain prompts" in await user.read("!compact")
    assert len(cli.runs) == 1


async def test_stop_kills_it_and_what_it_left_in_the_background(user, cli):
    await user.say("!oz run serve")
    await eventually(lambda: cli.runs)
    assert "running" in await user.read("!oz status", THERE)
    assert len(processes_of(cli)) == 2
    assert "Stopped by sam" in await user.read("!stop")
    await all_ended(cli)


@pytest.mark.parametrize("limit", ["time_limit", "stall_after"])
async def test_a_limit_ends_it_and_names_its_setting(start, cli, limit):
    user = await start(**{limit: 0.15})
    assert f"raise `[oz] {limit}`" in await user.read("!oz run work")
    await all_ended(cli)


async def test_it_outlives_a_shutdown_and_is_not_run_again(start, cli):
    user = await start()
    await user.say("!oz run work")
    await eventually(lambda: cli.runs)
    await user.stop()
    await start(user)
    cli.release()
    await user.sees("Released")
    assert len(cli.runs) == 1


@pytest.mark.parametrize(
    ("lines", "code", "told"),
    [
        (["Error: You are not logged in"], 1, "Oz says: Error: You are not logged in. Run `oz login`"),
        (["Error: insufficient_credits"], 1, "Add credits"),
        ([json.dumps(said("The user is not logged in")), "Error: no disk"], 3, "Oz failed (exit 3): Error: no disk."),
        (["Welcome to Oz"], 0, "`oz agent run` answered in an unexpected shape, with `Welcome to Oz`"),
    ],
)
def test_each_failure_has_its_own_advice(lines, code, told):
    output = LocalOutput("session")
    for line in lines:
        output.feed(line)
    assert told in output.ending(code).error


def test_a_report_before_the_last_tool_call_is_part_of_the_answer():
    output, report = LocalOutput("session"), "The cache is keyed by path, so two users share an entry. " * 5
    for line in (said("Looking."), call("grep"), said(report), call("read_files"), said("See above.")):
        output.feed(json.dumps(line))
    assert output.ending(0).answer == f"{report.strip()}\n\nSee above."


def test_results_find_their_calls_around_a_command_that_keeps_running():
    output = LocalOutput("session")
    for line in (
        call("run_command", command="serve"),
        result("run_command", status="running"),
        call("read_files", files=[{"path": "gone.py"}]),
        call("run_command", command="curl"),
        {"type": "tool_error", "error": "No such file"},
        result("run_command", status="complete", exit_code=0, output=""),
        {"type": "something_new"},
    ):
        output.feed(json.dumps(line))
    steps = [(step.target, step.state) for step in output.ending(0).steps]
    assert steps == [("serve", "running"), ("gone.py", "failed"), ("curl", "done")]
