"""Answering in JSON, refusals included."""

from aiohttp import web
from aiohttp.typedefs import Handler
from pydantic import ValidationError
from pydantic_core import to_json

from gateway.contracts.api import Problem
from gateway.contracts.errors import PatchbayError, Refused, Unavailable
from gateway.sessions.attachments import MEGABYTE
from gateway.state.faults import storage_errors
from gateway.toolkit.masking import Masker
from gateway.web.limits import TooLarge

_HEADERS = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}


class Forbidden(Refused):
    """A browser's request did not come from our own page."""


def json_reply(status: int, value: object) -> web.Response:
    if value is None:
        return web.Response(status=status)
    return web.json_response(body=to_json(value, bytes_mode="base64"), status=status, headers=_HEADERS)


def refusal(status: int, text: str) -> web.Response:
    return json_reply(status, Problem(error=text))


def refusing(mask: Masker, handle: Handler) -> Handler:
    """The handler, with what it raises turned into a refusal."""

    async def answer(request: web.Request) -> web.StreamResponse:
        try:
            with storage_errors():
                return await handle(request)
        except ValidationError as error:
            problem = error.errors()[0]
            return refusal(400, f"{'.'.join(map(str, problem['loc'])) or 'The body'}: {problem['msg']}.")
        except web.HTTPRequestEntityTooLarge:
            return refusal(413, f"The limit is {request.client_max_size // MEGABYTE} MB a request. Send less.")
        except TooLarge as error:
            return refusal(413, str(error))
        except PatchbayError as error:
            status = 503 if isinstance(error, Unavailable) else 403 if isinstance(error, Forbidden) else 400
            return refusal(status, mask(str(error)))

    return answer
