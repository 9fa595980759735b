"""Commands that choose a conversation's session."""

import posixpath
from contextlib import suppress

from bindings.bindings import Binding, BindingStore
from bindings.builders import ChatAssignmentStore
from bindings.ids import Conversation
from bindings.sessions import Session
from gateway.commands.session_list import SessionList
from gateway.contracts.agent import Agent
from gateway.contracts.cards import Card
from gateway.contracts.commands import Call, Command
from gateway.contracts.errors import PatchbayError, Refused
from gateway.projects.builder_sessions import BuilderSessions
from gateway.projects.disks import Disks
from gateway.projects.names import as_argument
from gateway.sessions import agent_option
from gateway.sessions.access import Access, require_role
from gateway.sessions.agents import Agents
from gateway.sessions.finder import SessionFinder
from gateway.sessions.queue import TurnQueue
from gateway.sessions.starter import SessionStarter
from gateway.toolkit.commands import refuse_words
from gateway.toolkit.components import Component
from gateway.toolkit.markdown import code, plain
from gateway.toolkit.masking import Masker
from gateway.toolkit.wording import count, unquote


class SessionCommands(Component):
    _mask: Masker
    _agents: Agents
    _bindings: BindingStore
    _assignments: ChatAssignmentStore
    _access: Access
    _queue: TurnQueue
    _finder: SessionFinder
    _list: SessionList
    _starter: SessionStarter
    _disks: Disks
    _builder_sessions: BuilderSessions

    def commands(self) -> list[Command]:
        return [
            Command("new", "Start a fresh session here", self.new, f"[FOLDER] {agent_option.USAGE}", "member"),
            Command("sessions", "List recent sessions", self._list.show, "[WORDS]", "viewer"),
            Command("attach", "Join a session, also one started elsewhere", self.attach, "NUMBER|ID|WORDS"),
            Command("detach", "Leave this session, and let it work on", self.detach, role="member"),
        ]

    async def new(self, call: Call) -> Card:
        previous, old = await self._finder.bound(call) or (None, None)
        if call.message.reply_to and previous != await self._bindings.find(call.conversation):
            raise Refused("The session that you replied to is not bound here. Send `!new` in its own chat.")
        chosen, typed = agent_option.take_agent(call.text, self._agents)
        inherited = old if old and old.kind != "assistant" and await self._access.shows(call, old) else None
        agent = chosen or self._kept_agent(inherited)
        folder = await self._typed_folder(call, typed, agent) if typed else ""
        resident = await self._builder_sessions.working_in(folder) if folder else old
        if old and resident and resident.key == old.key and _is_builder(old):
            return await self._start_afresh(call, old, chosen)
        if folder and resident:
            join = code(f"!attach {as_argument(resident.name)}")
            raise Refused(f"{code(resident.name)} works in that folder. Join it with {join}, then use `!new`.")
        left = await self._leave_builder(call.conversation, previous, old)
        is_assistant = not call.text and (not old or old.kind == "assistant")
        if previous and (is_assistant or previous.conversation == call.conversation):
            await self._require_own(call, previous, old)
        if is_assistant and await self._starter.start_assistant(call, previous):
            return Card(text="Your assistant starts afresh. For a coding session here, an owner can use `!new FOLDER`.")
        folder = folder or await self._usual_folder(inherited, agent)
        self._starter.start(call, folder, previous, agent)
        busy = inherited and inherited.agent in self._agents and await self._queue.going(inherited)
        note = " The old one finishes its work, and answers here." if busy else ""
        on = f" on {agent.label}" if chosen or self._agents.tell_apart(agent) else ""
        return Card(text=f"New session{on} in {code(folder)}. Send a prompt to begin.{left or note}")

    async def attach(self, call: Call) -> Card:
        session, title = await self._list.pick(call)
        if session.kind == "assistant":
            raise Refused("An assistant stays in its own conversation. Choose another session from `!sessions`.")
        previous, old = await self._bindings.find_with_session(call.conversation)
        left = ""
        # Binding it again would change what a builder's chat hears.
        if not (previous and old and previous.by_owner and old.key == session.key and _is_builder(old)):
            left = await self._leave_builder(call.conversation, previous, old) if old and old.key != session.key else ""
            self._starter.bind(call, session, previous)
        self._queue.wake(call.tx, session)
        self._queue.look_outside(call.tx, session)
        attached = f"Attached to **{plain(self._mask(title), 60)}** in {code(session.folder)}."
        return Card(text=f"{attached} Its answers and requests now come here.{left}")

    async def detach(self, call: Call) -> Card:
        refuse_words("detach", call.text)
        binding, session = await self._finder.here(call, "member")
        if binding != await self._bindings.find(call.conversation):
            raise Refused("The session that you replied to is not bound here. Send `!detach` as a message of its own.")
        await self._require_own(call, binding, session)
        left = await self._leave_builder(binding.conversation, binding, session)
        self._bindings.unbind(call.tx, binding)
        self._queue.wake(call.tx, session)
        if call.person.role != "owner":
            return Card(text="Detached. The session is kept, and an owner can bring it back with `!attach`.")
        return Card(text=f"Detached.{left or ' The session is kept: find it again with `!sessions`.'}")

    async def _require_own(self, call: Call, binding: Binding, session: Session | None) -> None:
        await self._access.require(call.person, "owner" if binding.by_owner else "member", session, call.conversation)

    async def _start_afresh(self, call: Call, session: Session, chosen: Agent | None) -> Card:
        require_role(call.person, "owner")
        keeps = "It keeps its files, brief and chats, and forgets what was said. Send a prompt to begin."
        if chosen and chosen.name != session.agent:
            await self._builder_sessions.hand_to(call, session, chosen)
            return Card(text=f"{code(session.name)} starts a fresh session on {chosen.label}. {keeps}")
        self._agents.of(session)
        self._builder_sessions.start_afresh(call.tx, session)
        ahead = len(await self._queue.going(session))
        when = f" after the {count(ahead, 'prompt')} that it has now" if ahead else ""
        return Card(text=f"{code(session.name)} starts a fresh session{when}. {keeps}")

    async def _leave_builder(self, place: Conversation, binding: Binding | None, session: Session | None) -> str:
        """What to say if this takes the conversation from a builder. Refused where the list gives it the chat."""
        if not (binding and session and _is_builder(session) and binding.conversation == place):
            return ""
        assignment = None if place.thread else await self._assignments.at(place)
        if assignment and not assignment.category:
            raise Refused(
                f"This chat is {code(session.name)}'s, and `!new` by itself gives that a fresh session. "
                "For other work, use another chat, or take this one back with `!unbind`."
            )
        return f" {code(session.name)} works on: reach it with {code(f'!to {as_argument(session.name)} TEXT')}."

    def _kept_agent(self, old: Session | None) -> Agent:
        """A conversation stays with the agent that was chosen for it, as it stays in its folder."""
        agent = self._agents.get(old.agent) if old and old.kind == "plain" else None
        return agent if agent and not agent.only_through else self._agents.default

    async def _usual_folder(self, old: Session | None, agent: Agent) -> str:
        """The last session's, if that is on a disk that the agent has, or else the workspace."""
        if old and old.agent == agent.name:
            return old.folder
        await self._require_workspace(agent)
        before = self._agents.get(old.agent) if old else None
        is_elsewhere = before and not before.only_through and not await self._shares_the_workspace(before)
        return old.folder if old and not is_elsewhere else self._agents.root

    async def _shares_the_workspace(self, agent: Agent) -> bool:
        """As far as is known. People leave an agent because it is out of reach."""
        with suppress(PatchbayError):
            return await self._disks.sees_workspace(agent)
        return False

    async def _require_workspace(self, agent: Agent) -> None:
        otherwise = f"have an owner name a full path on its side: `!new FOLDER --with {agent.name}`"
        await self._disks.require_workspace(agent, otherwise)

    async def _typed_folder(self, call: Call, typed: str, agent: Agent) -> str:
        require_role(call.person, "owner")
        typed = words = unquote(typed)
        named = [each for each in await self._builder_sessions.running() if typed.zfill(4) in (each.name, each.project)]
        if len(named) == 1:  # as other commands name a builder
            return named[0].folder
        if not typed.startswith(("/", "~")):
            if posixpath.normpath(typed).split("/")[0] == "..":
                raise Refused(f"{code(typed)} is outside the workspace. Give its full path if you mean it.")
            await self._require_workspace(agent)
            typed = posixpath.normpath(posixpath.join(self._agents.root, typed))
        try:
            return await agent.check_folder(typed)
        except Refused as error:  # such as `!new chat`
            if meant := agent_option.agent_called(words, self._agents):
                raise Refused(f"That is no folder. For that agent, send `!new --with {meant.name}`.") from error
            raise Refused(f"{error} For a fresh session here, send `!new` by itself.") from error


def _is_builder(session: Session) -> bool:
    return session.kind == "builder" and not session.closed
