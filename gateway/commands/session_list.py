"""The list of sessions that `!sessions` shows, and that `!attach` picks from."""

import posixpath
from collections.abc import Sequence
from dataclasses import replace

from bindings.builders import BuilderStore
from bindings.sessions import Session, SessionStore
from bindings.store import DAY, Store
from gateway.commands.session_names import SESSIONS_SEARCHED
from gateway.contracts.cards import Card, Row
from gateway.contracts.commands import Call
from gateway.contracts.errors import Refused
from gateway.projects.builder_sessions import BuilderSessions
from gateway.projects.names import matching, pick_builder
from gateway.sessions.access import Access
from gateway.sessions.agents import Agents
from gateway.sessions.finder import SessionFinder
from gateway.sessions.listing import Listed, Listing, SessionLister
from gateway.sessions.starter import SessionStarter
from gateway.toolkit.components import Component
from gateway.toolkit.markdown import code, plain
from gateway.toolkit.masking import Masker
from gateway.toolkit.wording import ago, count, dotted, unquote

MAX_LISTED = 10


class SessionList(Component):
    _store: Store
    _mask: Masker
    _agents: Agents
    _sessions: SessionStore
    _builders: BuilderStore
    _access: Access
    _finder: SessionFinder
    _lister: SessionLister
    _starter: SessionStarter
    _builder_sessions: BuilderSessions

    async def show(self, call: Call) -> Card:
        bound = await self._finder.session(call)
        if call.person.role != "owner":
            return await self._own_sessions(call, bound)
        listing = await self._listing()
        shown = [each for each in listing.sessions if "/.patchbay/" not in each.summary.folder]
        listed = self._matching(shown, unquote(call.text))[:MAX_LISTED]
        if not listed:
            text = "No sessions match. Try `!sessions`." if call.text else "No sessions yet. Send a prompt."
            return Card(text=text, footer=dotted(*listing.caveats))
        # Numbers mean what the person saw, however the order changes afterwards.
        call.tx.put(f"listed:{call.conversation.key}", " ".join(each.id for each in listed), DAY)
        lines = []
        for number, each in enumerate(listed, 1):
            summary, agent = self._mask(each.summary), self._agents.tell_apart(each.agent)
            mark = "this one" if bound and self._id_of(bound) == each.id else ""
            name = posixpath.basename(summary.folder)
            folder = "" if name == summary.title else code(name)
            title = f"**{plain(summary.title, 60)}**"
            lines.append(f"{number}. {dotted(title, folder, agent, ago(summary.updated_at), mark)}")
        return Card(text="\n".join(lines), footer=dotted("Join one with `!attach 1`", *listing.caveats))

    async def pick(self, call: Call) -> tuple[Session, str]:
        """With its title."""
        wanted = unquote(call.text).lstrip("#")
        if not wanted:
            raise Refused("Say which session: list them with `!sessions`, then use `!attach 1`.")
        listed = (await self._listing()).sessions
        if wanted.isdecimal():
            wanted = await self._numbered(call, wanted, listed)
        for builder in await self._builder_sessions.running():
            if wanted.lower() == builder.name.lower() or wanted in (self._id_of(builder), *self._earlier_ids(builder)):
                return builder, next((it.summary.title for it in listed if it.id == self._id_of(builder)), builder.name)
        exact = [each for each in listed if wanted.lower() == each.id.lower()] or [
            each for each in listed if wanted.lower() in (each.summary.remote_id.lower(), each.summary.title.lower())
        ]
        matches = exact or ([] if wanted.isdecimal() else self._matching(listed, wanted))
        if len(matches) != 1:
            problem = f"{count(len(matches), 'session')} match" if matches else "No session matches"
            raise Refused(f"{problem} {code(wanted, 60)}. List them with `!sessions`, then use a number.")
        return await self._starter.adopt(call.tx, matches[0].agent, matches[0].summary), matches[0].summary.title

    async def _listing(self) -> Listing:
        """A builder is listed once, by the session that it has now."""
        builders, listing = await self._builder_sessions.running(), await self._lister.all()
        earlier = {id for each in builders for id in self._earlier_ids(each)}
        return replace(listing, sessions=[each for each in listing.sessions if each.id not in earlier])

    def _id_of(self, session: Session) -> str:
        return session.remote_id and self._lister.id_of(session.agent, session.remote_id)

    def _earlier_ids(self, session: Session) -> list[str]:
        return [self._lister.id_of(session.agent, id) for id in session.earlier.split()]

    def _matching(self, listed: Sequence[Listed], words: str) -> list[Listed]:
        def text(each: Listed) -> str:
            agent = self._agents.tell_apart(each.agent) and f"{each.agent.name} {each.agent.label}"
            return f"{each.summary.title} {each.summary.folder} {each.id} {agent}".lower()

        return [each for each in listed if all(word in text(each) for word in words.lower().split())]

    async def _own_sessions(self, call: Call, bound: Session | None) -> Card:
        sessions = await self._sessions.recent(
            SESSIONS_SEARCHED if call.text else MAX_LISTED, started_by=call.person.id
        )
        if bound and bound not in sessions and await self._access.shows(call, bound):
            sessions.insert(0, bound)
        rows = [
            Row(
                text=dotted(
                    f"**{plain(session.title) or 'New session'}**",
                    self._agents.label_of(session),
                    "this one" if session == bound else "",
                )
            )
            for session in sessions
            if all(word in session.title.lower() for word in unquote(call.text).lower().split())
        ][:MAX_LISTED]
        if not rows:
            return Card(text="No sessions match. Try `!sessions`." if sessions else "You have no sessions yet.")
        return Card(rows=tuple(rows))

    async def _numbered(self, call: Call, typed: str, listed: Sequence[Listed]) -> str:
        """A number that `!sessions` has not shown here is a project's first of all, as it is in `!to`."""
        shown = (await self._store.redis.get(f"listed:{call.conversation.key}") or "").split()
        number = int(typed[:6])
        if not 1 <= number <= len(shown) and (builders := matching(await self._builders.all(), typed)):
            builder = pick_builder(builders, typed)
            session = await self._sessions.get(builder.session)
            return (session and self._id_of(session)) or builder.name
        return dict(enumerate(shown or [each.id for each in listed[:MAX_LISTED]], 1)).get(number, typed)
