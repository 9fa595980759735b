"""Commands about Patchbay itself."""

import re
import time
from dataclasses import replace

from bindings.sessions import Session
from gateway.commands.session_names import SessionNames, no_session_called
from gateway.contracts.cards import Action, Card, Row, State
from gateway.contracts.commands import Call, Command
from gateway.contracts.errors import Refused
from gateway.contracts.settings import Settings
from gateway.people.pairing import introduce
from gateway.sessions.access import Access
from gateway.sessions.agents import Agents
from gateway.sessions.finder import SessionFinder, unstored_binding
from gateway.sessions.health import HealthReport
from gateway.sessions.history import History
from gateway.sessions.limit_cards import wait_line
from gateway.sessions.links import OwnAddress, sign_in_link
from gateway.sessions.queue import TurnQueue
from gateway.sessions.requests.cards import headline
from gateway.sessions.requests.store import RequestStore
from gateway.state.outbox import Outbox
from gateway.state.tickets import Tickets
from gateway.state.tokens import KEEP_LINKS, Tokens
from gateway.toolkit.commands import refuse_words, says_more
from gateway.toolkit.components import Component
from gateway.toolkit.markdown import code, plain
from gateway.toolkit.masking import Masker
from gateway.toolkit.wording import ago, count, dotted, duration

MAX_LISTED = 10
IDLE = "Idle"
_HEALTH: dict[str, State] = {"up": "done", "idle": "idle", "connecting": "working", "down": "failed"}
_RIGHTS = {
    "owner": "You can do everything.",
    "member": "You can prompt, stop and answer in your own sessions, and in those that an owner bound here.",
    "viewer": "You can read the sessions that an owner bound here.",
}


