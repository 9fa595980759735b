"""For `patchbay doctor`. No socket is opened, since Slack would send it a share of a running gateway's events."""

import json
import secrets
import time
from collections.abc import AsyncIterator
from contextlib import aclosing, suppress
from functools import partial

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
from gateway.toolkit.local_gateway import check_webhook
from gateway.toolkit.markdown import code, plain

_CAN_DO_WITHOUT = {"files:read", "files:write", "groups:write", "commands", "mpim:history", "mpim:read", "users:read"}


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
    text = f"The app lacks {', '.join(map(code, missing))}. Add that under OAuth & Permissions, and reinstall the app."
    return Finding("Slack scopes", "warning" if _CAN_DO_WITHOUT.issuperset(missing) else "fault", text)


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
