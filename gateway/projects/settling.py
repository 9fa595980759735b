"""Reading the list and its archive only once whoever is saving them has finished."""

import asyncio
import time
from dataclasses import dataclass

from bindings.ids import derive_id
from bindings.projects import ARCHIVE_PATH, LIST_PATH, cut_short, seconds_to_rest
from gateway.contracts.errors import Refused
from gateway.projects.files import Files, Stored
from gateway.toolkit.markdown import code

PATIENCE = 10
LOOK_EVERY = 1


@dataclass(frozen=True)
class ListTexts:
    list: Stored
    archive: Stored
    flaw: str
    """Markdown: why one of them looks cut short, if it does."""

    @property
    def version(self) -> str:
        return derive_id(self.list.text, self.archive.text)


class Unfinished(Refused):
    def __init__(self, cause: str, advice: str) -> None:
        super().__init__(f"{cause}, so it was left alone. {advice}")
        self.cause, self.advice = cause, advice


class CutShort(Unfinished):
    def __init__(self, texts: ListTexts, advice: str) -> None:
        super().__init__(texts.flaw, advice)
        self.version = texts.version


async def read_settled(files: Files, whole_list: str = "", whole_archive: str = "") -> ListTexts:
    """`whole_list` and `whole_archive` are the last versions that were finished, which need no wait."""
    began = unchanged_since = time.monotonic()
    versions = None
    while True:
        listed, archive = await files.read(LIST_PATH, ARCHIVE_PATH)
        now = time.monotonic()
        if versions != (versions := (listed.version, archive.version)):
            unchanged_since = now
        pairs = ((listed, whole_list), (archive, whole_archive))
        rests = [(file, await asyncio.to_thread(seconds_to_rest, file.text)) for file, old in pairs if file.text != old]
        # An age is in whole seconds, and by a clock that can be wrong, so having watched it counts too.
        watched = now - unchanged_since
        if all(max(file.age - 1, watched) >= (rest if file.exists else LOOK_EVERY) for file, rest in rests):
            flaw = await asyncio.to_thread(_flaw, listed, archive, whole_list, whole_archive)
            return ListTexts(listed, archive, flaw)
        if now - began > PATIENCE:
            raise Unfinished("The project list keeps changing", "Try again when it is saved.")
        await asyncio.sleep(LOOK_EVERY)


def _flaw(listed: Stored, archive: Stored, whole_list: str, whole_archive: str) -> str:
    for path, file, whole, beside in (
        (LIST_PATH, listed, whole_list, archive),
        (ARCHIVE_PATH, archive, whole_archive, listed),
    ):
        if why := cut_short(file.text, whole, beside.text):
            return f"{code(path)} {why if file.exists else 'is gone'}"
    return ""
