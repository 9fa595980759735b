"""The Slack app that the adapter needs."""

import json
from typing import Any
from urllib.parse import quote

WEBHOOK_PATH = "/webhooks/slack"

_EVENTS = ["app_mention", "message.channels", "message.groups", "message.im", "message.mpim"]
SCOPES = [
    *("app_mentions:read", "chat:write", "commands", "files:read", "files:write"),
    *("channels:history", "groups:history", "im:history", "mpim:history"),
    *("channels:read", "groups:read", "im:read", "mpim:read"),  # to list where backfill must look
    "groups:write",  # to make a private channel for a builder
    "users:read",  # for doctor, to look up the ids in the settings
]


def manifest(public_url: str | None = None) -> dict[str, Any]:
    """For Socket Mode, or with the gateway's public address, for HTTP mode."""
    url = public_url and public_url.rstrip("/").removesuffix(WEBHOOK_PATH) + WEBHOOK_PATH
    request_url = {"request_url": url} if url else {}
    command = {"command": "/patchbay", "description": "Run a Patchbay command", "usage_hint": "help"}
    return {
        "display_information": {"name": "Patchbay", "description": "Run coding agents from Slack"},
        "features": {
            "bot_user": {"display_name": "Patchbay", "always_online": True},
            "app_home": {"messages_tab_enabled": True, "messages_tab_read_only_enabled": False},
            "slash_commands": [command | ({"url": url} if url else {})],
        },
        "oauth_config": {"scopes": {"bot": sorted(SCOPES)}},
        "settings": {
            "socket_mode_enabled": not url,
            "event_subscriptions": {"bot_events": _EVENTS, **request_url},
            "interactivity": {"is_enabled": True, **request_url},
        },
    }


def creation_link(public_url: str | None = None) -> str:
    """Opens Slack's form for a new app, with the manifest filled in."""
    packed = json.dumps(manifest(public_url), separators=(",", ":"))
    return f"https://api.slack.com/apps?new_app=1&manifest_json={quote(packed, safe=':,')}"
