"""HTTP mode's one route."""

from aiohttp import web
from pydantic import SecretStr
from slack_bolt.adapter.aiohttp import to_aiohttp_response, to_bolt_request
from slack_bolt.async_app import AsyncApp
from slack_sdk.signature import SignatureVerifier

from adapters.slack.manifest import WEBHOOK_PATH

MAX_DEPTH = 64
"""Far more than a message's blocks need. What the parser only just takes would overflow a later step."""


def webhook(app: AsyncApp, signing_secret: SecretStr) -> web.RouteDef:
    verifier = SignatureVerifier(signing_secret.get_secret_value())

    async def is_signed(request: web.Request) -> bool:
        try:
            return verifier.is_valid_request(await request.read(), request.headers)
        except OverflowError:  # a timestamp too large for a float
            return False

    async def receive(request: web.Request) -> web.Response:
        if not await is_signed(request):
            raise web.HTTPUnauthorized(text="The signature is wrong or old. Check signing_secret and the clock.")
        try:
            parsed = await to_bolt_request(request)
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise web.HTTPBadRequest(text="This is not a Slack payload.") from None
        if _is_too_deep(parsed.body):
            raise web.HTTPBadRequest(text=f"The limit is {MAX_DEPTH} levels of nesting.")
        return await to_aiohttp_response(await app.async_dispatch(parsed))

    return web.post(WEBHOOK_PATH, receive)


def _is_too_deep(body: object) -> bool:
    level = [body]
    for _ in range(MAX_DEPTH):
        lists = (each.values() if isinstance(each, dict) else each for each in level if isinstance(each, dict | list))
        level = [inner for each in lists for inner in each]
    return bool(level)
