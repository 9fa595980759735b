"""JSON-RPC, as far as it is used here."""

from typing import Any

Json = dict[str, Any]
LOGIN_NEEDED, NOT_FOUND, QUOTA_EXCEEDED, NO_SUCH_METHOD = -32000, -32002, -32003, -32601


class Rejected(Exception):
    """The agent answered with an error."""

    def __init__(self, error: Json) -> None:
        super().__init__(error.get("message"))
        self.error = error


def notification(method: str, params: Json) -> Json:
    return {"jsonrpc": "2.0", "method": method, "params": params}


def request(id: str, method: str, params: Json) -> Json:
    return notification(method, params) | {"id": id}


def response(to: Json, result: Json) -> Json:
    return {"jsonrpc": "2.0", "id": to["id"], "result": result}


def not_offered(to: Json) -> Json:
    return {"jsonrpc": "2.0", "id": to["id"], "error": {"code": NO_SUCH_METHOD, "message": "Method not found"}}


def dig(value: object, *keys: str) -> Any:
    """What lies under those keys, or None. Nearly all that an agent sends is optional, and may be null."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def text_block(text: str) -> Json:
    return {"type": "text", "text": text}
