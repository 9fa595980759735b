"""Several hubs, hubs that misbehave, the settings and `patchbay doctor`."""

import re

import pytest

from adapters.oxygenhub import wire
from adapters.oxygenhub.checks import examine
from adapters.oxygenhub.settings import OxygenHubSettings
from gateway.config.loading import load_config, secrets_in
from gateway.contracts.errors import Refused
from gateway.contracts.settings import Settings


async def test_each_token_goes_only_to_its_own_hub(start, hub, other):
    room = await start(hubs={"work": hub.settings, "home": other.settings})
    question = await room.card("!hub comment 7 Hello")
    await room.press(question.actions, "home:acme/calc")
    await room.shows("Commented on [home:acme/calc#7]")
    await room.card(f"!hub draft {hub.url}/acme/calc/proposals/8")
    assert (len(hub.writes), other.writes) == (1, ["POST /repos/acme/calc/proposals/7/comments"])

    hub.answer("GET /repos/acme/calc/issues/3", {}, 302, Location=f"{other.url}/api/v1/user")
    assert (await room.card("!hub issue work:calc#3")).kind == "error"
    assert (hub.tokens_seen, other.tokens_seen) == ({hub.token}, {other.token})

    await other.close()
    listed = await room.words("!hub proposals")
    assert "work:acme/calc#7" in listed and "OxygenHub (home) cannot be reached" in listed
    digest = await room.words("!digest")
    assert "work:acme/calc#7" in digest and "cannot be reached" in digest


async def test_an_address_on_an_unknown_hub_is_not_called(room, other):
    assert "on no hub in the settings" in await room.words(f"!hub proposal {other.url}/acme/calc/proposals/7")
    assert other.calls == []


async def test_an_unexpected_reply_names_the_route_and_the_field(room, hub):
    del hub.issue(3)["assignees"]
    assert "`GET /repos/acme/calc/issues` in an unexpected shape, at `items.1.assignees`" in await room.words(
        "!hub issues"
    )
    hub.answer("GET /drops", {"errors": []})
    assert "`GET /drops` in an unexpected shape" in await room.words("!hub drops")
    hub.answer("POST /repos/acme/calc/issues", {"ok": True})
    assert "look before you repeat it" in await room.words("!hub issue new Crash")


async def test_doctor_tries_every_read_route_and_changes_nothing(hub, other):
    hub.drops.append({"id": "d1", "visibility": "secret", "files": [{"name": "a.txt", "content": "a"}]})
    hub.calc["proposals"].reverse()
    findings = [each async for each in examine(OxygenHubSettings(hubs={"work": hub.settings}), Settings())]
    assert [each.state for each in findings] == ["ok", "ok"] and hub.writes == []
    tried = "\n".join(call.replace("/repos/acme/calc", "") for call in hub.calls)
    reads = [each for each in vars(wire).values() if isinstance(each, wire.Route) and each.method == "GET"]
    untried = [each for each in reads if not re.search(f"(?m)^GET {each.path.replace('{}', '[^/]+')}$", tried)]
    assert untried == [wire.STARTER]  # which exists only once it has been asked for

    hub.scopes, hub.calc["diffusion"] = set(), {"takes_from": []}
    settings = OxygenHubSettings(hubs={"work": hub.settings, "home": other.settings | {"token": "wrong"}})
    problems = sorted([(each.state, each.text) async for each in examine(settings, Settings()) if each.state != "ok"])
    assert [state for state, _ in problems] == ["fault", "fault", "warning"]
    for (_, text), cause in zip(problems, ("bad credentials", "at `diffuses_to`", "user:read"), strict=True):
        assert cause in text


def test_settings_are_forgiving_and_name_what_is_wrong(tmp_path):
    (path := tmp_path / "patchbay.toml").write_text(
        '[oxygenhub.hubs.My-Hub]\nurl = "https://hub.example/api/v1/"\nrepos = "acme/calc, https://hub.example/acme/web/"'
    )
    with pytest.raises(Refused, match=r"hubs\.my_hub\.token is missing"):
        load_config(path)
    (tmp_path / ".env").write_text("PATCHBAY_OXYGENHUB__HUBS__MY_HUB__TOKEN=oxh_12345678")
    config = load_config(path)
    hub = config.adapters["oxygenhub"][1].hubs["my_hub"]
    assert (hub.url, hub.repos) == ("https://hub.example", ("acme/calc", "acme/web"))
    assert "oxh_12345678" in secrets_in(config)
    path.write_text(path.read_text().replace("acme/calc", "calc"))
    with pytest.raises(Refused, match="must be written as owner/name"):
        load_config(path)
