"""The commands around runs, the digest and the doctor."""

import yaml
from aiohttp import web

from adapters.oz.offer import adapter
from gateway.assistant.tools import CommandTools
from gateway.contracts.settings import Settings
from gateway.state.tokens import Grant
from gateway.toolkit.commands import CommandRegistry
from tests.support.gateway import words
from tests.support.memory import THERE
from tests.support.oz import problem


async def test_bad_input_is_refused_with_its_cause_and_starts_nothing(user, warp, cli):
    for typed, told in {
        "!oz run": "Add what Oz should do",
        "!oz clod fix it": "Did you mean `!oz cloud`?",
        "!oz delete everything": "Use `!oz run PROMPT`",
        "!oz run --env shop fix it": "`--env` is no option here",
        "!oz run --model": "Add a name after `--model`",
        "!oz run --profile draft fix it": "has no id yet",
        "!oz run a\0b": "NUL character",
        "!oz run " + "🙂" * 30_000: "takes 100,000 bytes",
        "!oz cloud --model gpt5 fix it": "Did you mean `gpt-5`?",
        "!oz cloud --model huge fix it": "is off",
        "!oz cloud --skill review fix it": "comes from a repository",
        "!oz status ../models": "Oz says: No such thing",
        "!oz status oz-0000": "No recent run",
        "!oz cancel": "Say which run",
        '!oz schedule create nightly "0 3 * * *" Pacific time tidy': "`Pacific time` cannot be added",
        "!oz schedule create nightly": "Give a name, a cron expression and a prompt",
        '!oz schedule create nightly "0 25 * * *" tidy': "is no cron expression",
        "!oz schedule pause nightly": "Oz has no schedule `nightly`",
        "!oz init ../cli": "outside the workspace",
        "!oz init nowhere": "is not a folder",
        "!stop oz-0000": "No recent session is called",
        "!oz schedule create daily '@daily' tidy up all of it": "`@daily` is no cron expression. It needs five",
        "!reply oz": "!reply NAME TEXT",
    }.items():
        card = await user.card(typed)
        assert (card.kind, told in card.text) == ("error", True), card.text
    assert (warp.launches, warp.schedules, cli.runs) == ([], {}, [])


async def test_listings_and_the_settings(user, warp):
    for typed, shown in {
        "!oz": "no runs yet",
        "!oz models": "`auto` · Auto · Warp's default",
        "!oz models nothing": "No models match",
        "!oz environments": "**Web Shop** · `EnvShop` · acme/shop",
        "!oz profiles": "**Default** · not synced",
        "!oz mcp": "**GitHub**",
        "!oz integrations": "**Linear**: This integration is not connected.",
        "!oz config": "a key is set",
    }.items():
        assert shown in await user.read(typed)
    assert warp.settings["api_key"] not in repr(user.channel.posts)


async def test_either_half_works_without_the_other(start, warp, cli):
    user = await start(api_key=None)
    assert "set `[oz] api_key`" in await user.read("!oz cloud fix it")
    assert "Here" in await user.read("!oz run say Here")
    assert ("**say Here** · done" in await user.read("!oz status"), warp.calls) == (True, [])
    cli.path.unlink()
    assert "Install it from Warp" in await user.read("!oz run fix it")


async def test_a_schedules_life(user, warp):
    asked = await user.agree("!oz schedule create “Nightly deps” 0 3 * * 1-5 --env EnvShop update *all* of them")
    assert "spends Warp credits" in asked
    await user.sees("It first runs on")
    [schedule] = warp.schedules.values()
    assert (schedule["cron_schedule"], schedule["prompt"]) == ("0 3 * * 1-5", "update *all* of them")
    assert schedule["agent_config"] == {"environment_id": "EnvShop"}

    assert "Paused" in await user.read("!oz schedule pause nightly DEPS")
    [row] = (await user.card("!oz schedule")).rows
    assert "paused · `0 3 * * 1-5` UTC" in row.text
    await user.agree(f"!{row.actions[0].command}")
    await user.sees("runs again")
    assert schedule["enabled"]
    await user.agree(f"!{row.actions[1].command}")
    await user.sees("Deleted")
    assert not warp.schedules
    for action in row.actions:
        late = await user.card(f"!{action.command}", pressed=True)
        assert (late.kind, "gone already" in late.text) == ("notice", True)
    assert "has no schedule" in await user.read("!oz schedule delete nightly")


async def test_a_run_is_cancelled_from_its_row_and_a_second_press_is_calm(user, warp):
    id = warp.add("Tidy up", "INPROGRESS")
    [cancel] = (await user.card("!oz status")).rows[0].rows[0].actions
    assert "Cancelled **Tidy up**" in await user.read(f"!{cancel.command}", pressed=True)
    late = await user.card(f"!{cancel.command}", pressed=True)
    assert (late.kind, late.text) == ("notice", "**Tidy up** has ended already: cancelled.")
    assert (warp.runs[id]["state"], warp.calls.count("cancel")) == ("CANCELLED", 1)


