"""`/mcp`: the Model Context Protocol over Streamable HTTP, with no sessions and no stream."""

from importlib.metadata import version

import structlog
from aiohttp import web

from gateway.assistant.tools import CommandTools, NoSuchTool, tool_name
from gateway.contracts.commands import Command
from gateway.contracts.errors import PatchbayError, Refused, Unavailable
from gateway.contracts.settings import Settings
from gateway.sessions.access import Access
from gateway.state.faults import storage_errors
from gateway.state.tokens import Grant
from gateway.toolkit.components import Component
from gateway.toolkit.masking import Masker
from gateway.web.auth import Auth
from gateway.web.limits import TooLarge, with_body
from gateway.web.mcp_revisions import (
    INVALID_PARAMS,
    INVALID_REQUEST,
    META,
    NO_SUCH_METHOD,
    PARSE_ERROR,
    REVISIONS,
    STATELESS,
    WITH_HANDSHAKE,
    Json,
    ProtocolError,
    is_id,
    is_request,
    revision_of,
)
from gateway.web.same_origin import is_from_our_page

log = structlog.get_logger()

_CAPABILITIES: Json = {"tools": {}}
_NOT_CACHED = {"ttlMs": 0, "cacheScope": "private"}
"""The tools depend on the token's person, whose role can change at any time."""


class Mcp(Component):
    _settings: Settings
    _mask: Masker
    _access: Access
    _tools: CommandTools
    _auth: Auth

    def routes(self) -> list[web.RouteDef]:
        return [web.post("/mcp", self._post)]

    async def _post(self, request: web.Request) -> web.Response:
        if "Origin" in request.headers and not is_from_our_page(request, self._settings.http):
            advice = "A web page of another site cannot use these tools. Use an MCP client that sends no Origin."
            return _failure(None, ProtocolError(INVALID_REQUEST, advice, 403))
        try:
            with storage_errors():
                grant = await self._auth.grant(request)
                if grant and (grant.session or grant.person in self._access.people):
                    return await self._respond(grant, request)
        except Unavailable as error:
            return web.json_response({"error": self._mask(str(error))}, status=503)
        advice = "The token is missing or wrong. Make one with `patchbay token create PERSON`."
        return web.json_response({"error": advice}, status=401, headers={"WWW-Authenticate": "Bearer"})

    async def _respond(self, grant: Grant, request: web.Request) -> web.Response:
        message: Json = {}
        try:
            message = await _read(request)
            revision = revision_of(message, list(request.headers.items()))
            if not is_request(message):
                return web.Response(status=202)
            answer = self._answer_stateless if revision in STATELESS else self._answer_with_handshake
            return web.json_response({"jsonrpc": "2.0", "id": message["id"], "result": await answer(grant, message)})
        except ProtocolError as error:
            return _failure(message.get("id"), error)

    async def _answer_stateless(self, grant: Grant, message: Json) -> Json:
        match message["method"]:
            case "server/discover":
                result = {"supportedVersions": REVISIONS, "capabilities": _CAPABILITIES, **_NOT_CACHED}
            case "tools/list":
                result = await self._list(grant) | _NOT_CACHED
            case "tools/call":
                result = await self._result_of_call(grant, message)
            case _:
                raise ProtocolError(NO_SUCH_METHOD, "Method not found", 404)
        return result | {"resultType": "complete", "_meta": {f"{META}serverInfo": _server()}}

    async def _answer_with_handshake(self, grant: Grant, message: Json) -> Json:
        """Its errors come with status 200, since a 404 tells these clients that their session has ended."""
        match message:
            case {"method": "initialize", "params": {"protocolVersion": wanted}}:
                agreed = wanted if wanted in WITH_HANDSHAKE else WITH_HANDSHAKE[0]
                return {"protocolVersion": agreed, "capabilities": _CAPABILITIES, "serverInfo": _server()}
            case {"method": "initialize"}:
                raise ProtocolError(INVALID_PARAMS, "Send protocolVersion.", 200)
            case {"method": "ping"}:
                return {}
            case {"method": "tools/list"}:
                return await self._list(grant)
            case {"method": "tools/call"}:
                return await self._result_of_call(grant, message)
        raise ProtocolError(NO_SUCH_METHOD, "Method not found", 200)

    async def _list(self, grant: Grant) -> Json:
        return {"tools": [_describe(command) for command in await self._tools.offered(grant)]}

    async def _result_of_call(self, grant: Grant, message: Json) -> Json:
        match message:
            case {"params": {"name": str(name), **rest}}:
                text, failed = await self._call(grant, name, rest.get("arguments") or {})
                return {"content": [{"type": "text", "text": text}], "isError": failed}
        raise ProtocolError(INVALID_PARAMS, "Send the tool's name.", 200)

    async def _call(self, grant: Grant, name: str, given: object) -> tuple[str, bool]:
        arguments = given.get("arguments") if isinstance(given, dict) else None
        if not isinstance(given, dict) or set(given) - {"arguments"} or not isinstance(arguments, str | int | None):
            return 'Put everything in one string called "arguments", as the tool\'s description shows.', True
        log.info("tool", tool=name[:60], person=grant.person, session=grant.session)
        try:
            with storage_errors():
                return await self._tools.call(grant, name, str(arguments or "")), False
        except NoSuchTool as error:
            raise ProtocolError(INVALID_PARAMS, self._mask(str(error)), 200) from None
        except PatchbayError as error:
            return self._mask(str(error)), True
        except Exception:
            log.exception("tool failed", tool=name[:60])
            return "Something went wrong in Patchbay. An owner can find it in its log.", True


async def _read(request: web.Request) -> Json:
    try:
        message = await (await with_body(request, 1)).json()
    except Refused as error:
        raise ProtocolError(PARSE_ERROR, str(error), 413 if isinstance(error, TooLarge) else 400) from None
    except (ValueError, LookupError):
        raise ProtocolError(PARSE_ERROR, "The body is not JSON.") from None
    match message:
        case {"jsonrpc": "2.0", "method": str()} if is_id(message.get("id", "")):
            return dict(message)
        case {"jsonrpc": "2.0"} if "method" not in message and message.keys() & {"result", "error"}:
            return dict(message)
    raise ProtocolError(INVALID_REQUEST, "Send one JSON-RPC 2.0 message.")


def _describe(command: Command) -> Json:
    usage = f"As typed after `!{command.name}` in chat: {command.usage}. Parts in brackets are optional."
    properties = {"arguments": {"type": "string", "description": usage}} if command.usage else {}
    # A call that only raises a confirmation still counts as what that would do.
    title, reads = command.name.capitalize(), command.only_reads
    return {
        "name": tool_name(command),
        "title": title,
        "description": f"{command.summary}.",
        "inputSchema": {"type": "object", "properties": properties},
        "annotations": {"title": title, "readOnlyHint": reads, "destructiveHint": not reads, "idempotentHint": reads},
    }


def _server() -> Json:
    return {"name": "patchbay", "version": version("patchbay")}


def _failure(id: object, failure: ProtocolError) -> web.Response:
    return web.json_response({"jsonrpc": "2.0", "id": id, "error": failure.error}, status=failure.status)
