"""The files that go with an answer because it links to them."""

import asyncio
import re
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

import structlog

from bindings.sessions import Session
from gateway.contracts.cards import Card, File
from gateway.contracts.errors import PatchbayError
from gateway.projects.names import as_argument
from gateway.projects.orchestrator import NAME, TURN_TIME
from gateway.projects.transfer.file_kinds import is_document, is_image, is_secret
from gateway.projects.transfer.sharing import NOT_FOUND, Found, Sharing
from gateway.sessions.agents import Agents
from gateway.sessions.history import History, PastTurn
from gateway.state.faults import contained
from gateway.toolkit.components import Component
from gateway.toolkit.file_links import FileLink, as_words, file_links
from gateway.toolkit.markdown import code, paragraphs
from gateway.toolkit.wording import first_few

log = structlog.get_logger()

MAX_LINKS, MAX_NOTES, TURNS_REMEMBERED = 40, 5, 20
"""Limit (reviewing): Links to files that are looked up in one answer."""
_DEPENDENCY = re.compile(r"(?:^|/)(?:node_modules|site-packages|vendor)/")
_WHOLE_ANSWER = "answer.md"


@dataclass(frozen=True)
class Enclosures:
    files: tuple[File, ...] = ()
    note: str = ""
    """On those that are withheld."""

    def added_to(self, card: Card) -> Card:
        return card.but(text=paragraphs(card.text, self.note), files=(*card.files, *self.files))


class LinkedFiles(Component):
    _agents: Agents
    _history: History
    _sharing: Sharing

    async def gather(self, session: Session, past: PastTurn) -> tuple[PastTurn, Enclosures]:
        """The turn with its links as words, and what goes with it. It never fails, and takes `TURN_TIME` at most."""
        if "]" not in past.answer or not (links := await asyncio.to_thread(file_links, past.answer)):
            return past, Enclosures()
        found: dict[FileLink, Found] = {}
        try:
            with contained("a linked file"):
                async with asyncio.timeout(TURN_TIME):
                    wanted = await self._read(session, past, links, found) if self._can_reach(session) else []
            enclosures = enclosed(wanted)
        except (PatchbayError, TimeoutError) as error:
            log.warning("passed over linked files", turn=past.id, cause=str(error))
            note = f"⚠️ The linked files could not be read. Get one with {file_command(session, 'PATH')}."
            wanted, enclosures = [], Enclosures(note=note)
        real = {link for link, each in found.items() if each.obstacle != NOT_FOUND}
        paths = {link: _shown(session, link, found.get(link)) for link in links if link in real or not link.is_doubtful}
        sent = tuple(each.path for each in wanted if each.file)
        return past.but(answer=as_words(past.answer, paths), files=sent), enclosures

    def _can_reach(self, session: Session) -> bool:
        return session.kind != "drafter" and self._agents.can_reach_files_of(session)

    async def _read(
        self, session: Session, past: PastTurn, links: Sequence[FileLink], found: dict[FileLink, Found]
    ) -> list[Found]:
        """Also fills `found`, which is of use even if the reading then fails."""
        links = sorted(links, key=lambda link: not any(map(_is_for_people, link.spellings)))[:MAX_LINKS]
        turns = [*await self._history.turns(session.key, last=TURNS_REMEMBERED), past]
        paths = list(dict.fromkeys(path for link in links for path in link.spellings))
        began = min(turn.started_at or turn.ended_at for turn in turns)
        there = await self._sharing.look(session, paths, since=time.time() - began)
        wanted: dict[str, Found] = {}
        for link in filter(lambda link: link.spellings, links):
            matches = [each for path in link.spellings for each in there if each.asked == path]
            missing = Found(link.spellings[0], link.spellings[0], NOT_FOUND)
            found[link] = each = min(matches, key=lambda each: each.age, default=missing)
            if link.is_doubtful and not matches:
                continue
            # A link to a line cites the file, so it is sent only by the turn that made it.
            if is_image(each.path) or (matches and _is_made(session, each, [past] if link.lines else turns)):
                wanted[each.path] = each
            elif (is_document(each.path) or is_secret(each.path)) and not link.lines:
                there_before = f"is not the agent's work: get it with {file_command(session, each.path)}"
                wanted.setdefault(each.path, replace(each, obstacle=each.obstacle or there_before))
        return await self._sharing.read(session, list(wanted.values()))


def file_command(session: Session, path: str) -> str:
    builder = [as_argument(session.name)] if session.name not in ("", NAME) else []
    return code(" ".join(["!file", *builder, path]), 400)


def enclosed(wanted: Sequence[Found]) -> Enclosures:
    return Enclosures(_named_apart(wanted), _note(wanted))


def _named_apart(found: Sequence[Found]) -> tuple[File, ...]:
    """The files that were read. Those that share a name, also with a long answer's own file, go by their paths."""
    names = [_WHOLE_ANSWER, *(each.file.name for each in found if each.file)]
    return tuple(
        each.file.but(name=each.path.replace("/", "-") if "/" in each.path else f"file-{each.path}")
        if names.count(each.file.name) > 1
        else each.file
        for each in found
        if each.file
    )


def _is_for_people(path: str) -> bool:
    return is_image(path) or is_document(path)


def _is_made(session: Session, found: Found, turns: Sequence[PastTurn]) -> bool:
    """A file that was there before is only edited, unless it is a document that this turn wrote again."""
    if found.standing == "old":
        return is_document(found.path) and _wrote(session, found, turns[-1])
    return not _DEPENDENCY.search(found.path) and any(_wrote(session, found, turn) for turn in turns)


def _wrote(session: Session, found: Found, turn: PastTurn) -> bool:
    if found.standing != "unseen" and not turn.caveat and not found.path.startswith("/"):
        return any(f"/{session.folder}/{found.path}".endswith(f"/{change.path}") for change in turn.changes)
    written_at = time.time() - found.age  # in whole seconds, and late by as long as the script took
    return bool(turn.steps) and turn.started_at - 1 <= written_at <= turn.ended_at + TURN_TIME


def _shown(session: Session, link: FileLink, found: Found | None) -> str:
    path = found.path if found and not found.path.startswith("/") else next(iter(link.spellings), link.written)
    return path.removeprefix(f"{session.folder}/").removeprefix("./")


def _note(wanted: Sequence[Found]) -> str:
    withheld = [each.refusal for each in wanted if not each.file]
    more = [f"Nor are {len(withheld) - MAX_NOTES} more."] if withheld[MAX_NOTES:] else []
    if any(each.is_misplaced and is_image(each.path) for each in wanted):  # where screenshot tools put them
        more.append("Have the agent save its pictures in the session's folder, outside dot folders.")
    masked = [code(each.path) for each in wanted if each.is_masked]
    return paragraphs(
        " ".join(["⚠️ Not sent:", *withheld[:MAX_NOTES], *more]) if withheld else "",
        f"Secrets are masked in {first_few(masked, MAX_NOTES)}." if masked else "",
    )
