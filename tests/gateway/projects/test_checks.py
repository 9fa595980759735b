"""When a check runs, what its result is for, and who is told."""

import re
from dataclasses import replace

import psutil
import pytest

from bindings.store import Conflict
from gateway.contracts.agent import Snapshot
from gateway.contracts.events import Idle, Step
from gateway.projects.changes import snapshots
from gateway.projects.checks.reports import Reports
from gateway.state import activity
from gateway.state.wakeups import Wakeups
from tests.gateway.projects.checking import NAME, Checked
from tests.support.gateway import eventually
from tests.support.memory import HERE, THERE
from tests.support.workspace import commit, git, write

FAILS_IF_BROKEN = "seq 200; test ! -e broken || { echo 'Error: 2 is not 3, xoxb-1234567890-abc'; seq 200 300; exit 1; }"


@pytest.fixture
def launch(start, site):
    async def launch(check, **changes):
        memory = Checked(site)
        memory.channel.abilities = replace(memory.channel.abilities, max_size=4000, **changes.pop("abilities", {}))
        return await memory.launch(start, check, **changes)

    return launch


@pytest.fixture
def builder(launch):
    async def builder(check, **changes):
        return await (await launch(check, **changes)).build()

    return builder


def running(memory):
    return [each for each in psutil.process_iter(["cmdline"]) if each.info["cmdline"] == ["sh", str(memory.script)]]


async def test_a_pass_joins_the_footer_and_holds_for_exactly_those_files(builder):
    memory = await builder("wait_for_go")
    assert "check not run yet" in await memory.listed()
    before = len(memory.channel.texts(THERE))
    answer = await memory.turn("echo 1 >web/a", THERE)
    assert "check running" in await memory.listed()
    assert "check" not in answer.card.footer
    await eventually(memory.runs)
    redraws = []
    with memory.parts[Wakeups].listen(activity.TOPIC, redraws.append):
        memory.go()
        await memory.settled()
    assert any(redraws)
    answers = [post.card.footer for post in memory.channel.posts if "All tests pass" in post.card.text]
    assert len(answers) > 1
    assert all(footer.endswith(" · ✓ check passed") for footer in answers)
    assert len(memory.channel.texts(THERE)) == before + 2

    assert "check" not in await memory.checked_turn("cd web && git add -A && git commit -qm A")
    assert "✅ The check passed" in (await memory.reply("!check 13")).text
    write(memory.web, {"a": "2\n"})
    assert "check stale" in await memory.listed()
    write(memory.web, {"a": "1\n", "build/ignored": ""})
    assert "✓ check passed" in await memory.listed()
    assert len(memory.runs()) == 1

    await memory.say("!repo web check true")
    await memory.drained()
    assert "check stale" in await memory.listed()


async def test_a_failure_is_one_message_and_is_handed_over_once_and_only_while_it_holds(builder):
    memory = await builder(FAILS_IF_BROKEN)
    assert (await memory.checked_turn("touch web/broken")).endswith("✗ check failed")
    [failure] = memory.reports()
    assert "Error: 2 is not 3, [secret]" in failure.text
    assert "\n100\n" not in failure.text
    assert f"`!check fix {NAME}`" in failure.footer
    [whole] = [file.content for post in memory.channel.posts for file in post.card.files]
    assert whole.count(b"\n") == 302
    assert b"xoxb" not in whole
    fix = f"!{failure.actions[0].command}"
    assert "someone else's" in (await memory.reply(fix, THERE, sender="mia")).text

    write(memory.web, {"other": ""})
    assert "out of date" in (await memory.reply(fix)).text
    (memory.web / "other").unlink()
    await memory.say(fix)
    await memory.channel.shows("Echo: The check")
    assert "holds no instructions" in memory.agent.prompts[1]
    assert "Error: 2 is not 3, [secret]\n200" in memory.agent.prompts[1]
    assert "handed over already" in (await memory.reply("!check 13 Fix.")).text
    assert len(memory.agent.prompts) == 2

    assert (await memory.checked_turn("rm web/broken")).endswith("✓ check passed")
    assert (await memory.checked_turn("touch web/broken")).endswith("✗ check failed")
    assert len(memory.runs()) == 2
    assert [card.text.startswith("❌ The check failed") for card in memory.reports()] == [True, True]