class GeneralCommands(Component):
    _settings: Settings
    _mask: Masker
    _agents: Agents
    _address: OwnAddress
    _tokens: Tokens
    _tickets: Tickets
    _outbox: Outbox
    _access: Access
    _queue: TurnQueue
    _history: History
    _requests: RequestStore
    _health: HealthReport
    _finder: SessionFinder
    _names: SessionNames

    def commands(self) -> list[Command]:
        return [
            Command("status", "Show what this session is doing", self.status, "[NAME]", "viewer", tool=True),
            Command("whoami", "Show who Patchbay takes you for", self.whoami, role="viewer"),
            Command("outbox", "Show messages that could not be sent", self.outbox, "[retry|clear]"),
            Command("outbox list", "What is set aside, with its buttons", self.set_aside, hidden=True),
            Command("status health", "How each channel and agent is doing", self.health, hidden=True),
            Command("dashboard", "Get a one-time link to the dashboard", self.dashboard, "[sign-out]", "viewer"),
        ]

    async def status(self, call: Call) -> Card:
        called = await self._names.called(call, call.text)
        if not called and says_more(call.text):
            raise no_session_called(call.text)
        found = (unstored_binding(call.conversation, called), called) if called else await self._finder.bound(call)
        if found and await self._access.shows(call, found[1]):
            binding, session = found
            text = f"**{plain(session.title) or 'New session'}**"
            text += "" if session.kind == "assistant" else f" in {code(session.folder)}"
            rows = await self._activity(session)
            agent = self._agents.label_of(session)
            footer = dotted(
                agent, plain(session.model), plain(session.mode), "" if called else f"level {binding.level}"
            )
        else:
            text, rows, footer = "You have no session here. Send a prompt in a new conversation to start one.", [], ""
            if not found:
                step = "Send a prompt to start one." if call.person.is_at_least("member") else "An owner can start one."
                text = f"There is no session here yet. {step}"
        told = {found[1].key} if found else set()
        for other in [] if called else await self._names.working_for(call):
            if other.key not in told:
                told.add(other.key)
                rows += [f"{code(other.name)}: {row}" for row in await self._activity(other)]
        if elsewhere := [] if called else await self._elsewhere(call, told):
            rows = [*(re.sub(f"^{IDLE}", "Nothing runs here", row) for row in rows), *elsewhere]
        if call.person.role == "owner":
            rows += await self._troubles()
        return Card(text=text, rows=tuple(Row(text=row) for row in rows), footer=footer)

    async def whoami(self, call: Call) -> Card:
        refuse_words("whoami", call.text)
        return Card(
            text=f"{introduce(call.person)} {_RIGHTS[call.person.role]}",
            footer=f"{call.conversation.channel} id {code(call.message.sender)}",
        )

    async def outbox(self, call: Call) -> Card:
        word, entries = call.text.lower(), await self._outbox.list_set_aside()
        if word in ("retry", "clear"):
            self._outbox.clear_set_aside(call.tx, entries, retry=word == "retry")
            cleared = count(len(entries), "message")
            return Card(text=f"Trying {cleared} again." if word == "retry" else f"Discarded {cleared}.")
        if word:
            raise Refused("Use `!outbox`, `!outbox retry` or `!outbox clear`.")
        if not entries:
            return Card(text="No messages are set aside.")
        rows = [
            Row(text=f"{code(entry.envelope.conversation.key)}, {ago(entry.at)}: {entry.reason}")
            for entry in entries[-MAX_LISTED:]
        ]
        return Card(
            text=f"{count(len(entries), 'message')} could not be sent.",
            rows=tuple(rows),
            footer="Mend the cause, then use `!outbox retry`. `!outbox clear` discards them.",
        )

    async def set_aside(self, call: Call) -> Card:
        card = await self.outbox(replace(call, text=""))
        actions = (
            Action(label="Try again", command="outbox retry", style="primary"),
            Action(label="Discard all", command="outbox clear", style="danger"),
        )
        rows = tuple(row.but(state="warning") for row in card.rows)
        return card.but(rows=rows, actions=actions if rows else ())

    async def health(self, _: Call) -> Card:
        rows = []
        for kind, parts in self._health.read().items():
            for name, part in parts.items():
                text = dotted(f"**{plain(name)}**", kind.removesuffix("s"), part.state, part.detail)
                rows.append(Row(text=text, state=_HEALTH[part.state]))
        return Card(rows=tuple(rows), footer="For a full check, run `patchbay doctor`")

    async def dashboard(self, call: Call) -> Card:
        tokens, word = self._tokens, re.sub(r"\W", "", call.text.lower())
        if word in ("signout", "logout"):
            browsers = await tokens.browsers(call.person.id)
            for grant in browsers:
                await tokens.end(call.tx, grant)
            return Card(text=f"Signed you out of {count(len(browsers), 'browser')}. Sign in again with `!dashboard`.")
        if word:
            raise Refused("Use `!dashboard` for a link, or `!dashboard sign-out` to sign out everywhere.")
        if not call.message.direct or call.by_agent or call.occasion:
            raise Refused("Whoever opens the link is signed in as you. Send `!dashboard` in a direct message.")
        public_url = self._settings.http.public_url
        self._tickets.add(call.tx, ticket := await tokens.ticket_for(call, "link", call.person.id, KEEP_LINKS))
        link = sign_in_link(public_url or self._address.url, ticket.mark)
        return Card(
            text=f"<{link}>\n\nIt signs one browser in as you, within {KEEP_LINKS // 60} minutes.",
            footer="" if public_url else "To open it on another machine, an owner must set `http.public_url`",
        )

    async def _activity(self, session: Session) -> list[str]:
        try:
            self._agents.of(session)
        except Refused as error:
            return [f"⚠️ {error}"]
        turns = self._mask(tuple(await self._queue.turns(session)))
        if not turns:
            last = await self._history.last(session.key)
            return [dotted(IDLE, f"Last turn {last.ending.kind} {ago(last.ended_at)}" if last else "")]
        head = turns[0]
        if head.parked_by:
            see = code(f"!queue {session.name}".strip())
            return [f"⏸ {count(len(turns), 'prompt')} on hold, behind a turn that did not finish: see {see}"]
        doing = f"Working for {duration(time.time() - head.started_at)}" if head.started_at else "Waiting to start"
        rows = [f"{doing} on: {plain(head.prompt.text, 100)}"]
        if head.wait and head.wait.until:
            rows.append(wait_line(head.wait, self._settings.timezone))
        elif head.fallback:
            rows.append(f"Using the fallback {code(head.fallback)}")
        for request in await self._requests.waiting(session.key):
            rows.append(f"Waiting for an answer to {request.code}: {headline(self._mask(request.remaining))}")
        if len(turns) > 1:
            rows.append(f"{count(len(turns) - 1, 'prompt')} queued: see {code(f'!queue {session.name}'.strip())}")
        return rows

    async def _elsewhere(self, call: Call, told: set[str]) -> list[str]:
        """Or "Idle" would read as if nothing needed them."""
        rows, working = [], 0
        for session in await self._queue.busy():
            if session.key not in told and session.kind != "assistant" and await self._access.shows(call, session):
                name = code(session.name) if session.name else f"**{plain(session.title, 40)}**"
                waiting = await self._requests.waiting(session.key)
                rows += [
                    f"⏸ {name} is blocked on {each.code}: {headline(self._mask(each.remaining))}" for each in waiting
                ]
                working += not waiting and bool(await self._queue.going(session))
        if rows[MAX_LISTED:]:
            rows[MAX_LISTED:] = [f"⏸ {len(rows) - MAX_LISTED} more wait for an answer"]
        rows += ["Answer those with `!inbox`"] if rows else []
        return rows + ([f"{count(working, 'other session')} at work"] if working else [])

    async def _troubles(self) -> list[str]:
        rows = [f"⚠️ {name} is down. {part.detail}" for name, part in self._health.parts() if part.state == "down"]
        if set_aside := await self._outbox.count_set_aside():
            rows.append(f"⚠️ {count(set_aside, 'message')} could not be sent: see `!outbox`")
        return rows
