"""A login that no longer works, in chat and in `patchbay doctor`."""

from adapters.opencode.checks import checks
from adapters.opencode.settings import OpenCodeSettings
from gateway.contracts.settings import Settings
from tests.limits.conftest import HOURS


async def findings(opencode, workspace, subject, **section):
    server = OpenCodeSettings(url=opencode.url, password=opencode.password, **section)
    settings = Settings(workspace=str(workspace), assistant={"enabled": False})
    return [(each.state, each.text) async for each in checks(server, settings) if each.subject == f"OpenCode {subject}"]


async def test_a_turn_is_told_how_to_renew_it_and_takes_no_fallback(start, provider, dm):
    await start("scripted/spare")
    provider.limit("test", 401)
    await dm.say("hello")

    assert "`opencode auth login` where OpenCode runs" in (await dm.shows("has expired or was refused")).text
    assert provider.models == ["test"]


async def test_doctor_sees_it_and_leaves_no_session_behind(provider, opencode, opencode_api, workspace):
    before = (await opencode_api.get("/session")).json()
    assert await findings(opencode, workspace, "login") == [("ok", "`scripted/test` answers.")]
    assert [call.get("tools") for call in provider.calls] == [None]

    provider.limit("test", 401)
    [(state, text)] = await findings(opencode, workspace, "login")
    assert (state, "has expired" in text, "opencode auth login" in text) == ("fault", True, True)

    provider.limit("test", retry_after=HOURS)
    [(state, text)] = await findings(opencode, workspace, "login")
    assert (state, "error 429" in text) == ("warning", True)
    assert (await opencode_api.get("/session")).json() == before
    assert (await opencode_api.get("/session/status")).json() == {}


async def test_doctor_names_a_fallback_that_is_not_there(provider, opencode, workspace):
    [(state, text)] = await findings(opencode, workspace, "fallback", fallback=["scripted/spare", "acme/none"])
    assert (state, "`acme/none`" in text) == ("fault", True)
