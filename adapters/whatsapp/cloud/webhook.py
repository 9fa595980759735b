"""`/webhooks/whatsapp`: Meta's verification, and its signed batches."""

import hmac
import json
from collections.abc import Iterable, Iterator
from typing import TypeVar

import structlog
from aiohttp import web
from pydantic import SecretStr

from adapters.whatsapp.cloud.graph import Json
from adapters.whatsapp.cloud.inbound import Intake
from adapters.whatsapp.cloud.messages import Message
from adapters.whatsapp.cloud.statuses import Status, Statuses
from adapters.whatsapp.settings import CloudSettings
from bindings.records import Value
from gateway.contracts.errors import Unavailable

log = structlog.get_logger()

PATH = "/webhooks/whatsapp"
MAX_BODY = 4 * 2**20
"""Limit (whatsapp, bytes): A webhook's body.
Meta sends up to 3 MB."""
V = TypeVar("V", bound=Value)


class Webhook:
    def __init__(self, settings: CloudSettings, intake: Intake, statuses: Statuses) -> None:
        self._settings, self._intake, self._statuses = settings, intake, statuses

    def routes(self) -> list[web.RouteDef]:
        return [web.get(PATH, self._verify), web.post(PATH, self._receive)]

    async def _verify(self, request: web.Request) -> web.Response:
        query, token = request.query, self._settings.verify_token.get_secret_value()
        if query.get("hub.mode") != "subscribe" or not _same(query.get("hub.verify_token", ""), token):
            raise web.HTTPForbidden(text="The verify token is wrong. Give Meta the one in whatsapp.cloud.verify_token.")
        return web.Response(text=query.get("hub.challenge", ""))

    async def _receive(self, request: web.Request) -> web.Response:
        body = await request.clone(client_max_size=MAX_BODY).read()
        if not _same(request.headers.get("X-Hub-Signature-256", ""), _signature(self._settings.app_secret, body)):
            raise web.HTTPUnauthorized(text="The signature is wrong. Check whatsapp.cloud.app_secret.")
        try:
            values = list(self._values(json.loads(body)))
        except (ValueError, RecursionError):
            raise web.HTTPBadRequest(text="This is not JSON.") from None
        try:
            for message in sorted(_each(Message, values, "messages"), key=lambda message: message.timestamp):
                await self._intake.take(message)
            for status in _each(Status, values, "statuses"):
                await self._statuses.take(status)
        except Unavailable as error:
            log.warning("batch left for Meta to send again", channel="whatsapp", cause=str(error))
            raise web.HTTPServiceUnavailable(text="It could not be stored. Send it again.") from error
        return web.Response()

    def _values(self, payload: object) -> Iterator[Json]:
        """One app's webhook gets the updates of all its numbers."""
        for change in _within(_within([payload], "entry"), "changes"):
            match change:
                case {"value": {"metadata": {"phone_number_id": self._settings.phone_number_id}} as value}:
                    yield dict(value)


def _within(parents: Iterable[object], key: str) -> Iterator[object]:
    for parent in parents:
        if isinstance(parent, dict) and isinstance(children := parent.get(key), list):
            yield from children


def _each(model: type[V], values: Iterable[Json], key: str) -> Iterator[V]:
    for item in _within(values, key):
        try:
            yield model.model_validate(item)
        except ValueError:
            log.warning("skipped an unreadable update", channel="whatsapp", among=key)


def _signature(secret: SecretStr, body: bytes) -> str:
    return f"sha256={hmac.new(secret.get_secret_value().encode(), body, 'sha256').hexdigest()}"


def _same(given: str, wanted: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), wanted.encode())
