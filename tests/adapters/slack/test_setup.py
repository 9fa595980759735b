import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner
from pydantic import ValidationError

from adapters.slack import limits
from adapters.slack.cli import slack
from adapters.slack.settings import SlackSettings
from tests.support.slack_limits import RATES, TIER_2, TIER_4


@pytest.mark.parametrize(
    ("values", "advice"),
    [
        ({"bot_token": "xapp-1", "app_token": "xoxb-1"}, "swapped"),
        ({"bot_token": "xoxp-1", "app_token": "xapp-1"}, "Bot User OAuth Token"),
        ({"bot_token": "xoxb-1", "app_token": "xoxb-1"}, "connections:write"),
        ({"bot_token": "xoxb-1"}, "app_token for Socket Mode, or signing_secret"),
        ({"bot_token": "xoxb-1", "signing_secret": " "}, "app_token for Socket Mode, or signing_secret"),
        ({"bot_token": "xoxb-1\n2", "app_token": "xapp-1"}, "stray character"),
    ],
)
def test_wrong_settings_say_what_to_do(values, advice):
    with pytest.raises(ValidationError, match=advice):
        SlackSettings(**values)


def test_commands_do_not_wait_for_bolt():
    check = (
        "import sys, adapters.slack.offer, adapters.slack.cli; assert not {'slack_bolt', 'slack_sdk'} & {*sys.modules}"
    )
    subprocess.run([sys.executable, "-c", check], check=True)


def test_the_manifest_is_for_socket_mode_by_default():
    output = CliRunner().invoke(slack, ["manifest"]).output
    assert json.loads(output)["settings"]["socket_mode_enabled"]
    assert "url" not in output


@pytest.mark.parametrize("url", ["https://a.example", "https://a.example/", "https://a.example/webhooks/slack"])
def test_the_http_manifest_points_everything_at_the_webhook(url):
    output = CliRunner().invoke(slack, ["manifest", "--http", url]).output
    assert not json.loads(output)["settings"]["socket_mode_enabled"]
    assert output.count('"https://a.example/webhooks/slack"') == 3


@pytest.mark.parametrize("as_agent", [False, True])
def test_the_manifest_has_a_scope_for_each_event_and_keeps_to_slacks_lengths(as_agent):
    manifest = json.loads(CliRunner().invoke(slack, ["manifest", *["--agent"] * as_agent]).output)
    features, scopes = manifest["features"], manifest["oauth_config"]["scopes"]["bot"]
    events = manifest["settings"]["event_subscriptions"]["bot_events"]
    needs = {"app_home_opened": "chat:write", "app_mention": "app_mentions:read", "reaction_added": "reactions:read"}
    needs |= {f"message.{kind}": f"{kind}:history" for kind in ("channels", "groups", "im", "mpim")}
    needs |= {"agent_session_stopped": "assistant:write"} if as_agent else {}
    assert (set(events), set(needs.values()) - set(scopes)) == (set(needs), set())
    assert ("agent_view" in features, "assistant:write" in scopes) == (as_agent, as_agent)
    [shortcut] = features["shortcuts"]
    assert (len(shortcut["name"]) <= 24, len(shortcut["description"]) <= 50, "commands" in scopes) == (True,) * 3


def test_each_method_that_is_called_is_paced_within_its_tier():
    source = "".join(path.read_text() for path in Path(limits.__file__).parent.glob("*.py"))
    for method in set(re.findall(r'(?:call|listing|pages)\(\s*"([a-z]+(?:\.\w+)+)"', source)) | {"one.unheard.of"}:
        pacer, _ = limits.RateLimits()._lane(method, "C1")
        burst, rate = TIER_2 if method == "one.unheard.of" else RATES.get(method, TIER_4)
        assert (pacer._burst <= burst, 1 / pacer._every <= rate) == (True, True), method


def test_the_http_manifest_needs_https():
    result = CliRunner().invoke(slack, ["manifest", "--http", "a.example"])
    assert result.exit_code == 2 and "https://" in result.output