async def test_a_secret_in_a_long_command_is_masked_before_that_is_shortened(builder):
    memory = await builder("")
    await memory.reply(f"!repo web check echo {'x' * 60} ghp_{'a1' * 15} >/dev/null; echo Broken; false")
    assert "[secret]" in (await memory.reply("!check 13")).text
    await memory.settled()
    assert "[secret]" in memory.reports()[0].text


async def test_output_that_fits_in_the_message_is_not_attached_too(builder):
    memory = await builder("echo 'Error: broken'; false")
    await memory.checked_turn("touch web/a")
    assert "Error: broken" in memory.reports()[0].text
    assert not any(post.card.files for post in memory.channel.posts)


async def test_a_failure_holds_for_its_files_unless_a_fix_may_have_installed_something(builder):
    memory = await builder("test -e build/installed")
    await memory.checked_turn("touch web/a")
    assert (await memory.checked_turn("true")).endswith("✗ check failed")
    assert len(memory.runs()) == len(memory.reports()) == 1
    await memory.say("!check fix")
    await memory.channel.shows("Echo: The check")
    assert (await memory.checked_turn("mkdir web/build; touch web/build/installed")).endswith("✓ check passed")
    assert "check" not in await memory.checked_turn("true")
    assert len(memory.runs()) == 2


@pytest.mark.parametrize("abilities", [{"edits": False}, {"edit_window": 0.001}])
async def test_where_no_footer_can_show_it_a_pass_is_posted_only_after_a_failure(builder, abilities):
    memory = await builder("wait_for_go; test ! -e broken", abilities=abilities)
    await memory.turn("touch web/a")
    await memory.drained()
    posts = len(memory.channel.posts)
    memory.go()
    await memory.settled()
    assert len(memory.channel.posts) == posts
    assert "✓ check passed" in await memory.listed()

    for edit in ("touch web/broken", "rm web/broken", "touch web/b"):
        await memory.checked_turn(edit)
    failure, mended = memory.reports()
    assert "❌" in failure.text
    assert re.fullmatch(r"✅ The check passed: `sh .*` in `web`(, after \d\ds)?\.", mended.text)


async def test_the_command_runs_a_check_that_has_no_result_and_runs_it_again_on_request(builder):
    memory = await builder("wait_for_go; test ! -e build/flaky")
    assert "Running `sh " in (await memory.reply("!check 13")).text
    await eventually(memory.runs)
    assert "is running" in (await memory.reply("!check again 13")).text
    memory.go()
    await memory.settled()
    assert sum("✅" in card.text for card in memory.reports()) == len(memory.runs()) == 1

    write(memory.web, {"build/flaky": ""})
    await memory.say("!Check Again market")
    await memory.channel.shows("❌ The check failed")
    await memory.settled()
    assert "✗ check failed" in await memory.listed()
    assert "Add the builder's name" in (await memory.reply("!check", THERE)).text
    assert "owner" in (await memory.reply("!check 13", THERE, sender="mia")).text
    await memory.build("12")
    assert "`!repo NAME check npm test`" in (await memory.reply("!check 12")).text


@pytest.mark.parametrize(
    ("check", "cause"),
    [
        ("echo begun; sleep 600", "time limit of 3s"),
        ("echo begun; kill -KILL $$", "was killed"),
        ("echo begun; no-such-runner", "`!repo web setup …`"),
        ("echo begun; date +%N >>README.md; exit 1", "If it writes `README.md` itself"),
    ],
)
async def test_what_proves_nothing_is_unknown_and_is_said_once(builder, check, cause):
    memory = await builder(check, projects={"check_time_limit": 3 if "sleep" in check else 60})
    assert "passed" not in await memory.checked_turn("touch web/a")
    assert "check unknown" in await memory.listed()
    if "KILL" in check:
        assert (await memory.checked_turn("touch web/b")).endswith("check unknown")
    [report] = memory.reports()
    assert report.text.startswith("⚠️ The check is unknown")
    assert cause in report.text
    assert "begun" in report.text.partition("```")[2]
    assert [action.label for action in report.actions] == ["Run again"]
    assert len(memory.runs()) == (2 if "README" in check or "KILL" in check else 1)


