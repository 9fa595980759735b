"""Which revision of the Model Context Protocol a message speaks, and whether it keeps that revision's rules. No I/O."""

import base64
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

Json = dict[str, Any]
Headers = Sequence[tuple[str, str]]

STATELESS = ("2026-07-28",)
"""Each request names its revision, in its body and in a header."""
WITH_HANDSHAKE = ("2025-11-25", "2025-06-18", "2025-03-26")
"""`initialize` agrees on one. The oldest has no header for it."""
REVISIONS = (*STATELESS, *WITH_HANDSHAKE)

PARSE_ERROR, INVALID_REQUEST, NO_SUCH_METHOD, INVALID_PARAMS = -32700, -32600, -32601, -32602
HEADER_MISMATCH, UNSUPPORTED_REVISION = -32020, -32022
META = "io.modelcontextprotocol/"
_REVISION_HEADER = "MCP-Protocol-Version"


class ProtocolError(Exception):
    def __init__(self, code: int, text: str, status: int = 400, **data: object) -> None:
        self.status = status
        self.error: Json = {"code": code, "message": text} | ({"data": data} if data else {})


def is_id(value: object) -> bool:
    return type(value) in (str, int)


def is_request(message: Json) -> bool:
    """The other messages, notifications and responses, get no answer."""
    return "id" in message and "method" in message


def revision_of(message: Json, headers: Headers) -> str:
    named = _header(headers, _REVISION_HEADER)
    params = message.get("params")
    meta = params["_meta"] if isinstance(params, dict) and isinstance(params.get("_meta"), dict) else {}
    if f"{META}protocolVersion" in meta:
        _require_same(_REVISION_HEADER, named, meta[f"{META}protocolVersion"])
    revision = WITH_HANDSHAKE[-1] if named is None else named
    if revision not in REVISIONS:
        text = f"Patchbay does not speak that revision. Use one of {', '.join(REVISIONS)}."
        raise ProtocolError(UNSUPPORTED_REVISION, text, supported=REVISIONS, requested=revision)
    if revision in STATELESS and is_request(message):
        if f"{META}protocolVersion" not in meta or not isinstance(meta.get(f"{META}clientCapabilities"), dict):
            raise ProtocolError(INVALID_PARAMS, f"Put {META}protocolVersion and {META}clientCapabilities in _meta.")
        _require_same("Mcp-Method", _header(headers, "Mcp-Method"), message["method"])
        if message["method"] == "tools/call" and "name" in message["params"]:
            _require_same("Mcp-Name", _decoded(_header(headers, "Mcp-Name")), message["params"]["name"])
    return revision


def _header(headers: Headers, name: str) -> str | None:
    values = [value for each, value in headers if each.lower() == name.lower()]
    if len(values) > 1:
        raise ProtocolError(HEADER_MISMATCH, f"Send the {name} header only once.")
    return values[0] if values else None


def _require_same(name: str, in_header: str | None, in_body: object) -> None:
    """A proxy may go by the header, and we go by the body."""
    if in_header is None or in_header != in_body:
        raise ProtocolError(HEADER_MISMATCH, f"Send the {name} header, with the same value as in the body.")


def _decoded(value: str | None) -> str | None:
    if not (wrapped := re.fullmatch(r"=\?base64\?(.*)\?=", value or "")):
        return value
    with suppress(ValueError):
        return base64.b64decode(wrapped[1], validate=True).decode()
    return None
