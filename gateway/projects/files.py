"""Reading and writing files in the workspace. No path, and no link on its way, may lead out of it."""

import base64
import codecs
from dataclasses import dataclass

from gateway.contracts.errors import Refused
from gateway.projects.orchestrator import Orchestrator
from gateway.toolkit.markdown import code

MAX_MEGABYTES = 8
"""Limit (projects, MB): The project list, a spec or a plan."""
ANY_VERSION = "any"


@dataclass(frozen=True)
class Stored:
    text: str
    version: str
    exists: bool
    age: int
    """Seconds since it was saved."""


class Files:
    def __init__(self, orchestrator: Orchestrator) -> None:
        self._orchestrator = orchestrator

    async def read(self, *paths: str) -> list[Stored]:
        limit, found = MAX_MEGABYTES * 2**20, []
        rows = await self._orchestrator.rows("read", str(limit), *paths)
        for path, (version, size, age, content) in zip(paths, rows, strict=True):
            if int(size) > limit:
                raise Refused(f"{code(path)} is over the {MAX_MEGABYTES} MB limit. Move a part of it elsewhere.")
            try:
                # A save can pause inside a character. That is a file cut short, not one in another encoding.
                decoder = codecs.getincrementaldecoder("utf-8")()
                text = decoder.decode(base64.b64decode(content))
                text += "\ufffd" if decoder.getstate()[0] else ""
                found.append(Stored(text, version, int(size) >= 0, int(age)))
            except UnicodeDecodeError:
                raise Refused(f"{code(path)} is not UTF-8 text. Save it as UTF-8.") from None
        return found

    async def write(self, path: str, text: str, version: str = ANY_VERSION) -> bool:
        """False if the file is no longer at that version or is being written, and so was left alone."""
        return not await self._orchestrator.run("write", path, version, input=text.encode(), lane=f"file {path}")