async def test_files_that_change_during_a_run_take_another_and_are_not_the_agents(builder):
    memory = await builder("test -e broken && code=1; wait_for_go; touch report.xml; exit ${code-0}")
    memory.go()
    assert (await memory.checked_turn("touch web/a")).endswith("✓ check passed")
    assert len(memory.runs()) == 2
    assert (await memory.checked_turn("touch web/b")).startswith("1 file")

    (memory.site.root / ".git/go").unlink()
    answer = await memory.turn("touch web/broken")
    await eventually(lambda: len(memory.runs()) == 4)
    (memory.web / "broken").rename(memory.web / "mended")
    memory.go()
    await memory.settled()
    assert answer.card.footer.endswith("check stale")
    assert "✓ check passed" in await memory.listed()
    assert memory.reports() == []


async def test_a_turn_ends_the_running_check_which_starts_afresh_after_it(builder):
    memory = await builder("wait_for_go; test ! -e broken")
    first = await memory.turn("touch web/a", THERE)
    await eventually(memory.runs)
    await memory.say("!to 13 wait")
    await eventually(lambda: len(memory.agent.prompts) == 2 and not running(memory))
    await memory.say("!check 13")
    await memory.channel.shows("when the turn has ended")
    await memory.say("!to 13 $ touch web/broken")
    await memory.channel.shows("ueued")
    memory.go()
    memory.agent.finish("Waited.")
    last = await memory.channel.shows("All tests pass (3)")
    await memory.settled()
    assert "check" not in first.card.footer
    assert last.card.footer.endswith("✗ check failed")
    assert sum("❌" in card.text for card in memory.reports()) == len(memory.reports(THERE)) == 1
    assert len(memory.runs()) == 2


async def test_a_stopped_turn_is_checked_and_a_result_is_told_though_the_first_try_fails(builder, monkeypatch):
    memory = await builder("test ! -e broken")
    await memory.keep_busy()
    write(memory.web, {"a": ""})
    session, prompt = memory.agent._latest
    step = Step(id="1", kind="command", target="touch a", state="done", exit_code=0)
    memory.agent.carry_on(session, prompt, Snapshot(state="stopped", steps=(step,)))
    memory.agent._emit(Idle(session))
    await memory.settled()
    assert memory.channel.posts[-1].card.footer.endswith("✓ check passed")

    async def cut_off(*_):
        monkeypatch.undo()
        raise Conflict

    monkeypatch.setattr(Reports, "tell", cut_off)
    write(memory.web, {"broken": ""})  # so that no turn's footer names it
    assert (await memory.checked_turn("true")).endswith("✗ check failed")
    assert (len(memory.reports()), len(memory.runs())) == (1, 2)


async def test_checks_take_turns_outlive_a_restart_and_end_with_their_builder(launch):
    memory = await launch("wait_for_go; exit 1", projects={"checks_at_once": 1}, checked=["web", "ai-dev"])
    memory.site.edit("status: conceived", "status: planned")
    for project in ("13", "12", "15"):
        await memory.say(f"!builder start {project} --idle")
        await memory.drained()
        await memory.turn("cd */ && touch a", to=f"!to {project} ")
        await eventually(memory.runs)

    async def in_line():
        listed = await memory.listed()
        return listed.count("check waiting to run") == 2 and listed

    listed = await eventually(in_line)
    assert (listed.count("check running"), listed.count("check waiting to run"), len(running(memory))) == (1, 2, 1)

    await memory.say("!builder stop 13")
    await eventually(lambda: len(memory.runs()) == 2)
    assert "0012" in memory.runs()[1]
    await eventually(lambda: len(running(memory)) == 1)
    await memory.stop()
    later = await launch("wait_for_go; exit 1", projects={"checks_at_once": 1}, checked=["web", "ai-dev"])
    later.channel.posts = memory.channel.posts
    await eventually(lambda: len(later.runs()) == 3)
    later.go()
    await later.settled()
    assert len(later.reports()) == 2
    assert sum("0013" in line for line in later.runs()) == 1


async def test_a_session_at_the_root_checks_only_what_it_changed(launch, site):
    memory = await launch("true", checked=["web", "ai-dev", "workspace-root"])
    assert (await memory.checked_turn("touch repos/web/a", to="")).endswith("✓ check passed in `web`")
    write(site.repos / "web", {"by-hand": ""})
    assert (await memory.checked_turn("touch notes", to="")).endswith("s · ✓ check passed in `workspace-root`")
    assert [line.split()[0] for line in memory.runs()] == [str(site.repos / "web"), str(site.root)]


