"""`!diff`: all of a session's work, for reading on a phone and for `git apply`."""

import asyncio
from collections.abc import Sequence
from itertools import product

from bindings.sessions import Session
from gateway.commands.paths import SessionPaths
from gateway.commands.review import about, file_rows, first_file_rows
from gateway.contracts.agent import FileChange
from gateway.contracts.cards import Card, Row
from gateway.contracts.commands import Call, Command
from gateway.contracts.errors import Refused
from gateway.projects.changes.diffs import Diffs
from gateway.projects.changes.folding import generated, short_diff
from gateway.projects.changes.patches import as_files, diff_of, diff_of_a_path
from gateway.projects.transfer.file_kinds import is_image
from gateway.projects.transfer.linked_files import enclosed
from gateway.projects.transfer.sharing import Found, Sharing
from gateway.sessions.cards import changes_line
from gateway.toolkit.components import Component
from gateway.toolkit.markdown import code, paragraphs
from gateway.toolkit.masking import Masker
from gateway.toolkit.wording import dotted, first_few

MAX_PICTURES = 20


class DiffCommands(Component):
    _mask: Masker
    _paths: SessionPaths
    _diffs: Diffs
    _sharing: Sharing

    def commands(self) -> list[Command]:
        summary = "Show all work since the merge base"
        return [Command("diff", summary, self.diff, "[BUILDER] [PATH]", "viewer", slow=True, tool=True)]

    async def diff(self, call: Call) -> Card:
        session, spellings = await self._paths.named_in(call, f"diff BUILDER{' PATH' if call.text else ''}", "viewer")
        if any(each.startswith("/") or ".." in each.split("/") for each in spellings):
            raise Refused(f"Give a path inside the session's folder: {diff_of_a_path(session.name)}.")
        for path, by_name in product(spellings, (False, True)) if spellings else [("", False)]:
            if files := (changes := await self._diffs.changes(session.folder, path, by_name=by_name)).files:
                break
        else:
            # A screenshot is often ignored by git. Only who may use `!file` sees what is no part of the work.
            may_look = is_image(path) and call.person.is_at_least("member") and not call.by_agent
            found = await self._paths.choose(call, session, spellings) if may_look else None
            if found:
                text = f"Git sees no change in {code(path)}."
            elif path:  # it may be a slip, which must not read as "unchanged"
                text = f"No changed file is called {code(path)}. See them all with {diff_of(session.name)}."
            else:
                text = "Nothing differs from the merge base."
            return await self._with(Card(text=text, footer=changes.caveat), session, [found] if found else [])

        patches = await self._diffs.patches(session.folder, path, by_name=by_name)
        folded = generated(changes, patches.hunks)
        folded = {} if path and len(folded) == len(files) else folded  # they are what was asked for
        read = [file for file in files if file.path not in folded]
        pictures = [file.path for file in files if is_image(file.path)]
        shows_pictures = bool(path) and not call.by_agent and len(pictures) == len(files)
        only = files[0].path if len(files) == 1 else ""
        attached, notes = await asyncio.to_thread(as_files, patches, session.name, self._mask, only=only)
        if shows_pictures and not attached:
            notes = []
        elif pictures and not shows_pictures:
            notes.append(f"See an image with {diff_of(session.name, pictures[0].rpartition('/')[2])}.")
        card = Card(
            text=paragraphs(
                about(session, f"{changes_line(files)} since the merge base"),
                short_diff(read, patches, self._mask, titled=len(files) > 1),
            ),
            rows=(*first_file_rows(session, read), *_folded_rows(session, list(folded.values()))),
            files=attached,
            footer=" ".join([*notes, changes.caveat]).strip(),
        )
        return await self._with(card, session, await self._pictures(session, pictures) if shows_pictures else [])

    async def _pictures(self, session: Session, paths: Sequence[str]) -> list[Found]:
        there = {each.asked: each for each in await self._sharing.look(session, paths[:MAX_PICTURES])}
        return [there.get(path, Found(path, path, "is deleted")) for path in paths[:MAX_PICTURES]]

    async def _with(self, card: Card, session: Session, pictures: Sequence[Found]) -> Card:
        return enclosed(await self._sharing.read(session, pictures)).added_to(card) if pictures else card


def _folded_rows(session: Session, files: Sequence[FileChange]) -> tuple[Row, ...]:
    if len(files) < 2:
        return tuple(row.but(text=dotted(row.text, "generated")) for row in file_rows(session, files))
    names = first_few([code(file.path.rpartition("/")[2]) for file in files], 3)
    return (Row(text=dotted(changes_line(files), f"generated: {names}"), more=f"files {session.key}"),)
