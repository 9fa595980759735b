"""For `patchbay doctor`."""

import asyncio
import json
import secrets
import time
from collections.abc import AsyncIterator
from contextlib import aclosing, suppress
from functools import partial

import aiohttp
import httpx
from pydantic import SecretStr
from slack_sdk.signature import SignatureVerifier

from adapters.slack.api import Api, Json
from adapters.slack.errors import NoSuchMember, NotInChannel, failure, network_errors
from adapters.slack.ids import MEMBER_ID_SOURCE, channel_id, member_id
from adapters.slack.inbound import NAME
from adapters.slack.manifest import SCOPES, WEBHOOK_PATH
from adapters.slack.settings import SlackSettings
from gateway.contracts.checks import Finding
from gateway.contracts.errors import PatchbayError, Refused, Unavailable
from gateway.contracts.settings import Settings
from gateway.toolkit.configured_ids import ids_in, places_in
from gateway.toolkit.local_gateway import check_webhook, readiness
from gateway.toolkit.markdown import code, plain
from gateway.toolkit.wording import count

_CAN_DO_WITHOUT = {
    "commands": "`/patchbay` and the shortcut",
    "files:read": "reading files",
    "files:write": "sending files",
    "groups:write": "making channels",
    "im:write": "the shortcut",
    "mpim:history": "group DMs",
    "mpim:read": "group DMs",
    "reactions:read": "answering with a reaction",
    "users:read": "people's names",
}
"""What each is for."""
_OWN_APP = (
    "another installation takes a share. Stop that one, or give it an app of its own with `patchbay setup slack`."
)


async def checks(section: SlackSettings, settings: Settings) -> AsyncIterator[Finding]:
    try:
        for finding in await try_bot_token(section):
            yield finding
        async for finding in _look_up_ids(section, settings):
            yield finding
    except PatchbayError as error:
        yield _fault("Slack bot token", error)
    if section.app_token:
        try:
            for finding in await try_app_token(section, section.app_token):
                yield finding
            yield await _count_connections(section, section.app_token, settings)
        except PatchbayError as error:
            yield _fault("Slack app token", error)
    elif section.signing_secret:
        yield await check_webhook("Slack webhook", settings, WEBHOOK_PATH, partial(_challenge, section.signing_secret))


async def try_bot_token(section: SlackSettings) -> list[Finding]:
    me, scopes = await _call(section, "auth.test", section.bot_token)
    who = f"Signed in as @{plain(me.get('user', ''))} in {plain(me.get('team', 'its workspace'))}."
    return [Finding("Slack bot token", "ok", who), _judge(scopes)]


async def try_app_token(section: SlackSettings, app_token: SecretStr) -> list[Finding]:
    await _call(section, "apps.connections.open", app_token)  # it only hands out an address
    return [Finding("Slack app token", "ok", "It can open Socket Mode connections.")]


async def _count_connections(section: SlackSettings, app_token: SecretStr, settings: Settings) -> Finding:
    report = await asyncio.to_thread(readiness, settings.state_dir)
    others, subject = await _other_connections(section, app_token), "Slack connections"
    ours = report["redis"].get("gateways") if report else 0
    if others is None:
        return Finding(subject, "warning", "Slack did not say how many the app has. Run the doctor again.")
    if others <= (ours or int(bool(report))):
        return Finding(subject, "ok", "No other installation is connected as this app.")
    cause = f"The app has {count(others, 'open connection')}, and Slack sends each message to only one."
    if settings.redis_url and not ours:  # replicas may run where this cannot see them
        return Finding(subject, "warning", f"{cause} If fewer gateways share this Redis, {_OWN_APP}")
    return Finding(subject, "fault", f"{cause} This installation has {ours or int(bool(report))}, so {_OWN_APP}")


