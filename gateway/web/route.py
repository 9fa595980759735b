"""One route of `/api/v1`, declared once for serving it and for its OpenAPI document."""

import re
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from aiohttp import web

from bindings.records import Value
from gateway.contracts.api import CONVERSATION_NAME
from gateway.contracts.errors import Refused
from gateway.contracts.people import Person

PREFIX = "/api/v1"


@dataclass(frozen=True)
class Route:
    method: str
    path: str
    summary: str
    handle: Callable[[web.Request, Person], Awaitable[object]]
    """Returns a value of the type `gives`, or a stream that it has written."""
    gives: Any = None
    takes: type[Value] | None = None
    megabytes: int = 1
    """The most that its body may have."""
    status: int = 200
    query: Mapping[str, str] = field(default_factory=dict)
    """Each parameter's description."""
    is_stream: bool = False


def conversation_name(request: web.Request) -> str:
    name = request.match_info.get("conversation") or request.query.get("conversation", "")
    if not re.fullmatch(CONVERSATION_NAME, name):
        raise Refused("Name the conversation with up to 80 letters, digits, dots, dashes or underscores.")
    return name
