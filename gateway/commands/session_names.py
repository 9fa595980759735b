"""Which session a command means, in a conversation where builders and other named sessions speak too."""

from bindings.bindings import BindingStore
from bindings.builders import BuilderStore
from bindings.sessions import Session, SessionStore
from gateway.contracts.agent import Prompt
from gateway.contracts.commands import Call
from gateway.contracts.errors import Refused
from gateway.contracts.requests import Option, Question
from gateway.projects.names import kebab, matching, pick_builder
from gateway.projects.ready.setups import Setups
from gateway.sessions.access import Access
from gateway.sessions.agents import Agents
from gateway.sessions.finder import SessionFinder
from gateway.sessions.history import History
from gateway.sessions.queue import TurnQueue
from gateway.sessions.turn import Turn
from gateway.state.outbox import Outbox
from gateway.toolkit.components import Component
from gateway.toolkit.markdown import code
from gateway.toolkit.wording import unquote

SESSIONS_SEARCHED = 200


class SessionNames(Component):
    _agents: Agents
    _outbox: Outbox
    _sessions: SessionStore
    _bindings: BindingStore
    _builders: BuilderStore
    _access: Access
    _finder: SessionFinder
    _queue: TurnQueue
    _history: History
    _setups: Setups

    async def called(self, call: Call, typed: str) -> Session | None:
        """The latest session of that name. Among several agents, one's name stands for the person's latest with it."""
        wanted = unquote(typed).lower().strip("@#:,.")
        if not wanted:
            return None
        has_rivals = len(self._agents.choosable) > 1
        further_agents = set(self._agents) - (set() if has_rivals else {self._agents.default.name})
        is_further_agent = wanted in further_agents
        own = await self._finder.session(call) if is_further_agent and not self._agents[wanted].only_through else None
        if own and own.agent == wanted and await self._access.shows(call, own):
            return own
        for session in await self._sessions.recent(SESSIONS_SEARCHED, call.person.id if is_further_agent else ""):
            is_meant = wanted == (session.agent if is_further_agent else session.name.lower())
            if is_meant and await self._access.shows(call, session):
                return session
        if builder := await self._builder_called(call, wanted):
            return builder
        # Or a mistyped name would stop this conversation's work.
        if (first := wanted.partition("-")[0]) in further_agents or first.isdecimal():
            raise no_session_called(typed)
        return None

    async def only_others_work(self, call: Call) -> list[Session]:
        """Those that work for this conversation, as after `!to`, while the session that the message is for does not."""
        own = await self._finder.session(call)
        if own and (own.name or await self._queue.turns(own)):
            return []
        return await self.working_for(call)

    async def working_for(self, call: Call) -> list[Session]:
        """The sessions that live elsewhere and have a prompt from this conversation, or a setup that it follows."""
        return [
            session
            for session in await self._guests(call)
            if any(turn.origin == call.conversation for turn in await self._queue.turns(session))
            or ((setup := await self._setups.running(session.name)) and call.conversation in setup.places)
        ]

    async def cut_short(self, call: Call, own: Session | None) -> list[Session]:
        """Those that are idle, and whose last turn was shown here as unfinished."""
        found = []
        for session in filter(None, [own, *await self._guests(call)]):
            if last := await self._history.last(session.key):
                turn = Turn(session=session.key, author=last.author, prompt=Prompt(id=last.id, at=0, text=""))
                shown = await self._outbox.card_of(turn.envelope("ending", call.conversation))
                if shown and last.ending.kind != "answered" and not await self._queue.going(session):
                    found.append(session)
        return found

    async def _guests(self, call: Call) -> list[Session]:
        own = await self._bindings.find(call.conversation)
        named = [each for each in await self._sessions.recent(SESSIONS_SEARCHED) if each.name and not each.closed]
        others = [each for each in named if not (own and own.session == each.key)]
        return [each for each in others if await self._access.shows(call, each)]

    async def _builder_called(self, call: Call, wanted: str) -> Session | None:
        """By its project's number or whole words of its name, since the `it` of `!stop it` is a part of `limits`."""
        words, sessions = set(kebab(wanted).split("-")), {}
        for builder in matching(await self._builders.all(), wanted):
            is_meant = wanted.isdecimal() or words <= set(builder.name.lower().split("-"))
            session = await self._sessions.get(builder.session) if is_meant else None
            if session and await self._access.shows(call, session):
                sessions[builder] = session
        return sessions[pick_builder(list(sessions), wanted)] if sessions else None


def choose(call: Call, sessions: list[Session], question: str) -> Session:
    """It asks only if there are several."""
    if len(sessions) == 1:
        return sessions[0]
    by_label = {session.name or "This conversation's own": session for session in sessions}
    label = call.ask(Question(text=question, options=tuple(Option(label=each) for each in sorted(by_label))))[0]
    if label not in by_label:
        raise no_session_called(label)
    return by_label[label]


def no_session_called(name: str) -> Refused:
    return Refused(f"No recent session is called {code(name, 60)}. Use the name on its messages.")
