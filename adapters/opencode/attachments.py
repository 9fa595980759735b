"""Which files can go into a prompt. One of a type that the provider rejects would break every later turn too."""

import base64

from adapters.opencode.client import Json
from gateway.contracts.cards import File
from gateway.contracts.errors import Refused
from gateway.toolkit.markdown import code

_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp", "application/pdf", "text/plain")


def accept(file: File) -> File:
    if file.mime not in _TYPES:
        raise Refused(f"OpenCode cannot show {code(file.name)} to a model.")
    return file


def as_part(file: File) -> Json:
    url = f"data:{file.mime};base64,{base64.b64encode(file.content).decode()}"
    return {"type": "file", "mime": file.mime, "filename": file.name, "url": url}
