"""One route of `/api/v1`, declared once for serving it and for its OpenAPI document."""

import re
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, get_type_hints

from aiohttp import web

from bindings.records import Value
from gateway.contracts.api import CONVERSATION_NAME
from gateway.contracts.errors import Refused
from gateway.contracts.people import Person

PREFIX = "/api/v1"
MEGABYTES = 1
"""Limit (api, MB): A request's body. That of a message may be twice `limits.attachment_mb`, plus one."""


@dataclass(frozen=True)
class Route:
    method: str
    path: str
    summary: str
    handle: Callable[[web.Request, Person], Awaitable[object]]
    """What it is annotated to return is what the route gives, unless that is a stream that it has written."""
    takes: type[Value] | None = None
    megabytes: int = MEGABYTES
    """The most that its body may have."""
    status: int = 200
    query: Mapping[str, str] = field(default_factory=dict)
    """Each parameter's description."""
    events: Any = None
    """For a stream: the type of its events."""

    @property
    def gives(self) -> Any:
        returned = self.events or get_type_hints(self.handle)["return"]
        return None if returned is type(None) else returned


def conversation_name(request: web.Request) -> str:
    name = request.match_info.get("conversation") or request.query.get("conversation", "")
    if not re.fullmatch(CONVERSATION_NAME, name):
        raise Refused("Name the conversation with up to 80 letters, digits, dots, dashes or underscores.")
    return name
