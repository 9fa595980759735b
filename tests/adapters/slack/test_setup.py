import json
import subprocess
import sys

import pytest
from click.testing import CliRunner
from pydantic import ValidationError

from adapters.slack.cli import slack
from adapters.slack.settings import SlackSettings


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


def test_the_http_manifest_needs_https():
    result = CliRunner().invoke(slack, ["manifest", "--http", "a.example"])
    assert result.exit_code == 2 and "https://" in result.output