async def _other_connections(section: SlackSettings, app_token: SecretStr) -> int | None:
    """Only a socket's greeting has the number. It is closed at once, and Slack sends again what it sent there."""
    url = (await _call(section, "apps.connections.open", app_token))[0].get("url", "")
    with suppress(aiohttp.ClientError, OSError, ValueError, TypeError, LookupError):
        async with aclosing(Api(section)) as api, api.http.ws_connect(url) as socket:
            return int((await socket.receive_json(timeout=5))["num_connections"]) - 1
    return None


async def _look_up_ids(section: SlackSettings, settings: Settings) -> AsyncIterator[Finding]:
    """One that is well formed can still have a typo. One that is not is told under Settings."""
    api = Api(section)
    probes = {f"people.{name}.{NAME} = {id}": partial(_member, api, id) for name, id in ids_in(settings, NAME)}
    probes |= {f"schedules.{name}.to = {NAME}/{id}": partial(_place, api, id) for name, id in places_in(settings, NAME)}
    async with aclosing(api):
        for key, probe in probes.items():
            try:
                await probe()
            except (NoSuchMember, NotInChannel) as error:
                yield Finding("Slack IDs", "fault", f"{code(key, 200)}: {error}")
            except Refused:  # malformed, or the app lacks a scope
                continue
            except Unavailable as error:
                yield Finding("Slack IDs", "warning", f"Not all were looked up. {error}")
                return


async def _member(api: Api, written: str) -> None:
    member = (await api.call("users.info", user=member_id(written)))["user"]
    if member.get("deleted") or member.get("is_bot"):
        raise NoSuchMember(f"That is an app, or an account that was closed. {MEMBER_ID_SOURCE}.")


async def _place(api: Api, written: str) -> None:
    await api.call("conversations.history", channel=channel_id(written), limit=1)


def _judge(scopes: str) -> Finding:
    if not scopes:
        return Finding("Slack scopes", "warning", "Slack did not list them. Compare with `patchbay slack manifest`.")
    if not (missing := sorted(set(SCOPES) - {scope.strip() for scope in scopes.split(",")})):
        return Finding("Slack scopes", "ok", f"The app has all {len(SCOPES)}.")
    named = (
        code(scope) + (f" (for {_CAN_DO_WITHOUT[scope]})" if scope in _CAN_DO_WITHOUT else "") for scope in missing
    )
    text = (
        f"The app lacks {', '.join(named)}. Paste `patchbay slack manifest` under App Manifest, and reinstall the app."
    )
    return Finding("Slack scopes", "warning" if _CAN_DO_WITHOUT.keys() >= set(missing) else "fault", text)


def _fault(subject: str, error: PatchbayError) -> Finding:
    advice = " `patchbay setup slack` asks for it." if isinstance(error, Refused) else ""
    return Finding(subject, "fault", f"{error}{advice}")


async def _call(section: SlackSettings, method: str, token: SecretStr) -> tuple[Json, str]:
    """The reply, and the token's scopes, which come only in a header."""
    body = None
    url, headers = f"{section.api_url.rstrip('/')}/{method}", {"Authorization": f"Bearer {token.get_secret_value()}"}
    with network_errors():
        async with aclosing(Api(section)) as api, api.http.post(url, headers=headers) as response:
            with suppress(ValueError, RecursionError):
                body = await response.json(content_type=None)
    if not isinstance(body, dict):
        raise Unavailable(f"{code(url)} does not answer like Slack (HTTP {response.status}). Check `api_url`.")
    if not body.get("ok"):
        raise failure(method, response.status, response.headers, body)
    return body, response.headers.get("X-OAuth-Scopes", "")


async def _challenge(signing_secret: SecretStr, http: httpx.AsyncClient, url: str) -> bool:
    challenge, now = secrets.token_hex(8), str(int(time.time()))
    body = json.dumps({"type": "url_verification", "challenge": challenge})
    signature = SignatureVerifier(signing_secret.get_secret_value()).generate_signature(timestamp=now, body=body)
    headers = {"X-Slack-Request-Timestamp": now, "X-Slack-Signature": signature or ""}
    return (
        challenge in (await http.post(url, content=body, headers=headers | {"Content-Type": "application/json"})).text
    )
