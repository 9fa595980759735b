"""`patchbay doctor`, with real Redis and OpenCode."""

import re
import socket
from dataclasses import replace

import psutil
import pytest

from adapters.slack import offer as slack_offer
from gateway.state.redis_server import connect
from tests.gateway.cli.conftest import Home
from tests.support.nowhere import NO_REDIS, NOWHERE
from tests.support.opencode import offline_environment


def assert_has(report, *patterns):
    for pattern in patterns:
        assert re.search(f"^{pattern}", report, re.MULTILINE), f"No {pattern!r} in:\n{report}"


def running():
    return {child.pid for child in psutil.Process().children() if child.status() != psutil.STATUS_ZOMBIE}


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


async def test_beside_a_running_gateway_it_finds_all_well_and_takes_nothing_from_it(
    make_gateway, slack, site, opencode_api
):
    gateway = await make_gateway(workspace=str(site.root), assistant={"enabled": True}).start_here()
    await slack.connected()
    gateway.config.chmod(0o600)
    home, sockets = Home(gateway.folder), list(slack.sockets)

    report = await home.doctor()

    assert not re.search("^(fault|warning)", report, re.MULTILINE), report
    assert_has(
        report,
        "ok Gateway: Running",
        "ok People: In Slack: sam, mia",
        "ok Redis",
        r"ok Project list: Read \d+ projects",
        "ok Slack scopes",
        "ok Slack connections",
    )
    assert_has(report, "ok OpenCode: Version 1.19", "ok OpenCode password", "ok OpenCode model.*scripted/test")
    assert_has(report, r"ok OpenCode permissions.*rm \*", f"ok OpenCode callback.*{gateway.url}/mcp")
    await slack.until(lambda: list(slack.sockets) == sockets)
    assert (await opencode_api.get("/mcp")).json() == {}


async def test_with_no_gateway_it_starts_its_own_servers_and_leaves_nothing(home, tmp_path, monkeypatch, workspace):
    changes = dict.fromkeys(("provider", "model", "small_model")) | {"permission": {"bash": "allow"}}
    for name, value in offline_environment(tmp_path / "home", NOWHERE, changes).items():
        monkeypatch.setenv(name, value)
    home.write(workspace=str(workspace), opencode=None)
    await home.run("token", "create")
    files, children = files_in(home.state_dir), running()

    report = await home.doctor()

    assert_has(report, "ok Gateway: Not running", "ok Redis: Patchbay's own", "ok Programs.*OpenCode.*git")
    assert_has(report, "fault OpenCode model.*setup opencode", "warning OpenCode permissions", "ok OpenCode callback")
    assert files_in(home.state_dir) == files
    assert running() == children


async def test_each_fault_is_told_with_its_fix_and_hides_no_other(home, attached, slack, cloud, redis_server, tmp_path):
    async with connect(redis_server.url) as redis:
        await redis.config_set("appendfsync", "everysec", "maxmemory", "1gb", "maxmemory-policy", "allkeys-lru")
    (listed := tmp_path / "code" / ".ai" / "projectlist.md").parent.mkdir(parents=True)
    listed.write_text('```yaml\nprojects:\n  - id: "0001"\n    title: A\n  - id: "0001"\n    title: B\n```\n')
    slack.api.scopes.remove("chat:write")
    home.write(
        workspace=str(tmp_path / "code"),
        redis_url=redis_server.url,
        opencode=attached | {"callback_url": NOWHERE, "servers": {"far": attached | {"password": "not-the-one"}}},
        assistant={"model": "scripted/absent"},
        schedules={"morning": {"when": "whenever"}},
        slack=slack.settings | {"app_token": "xapp-1-A1-revoked-token"},
        whatsapp=cloud.settings(app_secret="another-apps"),
    )
    home.config.chmod(0o644)

    report = await home.doctor()

    assert_has(report, "fault Settings.*schedules.morning", "warning Settings.*chmod 600")
    assert_has(report, "warning Redis.*appendfsync always", "fault Redis.*noeviction", "warning Project list.*0001")
    assert_has(report, "fault OpenCode model.*scripted/absent", "fault OpenCode callback.*callback_url")
    assert_has(report, "fault OpenCode far.*refuses the password", "fault Slack scopes.*chat:write.*reinstall")
    assert_has(report, "fault Slack app token.*setup slack", r"ok WhatsApp.*\+1 555", "fault WhatsApp.*app_secret")
    assert_has(report, "warning People: Nobody is linked in WhatsApp.*patchbay pair")
    assert "revoked-token" not in report


