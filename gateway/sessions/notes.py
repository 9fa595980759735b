"""What an agent should know of things that happened between its turns. It is told with its next prompt."""

from collections.abc import Iterable, Sequence

from bindings.records import Guarded, Text
from bindings.store import Store, Transaction
from gateway.contracts.people import Person
from gateway.sessions.turn import Turn
from gateway.state.queues import KEEP_UNTOUCHED
from gateway.toolkit.components import Component
from gateway.toolkit.masking import Masker

MAX_NOTES = 30
LONGEST_NOTE = 3000
_START, _END = "[FROM PATCHBAY: what happened before this prompt]", "[/FROM PATCHBAY]"


class Note(Guarded):
    id: str
    text: Text
    person: str = ""
    """If set, it goes only with a prompt of theirs."""
    for_owner: bool = False

    def goes_with(self, turn: Turn) -> bool:
        """A command's text is its arguments, so a note waits for a plain prompt."""
        is_theirs = self.person in ("", turn.person) and (turn.by_owner or not self.for_owner)
        return is_theirs and turn.prompt.kind == "text"


class Notes(Component):
    _store: Store
    _mask: Masker

    def add(self, tx: Transaction, session: str, id: str, text: str, *, only_for: Person | None = None) -> None:
        """`session` is its key. The same note is not added twice while it waits."""
        text = self._mask(text)
        note = Note(id=id, text=text if len(text) <= LONGEST_NOTE else f"{text[:LONGEST_NOTE]}…")
        if only_for:
            note = note.but(person=only_for.id, for_owner=only_for.role == "owner")
        with tx.when("LPOS", _key(session), note.to_json(), equals=""):
            tx.append(_key(session), note, newest=MAX_NOTES, keep=KEEP_UNTOUCHED)

    async def waiting(self, session: str) -> list[Note]:
        return await self._store.get_list(Note, _key(session))

    def expect(self, tx: Transaction, session: str, notes: Sequence[Note]) -> None:
        """That none has come since these were read."""
        tx.expect("LINDEX", _key(session), -1, equals=notes[-1].stored if notes else "")

    def forget(self, tx: Transaction, turn: Turn, notes: Iterable[Note]) -> None:
        """Those that the turn has carried, once the agent is known to have its prompt."""
        for note in notes:
            if note.id in turn.notes:
                tx.do("LREM", _key(turn.session), 1, note.stored)


def with_notes(turn: Turn, notes: Iterable[Note]) -> str:
    """All that the agent is told."""
    carried = [note.text for note in notes if note.id in turn.notes]
    block = "\n".join([_START, "\n\n".join(carried), _END]) if carried else ""
    return "\n\n".join(filter(None, [turn.told.text, block]))


def _key(session: str) -> str:
    return f"notes:{session}"