async def test_init_writes_what_is_missing_and_overwrites_nothing(user, workspace, tmp_path):
    (rules := workspace / ".warp/rules/PROJECT.md").parent.mkdir(parents=True)
    rules.write_text("Mine")
    (workspace / ".agents").symlink_to(tmp_path / "cli")
    assert "outside that folder" in await user.read("!oz init")
    (workspace / ".agents").unlink()

    assert "Wrote 7 files" in await user.read("!oz init")
    assert "Nothing was changed" in await user.read("!oz init")
    skills = sorted(workspace.glob(".agents/skills/*/SKILL.md"))
    assert [yaml.safe_load(file.read_text().split("---")[1])["name"] for file in skills] == [
        file.parent.name for file in skills
    ]
    assert (skills[6].parent.name, rules.read_text()) == ("7-maintenance-agent", "Mine")


async def test_an_assistant_can_only_ask_for_a_run(user, warp, cli):
    await user.read("!whoami")
    for tool in ("oz_run", "oz_cloud"):
        assert "Nothing has changed yet" in await user.parts[CommandTools].call(
            Grant(id="1", scope="mcp", person="sam"), tool, "say Asked"
        )
    request = await user.sees("Launch an Oz cloud run?")
    assert (warp.launches, cli.runs) == ([], [])
    await user.say(f"!{request.actions[0].command}", pressed=True)
    await user.sees("✅ Done")
    assert (len(warp.launches), cli.runs) == (1, [])


async def test_the_view_of_runs_has_working_buttons_and_keeps_local_runs_when_warp_is_odd(user, warp):
    assert user.parts[CommandRegistry].get("oz status").view == "Oz: Runs"
    await user.read("!oz run say Local answer", THERE)
    warp.add("*Nightly*", "INPROGRESS")
    [local], [cloud] = (group.rows for group in (await user.card("!oz status")).rows)
    assert (local.state, cloud.state, cloud.text.startswith(r"**\*Nightly\*** · running")) == ("done", "working", True)
    assert b"Local answer" in (await user.card(f"!{local.document.read}")).files[0].content
    [reply] = (await user.card(f"!oz status {local.document.read.split()[-1]}")).actions
    assert "Next" in await user.read(f"!{reply.command} say Next")
    assert "Cancelled" in await user.read(f"!{cloud.actions[0].command}")

    warp.instead["list_runs"] = lambda: web.json_response({"items": []})
    shown = await user.read("!oz status")
    assert ("say Local answer" in shown, "`GET /agent/runs` in an unexpected shape, at `runs`" in shown) == (True, True)


async def test_a_digest_has_a_section_for_owners_and_a_blocked_run_is_answered_by_number(user, warp):
    warp.add("Deps", "SUCCEEDED", pull="https://github.com/acme/shop/pull/7")
    warp.add("Migration", "BLOCKED")
    assert "Deps" not in await user.read("!digest", THERE, sender="mia")
    digest = words(await user.card("!digest"))
    assert "**Oz**\n- **Deps**: done · [github.com/acme/shop/pull/7]" in digest
    assert "1. Oz, **Migration**: waiting for you" in digest
    assert "Deps" not in await user.read("!digest")

    assert await user.answer_to("1 answer say Main") == "Main"
    assert warp.follow_ups == ["say Main"]


async def test_the_doctor_tries_every_read_and_names_what_is_wrong(section, warp, cli):
    async def troubles(**changes):
        findings = [each async for each in adapter.checks(adapter.settings(**section | changes), Settings())]
        return [finding.text for finding in findings if finding.state != "ok"]

    warp.add("Earlier", "SUCCEEDED")
    [told] = await troubles(environment="web shp")
    assert "Did you mean `web shop`?" in told
    assert set(warp.calls) == {
        "list_runs",
        "get_run",
        "conversation",
        "list_schedules",
        "list_environments",
        "list_models",
    }

    cli.always("Error: not logged in", 1)
    cloud, local = await troubles(api_key="expired")
    assert ("Invalid API key. Check `[oz] api_key`" in cloud, "oz login" in local) == (True, True)
    cli.always([{"name": "No id"}])
    assert "`oz mcp list` answered in an unexpected shape, at `0.uuid`" in "".join(await troubles())


async def test_a_secret_is_hidden_before_a_card_or_a_refusal_cuts_it_short(user, warp):
    secret = "ghp_" + "a1" * 18
    warp.add(f"{'x' * 40} {secret}", "INPROGRESS")
    listed = await user.read("!oz status")
    warp.instead["list_models"] = lambda: problem(400, "invalid_request", f"{'x' * 980} {secret}")
    refused = await user.read("!oz models")

    assert all("secret" in shown and "a1a1" not in shown for shown in (listed, refused)), (listed, refused)