async def test_a_broken_section_a_busy_port_and_absent_servers_are_all_told(home, slack):
    swapped = slack.settings | {"bot_token": slack.settings["app_token"], "app_token": slack.settings["bot_token"]}
    with socket.create_server(("127.0.0.1", 0)) as taken:
        http = {"port": taken.getsockname()[1]}
        home.write(workspace="/srv", http=http, redis_url=NO_REDIS, slack=swapped, whatsapp={"send_every": 1})
        report = await home.doctor()

    assert_has(report, "fault Settings.*swapped", "fault Gateway.*in use", "fault Redis.*redis_url")
    assert_has(report, "warning Workspace: Not checked", "fault OpenCode: Nothing answers", "fault WhatsApp: No device")


@pytest.mark.parametrize("text", ["workspace = “code”", "a = " + "[" * 5000], ids=["curly", "deep"])
async def test_a_file_that_is_not_toml_is_a_finding_too(home, text):
    home.config.write_text(text)
    assert_has(await home.doctor(), "fault Settings.*not valid TOML")


async def test_an_id_of_the_wrong_kind_is_told_once(home):
    home.write(people={"sam": {"slack": True}})
    assert_has(await home.doctor(), r"fault Settings.*variable: people.sam.slack must be an id in quotes[^.]*\.$")


async def test_a_file_in_place_of_the_redis_folder_is_a_fault(home):
    home.write()
    home.state_dir.mkdir()
    (home.state_dir / "redis").touch()
    assert_has(await home.doctor(), "fault Redis: Cannot use .*Not a directory")


async def test_an_adapter_that_cannot_be_loaded_hides_no_other_finding(home, monkeypatch):
    monkeypatch.delattr(slack_offer, "adapter")
    home.write(slack={"api_url": NOWHERE}, redis_url=NO_REDIS)

    assert_has(await home.doctor(), "fault Settings.*slack cannot be loaded.*Install it again", "fault Redis")
    assert "slack cannot be loaded" in (await home.run("setup", "digest")).output


async def test_a_check_that_breaks_and_damaged_data_are_faults(home, slack, monkeypatch):
    async def broken(*_):
        yield {}["missing"]

    monkeypatch.setattr(slack_offer, "adapter", replace(slack_offer.adapter, checks=broken))
    home.write(slack=slack.settings)
    await home.run("token", "create")
    next(home.state_dir.rglob("*.incr.aof")).write_text("not a log\n")
    refusal = await home.run("outbox")
    (home.state_dir / "token").write_bytes(b"\xff")

    result = await home.run("doctor")

    assert_has(refusal.output, "Error: Redis did not start: Bad file format.*patchbay doctor")
    assert_has(result.output, "✗ slack: The check broke off", "✗ Gateway.*token is damaged", "4 faults, 1 warning")
    assert_has(result.output, r"✗ Redis.*`/\S+-check-aof --fix \S+manifest`")


async def test_webhooks_are_tried_at_the_public_address(make_gateway, slack, cloud):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    http, opencode = {"port": port, "public_url": f"http://127.0.0.1:{port}"}, {"url": NOWHERE}
    gateway = make_gateway(http=http, opencode=opencode, slack=slack.http_settings, whatsapp=cloud.settings())
    home = Home((await gateway.start_here()).folder)
    home.env.write_text("PATCHBAY_WHATSAPP__CLOUD__VERIFY_TOKEN=changed-since")

    report = await home.doctor()

    assert_has(report, "ok Slack webhook", "fault WhatsApp webhook.*restart", "warning Gateway.*changed.*Restart")
