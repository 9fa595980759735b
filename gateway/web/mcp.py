"""`/mcp`: the Model Context Protocol over Streamable HTTP, with no sessions and no stream."""

from importlib.metadata import version
from typing import Any

import structlog
from aiohttp import web

from gateway.assistant.tools import CommandTools, tool_name
from gateway.contracts.commands import Command
from gateway.contracts.errors import PatchbayError, Refused, Unavailable
from gateway.sessions.access import Access
from gateway.state.faults import storage_errors
from gateway.state.tokens import Grant
from gateway.toolkit.components import Component
from gateway.toolkit.masking import Masker
from gateway.web.auth import Auth
from gateway.web.limits import TooLarge, with_body

log = structlog.get_logger()

VERSIONS = ("2025-11-25", "2025-06-18", "2025-03-26")
PARSE_ERROR, INVALID_REQUEST, NO_SUCH_METHOD, INVALID_PARAMS = -32700, -32600, -32601, -32602
Json = dict[str, Any]


class Mcp(Component):
    _mask: Masker
    _access: Access
    _tools: CommandTools
    _auth: Auth

    def routes(self) -> list[web.RouteDef]:
        return [web.post("/mcp", self._post)]

    async def _post(self, request: web.Request) -> web.Response:
        try:
            with storage_errors():
                grant = await self._auth.grant(request)
        except Unavailable as error:
            return web.json_response({"error": self._mask(str(error))}, status=503)
        if not grant or not (grant.session or grant.person in self._access.people):
            advice = "The token is missing or wrong. Make one with `patchbay token create PERSON`."
            return web.json_response({"error": advice}, status=401, headers={"WWW-Authenticate": "Bearer"})
        try:
            message = await (await with_body(request, 1)).json()
        except Refused as error:
            return _reply(None, _error(PARSE_ERROR, str(error)), status=413 if isinstance(error, TooLarge) else 400)
        except (ValueError, LookupError):
            return _reply(None, _error(PARSE_ERROR, "The body is not JSON."), status=400)
        if not isinstance(message, dict) or message.get("jsonrpc") != "2.0":
            return _reply(None, _error(INVALID_REQUEST, "Send one JSON-RPC 2.0 message."), status=400)
        if "id" not in message or "method" not in message:
            return web.Response(status=202)
        return _reply(message["id"], await self._answer(grant, message))

    async def _answer(self, grant: Grant, message: Json) -> Json:
        match message:
            case {"method": "initialize", "params": {"protocolVersion": wanted}}:
                server = {"name": "patchbay", "version": version("patchbay")}
                agreed = wanted if wanted in VERSIONS else VERSIONS[0]
                return {"result": {"protocolVersion": agreed, "capabilities": {"tools": {}}, "serverInfo": server}}
            case {"method": "ping"}:
                return {"result": {}}
            case {"method": "tools/list"}:
                return {"result": {"tools": [_describe(command) for command in await self._tools.offered(grant)]}}
            case {"method": "tools/call", "params": {"name": str(name), **rest}}:
                text, failed = await self._call(grant, name, rest.get("arguments") or {})
                return {"result": {"content": [{"type": "text", "text": text}], "isError": failed}}
            case {"method": "initialize" | "tools/call"}:
                return _error(INVALID_PARAMS, "A parameter is missing.")
        return _error(NO_SUCH_METHOD, "Method not found")

    async def _call(self, grant: Grant, name: str, given: object) -> tuple[str, bool]:
        arguments = given.get("arguments") if isinstance(given, dict) else None
        if not isinstance(given, dict) or set(given) - {"arguments"} or not isinstance(arguments, str | int | None):
            return 'Put everything in one string called "arguments", as the tool\'s description shows.', True
        log.info("tool", tool=name[:60], person=grant.person, session=grant.session)
        try:
            with storage_errors():
                return await self._tools.call(grant, name, str(arguments or "")), False
        except PatchbayError as error:
            return self._mask(str(error)), True
        except Exception:
            log.exception("tool failed", tool=name[:60])
            return "Something went wrong in Patchbay. An owner can find it in its log.", True


def _describe(command: Command) -> Json:
    usage = f"As typed after `!{command.name}` in chat: {command.usage}. Parts in brackets are optional."
    properties = {"arguments": {"type": "string", "description": usage}} if command.usage else {}
    return {
        "name": tool_name(command),
        "description": f"{command.summary}.",
        "inputSchema": {"type": "object", "properties": properties},
    }


def _error(code: int, text: str) -> Json:
    return {"error": {"code": code, "message": text}}


def _reply(id: object, body: Json, status: int = 200) -> web.Response:
    return web.json_response({"jsonrpc": "2.0", "id": id, **body}, status=status)
