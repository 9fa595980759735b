"""The Slack app that the adapter needs."""

import json
from typing import Any
from urllib.parse import quote

WEBHOOK_PATH = "/webhooks/slack"

SHORTCUT = "send_to_agent"
AGENT_SCOPE = "assistant:write"
"""An app has it if it is declared as an agent, which brings Slack's own status line."""

_EVENTS = [
    *("app_home_opened", "app_mention", "reaction_added"),
    *("message.channels", "message.groups", "message.im", "message.mpim"),
]
SCOPES = [
    *("app_mentions:read", "chat:write", "commands", "files:read", "files:write"),
    *("channels:history", "groups:history", "im:history", "mpim:history"),
    *("channels:read", "groups:read", "im:read", "mpim:read"),  # to list where backfill must look
    "groups:write",  # to make a private channel for a builder
    "users:read",  # for the names behind ids
    "im:write",  # to answer the shortcut in a DM
    "reactions:read",  # for a thumb on a request
]


def manifest(public_url: str | None = None, *, as_agent: bool = False) -> dict[str, Any]:
    """For Socket Mode, or with the gateway's public address, for HTTP mode."""
    url = public_url and public_url.rstrip("/").removesuffix(WEBHOOK_PATH) + WEBHOOK_PATH
    request_url = {"request_url": url} if url else {}
    command = {"command": "/patchbay", "description": "Run a Patchbay command", "usage_hint": "help"}
    shortcut = {"name": "Send to an agent", "description": "Give this message to a builder or a new session"}
    agent = {"agent_view": {"agent_description": "Runs coding agents on your repositories"}} if as_agent else {}
    events = _EVENTS + ["agent_session_stopped"] * as_agent
    return {
        "display_information": {"name": "Patchbay", "description": "Run coding agents from Slack"},
        "features": {
            "bot_user": {"display_name": "Patchbay", "always_online": True},
            "app_home": {
                "home_tab_enabled": True,
                "messages_tab_enabled": True,
                "messages_tab_read_only_enabled": False,
            },
            "slash_commands": [command | ({"url": url} if url else {})],
            "shortcuts": [shortcut | {"type": "message", "callback_id": SHORTCUT}],
            **agent,
        },
        "oauth_config": {"scopes": {"bot": sorted(SCOPES + [AGENT_SCOPE] * as_agent)}},
        "settings": {
            "socket_mode_enabled": not url,
            "event_subscriptions": {"bot_events": events, **request_url},
            "interactivity": {"is_enabled": True, **request_url},
        },
    }


def creation_link(public_url: str | None = None) -> str:
    """Opens Slack's form for a new app, with the manifest filled in."""
    packed = json.dumps(manifest(public_url), separators=(",", ":"))
    return f"https://api.slack.com/apps?new_app=1&manifest_json={quote(packed, safe=':,')}"