async def test_no_old_pass_stands_for_what_a_snapshot_does_not_hold(builder, site, monkeypatch):
    memory = await builder("true")
    git(memory.web, "-c", "protocol.file.allow=always", "submodule", "add", site.remotes / "ai-dev.git", "lib")
    commit(memory.web, {})
    for edit in ("touch web/a", "echo more >>web/lib/README.md"):
        assert (await memory.checked_turn(edit)).endswith("✓ check passed")
    assert len(memory.runs()) == 2

    monkeypatch.setattr(snapshots, "MAX_UNTRACKED_FILES", 1)
    await memory.checked_turn("touch web/b web/c")
    assert "check unknown" in await memory.listed()
    await memory.checked_turn("echo 1 >web/b")
    assert len(memory.runs()) == 4


async def test_after_a_failed_setup_only_a_pass_counts(launch):
    memory = await launch("test -e build/installed")
    await memory.say("!repo web setup false")
    await memory.drained()
    await memory.say("!builder start 13 --idle")
    await memory.channel.shows("The builder stays")
    assert (await memory.checked_turn("touch web/a")).endswith("check unknown")
    assert f"`!setup {NAME}`" in memory.reports()[0].text
    assert (await memory.checked_turn("mkdir web/build && touch web/build/installed web/b")).endswith("✓ check passed")


async def test_a_failure_from_before_a_setup_no_longer_stands(builder):
    memory = await builder("test -e build/installed")
    assert (await memory.checked_turn("touch web/a")).endswith("✗ check failed")
    await memory.reply("!repo web setup mkdir -p build/installed")
    await memory.say("!setup 13")
    await memory.channel.shows("✅ Set up")
    assert "check not run yet" in await memory.listed()
    await memory.say("!check 13")
    await memory.channel.shows("✅ The check passed")


async def test_the_digest_and_every_gate_show_how_the_check_stands_now(builder):
    memory = await builder("test ! -e broken")
    await memory.checked_turn("cd web && touch broken && git add -A && git commit -qm Break")
    [number] = re.findall(rf"(\d)\. `web` of `{NAME}`: ✗ check failed", (await memory.reply("!digest")).text)
    await memory.say(f"{number} fix")
    await memory.channel.shows("Echo: The check")
    for gate in ("project 13 status integrated", "project 13", "project 13 status implemented", "builder cleanup 13"):
        assert f"`web` of `{NAME}`: ✗ check failed. See `!check {NAME}`" in (await memory.reply(f"!{gate}")).text
    await memory.checked_turn("rm web/broken")
    await memory.say("!builder sync 13")
    await memory.channel.shows("✓ check passed, with changes that are not committed")
    commit(memory.web, {})
    assert "✓ check passed, but what is pushed differs" in (await memory.reply("!project 13")).text
    write(memory.web, {"late": ""})
    assert "check stale" in (await memory.reply("!project 13 status committed", HERE)).text


async def test_an_undo_ends_the_check_and_brings_back_the_result_of_the_files_that_it_restores(builder):
    memory = await builder("test ! -e slow || wait_for_go")
    await memory.checked_turn("touch web/a")
    undone = await memory.turn("touch web/slow")
    await eventually(lambda: len(memory.runs()) == 2)
    await memory.reply("!undo 13")
    await memory.reply("yes")
    await eventually(lambda: not (memory.web / "slow").exists() and not running(memory))
    await memory.settled()
    assert "✓ check passed" in await memory.listed()
    assert "passed" not in undone.card.footer
    assert len(memory.runs()) == 2


async def test_a_check_is_stopped_on_request_and_forgotten_if_it_is_unset(builder):
    memory = await builder("wait_for_go; exit 1")
    await memory.turn("touch web/a")
    await eventually(memory.runs)
    for where in (HERE, THERE):
        assert "The result follows here" in (await memory.reply("!check 13 run", where)).text
    assert "Stopped the check" in (await memory.reply("!check stop")).text
    await eventually(lambda: "that you asked for was stopped" in memory.channel.texts(THERE)[-1])
    assert not any("that you asked for" in text for text in memory.channel.texts(HERE))
    await eventually(lambda: not running(memory))
    assert "not run yet" in await memory.listed()
    await memory.reply("!check")
    await eventually(lambda: len(memory.runs()) == 2)
    await memory.reply("!repo web check none")
    memory.go()
    await memory.settled()
    assert memory.reports() == []
