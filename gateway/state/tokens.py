"""Bearer tokens, and browsers' sign-ins with the links that lead to them. Only their hashes are stored."""

import hashlib
import secrets
import time
from typing import Literal

from bindings.records import Record, Text
from bindings.store import DAY, Store, Transaction
from gateway.contracts.commands import Call
from gateway.contracts.errors import Refused
from gateway.state.tickets import Kind, Ticket, Tickets, new_ticket

MAX_TOKENS = 200
"""Limit (access): Tokens for the API and MCP."""
KEEP_ASSISTANTS = 30 * DAY
MAX_BROWSERS = 10
"""Limit (dashboard): Browsers that one person is signed in to. One more signs the oldest out."""
KEEP_BROWSERS, KEEP_LINKS = 30 * DAY, 10 * 60
"""Limit (dashboard, seconds): How long a sign-in lasts, on every replica.
Limit (dashboard, seconds): How long a link to sign in lasts."""
LOCAL = "local:"
"""Before a gateway's name, the id of the token in its state folder."""
MAX_VIA = 20
Scope = Literal["mcp", "api", "browser"]


class Grant(Record):
    """What a token stands for."""

    id: str
    scope: Scope
    """`mcp` is good only at `/mcp`, so it is safe to give to an agent. The others can answer requests."""
    person: str = ""
    session: str = ""
    """For an assistant's: it acts with the rights of whoever's prompt that session is working on."""
    label: Text = ""
    at: float = 0
    via: tuple[str, ...] = ()
    """For a sign-in: the tokens, sign-ins and chat accounts that led to it. It ends with any of them."""


def account_source(channel: str, sender: str) -> str:
    return f"{channel}:{sender}"


def new_token() -> str:
    return f"pbt_{secrets.token_urlsafe(32)}"


class Tokens:
    def __init__(self, store: Store, gateway: str = "") -> None:
        self._store, self._tickets, self.local_id = store, Tickets(store), LOCAL + gateway

    async def grant(self, token: str) -> Grant | None:
        return await self._store.get(Grant, f"token:{_hash(token)}")

    async def all(self) -> list[Grant]:
        """People's, the oldest first."""
        hashes = await self._store.redis.hvals("tokens")
        return sorted(
            await self._store.get_many(Grant, (f"token:{each}" for each in hashes)), key=lambda grant: grant.at
        )

    async def create(self, person: str, scope: Scope, label: str = "") -> tuple[str, Grant]:
        if sum(grant.scope != "browser" for grant in await self.all()) >= MAX_TOKENS:
            raise Refused(f"The limit is {MAX_TOKENS} tokens. Remove one with `patchbay token revoke ID`.")
        token, tx = new_token(), Transaction()
        grant = Grant(id=_hash(token)[:8], scope=scope, person=person, label=label, at=time.time())
        tx.do("SET", f"token:{_hash(token)}", grant.to_json())
        tx.do("HSET", "tokens", grant.id, _hash(token))
        await self._store.commit(tx)
        return token, grant

    async def revoke(self, id: str) -> bool:
        """With all the sign-ins, links and codes that were got through it."""
        tx, grants = Transaction(), await self.all()
        for grant in grants:
            if id in (grant.id, *grant.via):
                await self.end(tx, grant)
        for ticket in await self._tickets.all():
            if id in ticket.via:
                self._tickets.void(tx, ticket)
        await self._store.commit(tx)
        return any(grant.id == id for grant in grants)

    async def end(self, tx: Transaction, grant: Grant) -> None:
        tx.do("DEL", f"token:{await self._store.redis.hget('tokens', grant.id)}")
        tx.do("HDEL", "tokens", grant.id)

    async def ticket_for(self, call: Call, kind: Kind, person: str, life: int) -> Ticket:
        """One that is shown in the reply, and ends with the token or account that asked for it."""
        via: tuple[str, ...] = (account_source(call.conversation.channel, call.message.sender),)
        if (id := call.message.credential).startswith(LOCAL):
            via = (id,)
        elif id:
            if not (grant := next((each for each in await self.all() if each.id == id), None)):
                raise Refused("The token or sign-in that this came with has ended. Get a new one.")
            via = (*grant.via[:MAX_VIA], id)
        return new_ticket(kind, person, life).but(via=via, shown_in=call.conversation)

    async def create_link(self, person: str) -> str:
        """The code of a one-time link, for a terminal to print."""
        ticket, tx = new_ticket("link", person, KEEP_LINKS), Transaction()
        self._tickets.add(tx, ticket)
        code = self._tickets.secret_for(tx, ticket)
        await self._store.commit(tx)
        return code

    async def browsers(self, person: str) -> list[Grant]:
        return [grant for grant in await self.all() if grant.scope == "browser" and grant.person == person]

    async def add_browser(self, tx: Transaction, link: Ticket, token: str) -> None:
        oldest = {grant.id for grant in (await self.browsers(link.person))[: 1 - MAX_BROWSERS]}
        for id, hashed in (await self._store.redis.hgetall("tokens")).items():
            if id in oldest:
                tx.do("DEL", f"token:{hashed}")
            with tx.when("EXISTS", f"token:{hashed}", equals=0):  # those that have expired, too
                tx.do("HDEL", "tokens", id)
        grant = Grant(id=_hash(token)[:8], scope="browser", person=link.person, at=time.time(), via=link.via)
        tx.put(f"token:{_hash(token)}", grant, KEEP_BROWSERS)
        tx.do("HSET", "tokens", grant.id, _hash(token))

    async def create_for_assistant(self, session: str, folder: str) -> str:
        """It replaces the one that the folder had."""
        token, tx = new_token(), Transaction()
        tx.do("DEL", f"token:{await self._store.redis.get(f'token-in:{folder}')}")
        tx.put(f"token:{_hash(token)}", Grant(id=_hash(token)[:8], scope="mcp", session=session), KEEP_ASSISTANTS)
        tx.put(f"token-in:{folder}", _hash(token), KEEP_ASSISTANTS)
        await self._store.commit(tx)
        return token


def _hash(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()
