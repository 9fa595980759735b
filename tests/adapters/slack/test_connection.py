import pytest

from tests.adapters.slack.helpers import both_modes, outgoing
from tests.support.nowhere import NOWHERE


@pytest.mark.parametrize(("key", "token"), [("bot_token", "xoxb-wrong"), ("app_token", "xapp-wrong")])
async def test_a_bad_token_is_named(slack, idle_host, key, token):
    await idle_host.start(slack.settings | {key: token})
    assert f"Slack refused {key} (invalid_auth). Set it to" in (await idle_host.health("down")).detail


@both_modes
async def test_it_starts_while_slack_is_failing(slack, idle_host, settings):
    fault = slack.fault("auth.test", "500", times=999)
    await idle_host.start(settings)
    assert idle_host.channel.health().state == "connecting"
    await idle_host.health("down")
    assert "cursor" in idle_host.storage
    fault.release()
    await idle_host.health("up")


async def test_it_reconnects_when_asked_and_closes_when_cancelled(slack, host):
    [first] = slack.sockets
    await slack.refresh_socket()
    await slack.until(lambda: slack.sockets and first not in slack.sockets)
    await slack.say("U1", "still there?", "D1")
    assert host.texts == ["still there?"]

    await host.stop()
    await slack.until(lambda: not slack.sockets)


@both_modes
async def test_the_environment_does_not_redirect_it(slack, idle_host, settings, monkeypatch):
    for variable in ("SLACK_CLIENT_ID", "SLACK_CLIENT_SECRET", "SLACK_BOT_TOKEN", "SLACK_SIGNING_SECRET"):
        monkeypatch.setenv(variable, "of-another-app")
    for variable in ("HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy"):
        monkeypatch.setenv(variable, NOWHERE)
    for variable in ("NO_PROXY", "no_proxy"):
        monkeypatch.delenv(variable, raising=False)

    await idle_host.start(settings)
    await slack.say("U1", "hello", "D1")
    await idle_host.channel.post(outgoing("Hi", "D1"))
    assert (idle_host.texts, slack.posts("D1")[0].text) == (["hello"], "Hi")
