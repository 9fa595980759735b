"""For `patchbay doctor`. A linked device is not connected, since that would throw a running gateway's out."""

import hmac
import secrets
import shlex
import time
from collections.abc import AsyncIterator
from functools import partial

import httpx

from adapters.whatsapp.cloud.errors import AccountTrouble
from adapters.whatsapp.cloud.graph import GraphApi
from adapters.whatsapp.cloud.subscription import Subscription
from adapters.whatsapp.cloud.webhook import PATH
from adapters.whatsapp.identities import identity_at
from adapters.whatsapp.linked.folder import KEYS, DeviceFolder
from adapters.whatsapp.settings import CloudSettings, WhatsAppSettings
from gateway.contracts.checks import Finding
from gateway.contracts.errors import PatchbayError, Refused
from gateway.contracts.settings import Settings
from gateway.toolkit.local_gateway import check_webhook
from gateway.toolkit.markdown import code, plain
from gateway.toolkit.wording import duration


class BadToken(Refused):
    pass


async def checks(section: WhatsAppSettings, settings: Settings) -> AsyncIterator[Finding]:
    if not section.cloud:
        yield _device(DeviceFolder(section.device_folder(settings)))
        return
    try:
        for trial in (try_token, try_app_secret):
            for finding in await trial(section.cloud):
                yield finding
        yield await Subscription(section.cloud).finding(mend=False)
    except PatchbayError as error:
        yield Finding("WhatsApp", "fault", str(error))
    yield await check_webhook("WhatsApp webhook", settings, PATH, partial(_challenge, section.cloud))


async def try_token(cloud: CloudSettings) -> list[Finding]:
    try:
        number = await _NumberLookup(cloud).number()
    except AccountTrouble as error:  # a gateway waits that out, but here it is the answer
        raise BadToken(str(error)) from None
    except Refused as error:
        raise Refused(f"{error} Check `whatsapp.cloud.phone_number_id`.") from None
    return [Finding("WhatsApp", "ok", f"Meta takes the token for {plain(number)}.")]


async def try_app_secret(cloud: CloudSettings) -> list[Finding]:
    """Meta checks a proof that is made with it, whenever a call carries one."""
    secret, token = (each.get_secret_value().encode() for each in (cloud.app_secret, cloud.token))
    try:
        await _NumberLookup(cloud).number(appsecret_proof=hmac.new(secret, token, "sha256").hexdigest())
    except Refused:
        raise Refused("`app_secret` is not that of the token's app. Copy it from App settings > Basic.") from None
    return [Finding("WhatsApp app secret", "ok", "It belongs to the token's app.")]


class _NumberLookup(GraphApi):
    async def number(self, **query: str) -> str:
        try:
            found = await self._call("GET", self._number, params={"fields": "display_phone_number", **query})
        finally:
            await self.close()
        return str(found.get("display_phone_number", self._number))


async def _challenge(cloud: CloudSettings, http: httpx.AsyncClient, url: str) -> bool:
    challenge, token = secrets.token_hex(8), cloud.verify_token.get_secret_value()
    query = {"hub.mode": "subscribe", "hub.verify_token": token, "hub.challenge": challenge}
    return (await http.get(url, params=query)).text == challenge


def _device(folder: DeviceFolder) -> Finding:
    keys = folder.path / KEYS
    if not (account := folder.account()) or not folder.has_keys():
        return Finding("WhatsApp", "fault", "No device is linked. Run `patchbay setup whatsapp`.")
    linked = f"{identity_at(account.phone)} was linked {duration(time.time() - account.linked_at)} ago."
    if keys.stat().st_mode & 0o077:
        fix = code(shlex.join(["chmod", "600", str(keys)]), 400)
        return Finding("WhatsApp", "warning", f"{linked} Others can read its keys. Run {fix}.")
    return Finding("WhatsApp", "ok", linked)
