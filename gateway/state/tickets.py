"""What a pairing code or a sign-in link stands for. The secret itself is never stored.

A message holds only the ticket's mark. A secret takes its place as the message leaves, and only its hash is kept.
"""

import hashlib
import re
import secrets
import time
from typing import Literal

from bindings.ids import Conversation
from bindings.records import Guarded
from bindings.store import Store, Transaction

Kind = Literal["pair", "link"]
MAX_TICKETS = 1000
SPENT = "(used or expired)"
_ALPHABET = "ABCDEFGHJKMNPQRSTVWXYZ23456789"
"""Without the letters and digits that look alike."""
_MARK = re.compile(r"ticket([0-9a-f]{34})")
"""As long as the longest secret, so that a message which was split to fit still does."""


class Ticket(Guarded):
    id: str
    kind: Kind
    person: str
    until: float
    by: str = ""
    """The id of the owner who invited them."""
    via: tuple[str, ...] = ()
    """The tokens, sign-ins and chat accounts that led to it. It ends with any of them."""
    shown_in: Conversation | None = None

    @property
    def mark(self) -> str:
        return f"ticket{self.id}"


def new_ticket(kind: Kind, person: str, life: int) -> Ticket:
    return Ticket(id=secrets.token_hex(17), kind=kind, person=person, until=time.time() + life)


class Tickets:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._revealed: dict[str, str] = {}
        """So that a message shows the same secret each time that this gateway sends it."""

    async def all(self) -> list[Ticket]:
        return [
            each for each in await self._store.get_members(Ticket, "tickets", "ticket:") if each.until >= time.time()
        ]

    def add(self, tx: Transaction, ticket: Ticket) -> None:
        tx.put(f"ticket:{ticket.id}", ticket, _life(ticket))
        tx.rank("tickets", ticket.id, ticket.until, highest=MAX_TICKETS)

    def void(self, tx: Transaction, ticket: Ticket) -> None:
        tx.do("DEL", f"ticket:{ticket.id}")

    def secret_for(self, tx: Transaction, ticket: Ticket) -> str:
        """A link's has no token's shape, or it would be masked on its way to the person."""
        halves = ("".join(secrets.choice(_ALPHABET) for _ in range(4)) for _ in range(2))
        secret = "-".join(halves) if ticket.kind == "pair" else secrets.token_hex(20)
        tx.put(_key(ticket.kind, secret), ticket.id, _life(ticket))
        return secret

    async def spend(self, tx: Transaction, kind: Kind, typed: str) -> Ticket | None:
        id = await self._store.redis.get(_key(kind, typed))
        if ticket := await self._store.get(Ticket, f"ticket:{id}") if id else None:
            tx.expect("EXISTS", f"ticket:{ticket.id}", equals=1)
            self.void(tx, ticket)
        return ticket

    async def reveal(self, text: str, conversation: Conversation) -> str:
        """Only where it was asked for, so a mark that is repeated elsewhere gives nothing."""
        for id in set(_MARK.findall(text)):
            ticket = await self._store.get(Ticket, f"ticket:{id}")
            secret = await self._secret_to_show(ticket) if ticket and ticket.shown_in == conversation else SPENT
            text = text.replace(f"ticket{id}", secret)
        return text

    async def _secret_to_show(self, ticket: Ticket) -> str:
        if ticket.id not in self._revealed:
            secret = self.secret_for(tx := Transaction(), ticket)
            await self._store.commit(tx)
            self._revealed = dict([*self._revealed.items(), (ticket.id, secret)][-MAX_TICKETS:])
        return self._revealed[ticket.id]


def _life(ticket: Ticket) -> int:
    return max(1, round(ticket.until - time.time()))


def _key(kind: Kind, typed: str) -> str:
    return f"{kind}:" + hashlib.sha256(re.sub("[^A-Z0-9]", "", typed.upper()).encode()).hexdigest()
