"""Commands that choose a conversation's session, and how it behaves."""

import posixpath
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import cast, get_args

from bindings.bindings import Binding, BindingStore, Level
from bindings.builders import BuilderStore, ChatAssignmentStore
from bindings.ids import Conversation
from bindings.sessions import Session, SessionStore
from bindings.store import DAY, Store
from gateway.commands.limits import LimitCommands
from gateway.commands.session_names import SESSIONS_SEARCHED
from gateway.contracts.agent import Agent, Choice
from gateway.contracts.cards import Card, Row
from gateway.contracts.commands import Call, Command
from gateway.contracts.errors import PatchbayError, Refused
from gateway.projects.builder_sessions import BuilderSessions
from gateway.projects.disks import Disks
from gateway.projects.names import as_argument, matching, pick_builder
from gateway.sessions import agent_option
from gateway.sessions.access import Access, require_role
from gateway.sessions.agents import Agents
from gateway.sessions.finder import SessionFinder
from gateway.sessions.listing import Listed, Listing, SessionLister
from gateway.sessions.queue import TurnQueue
from gateway.sessions.starter import SessionStarter
from gateway.sessions.turn import HANDLE
from gateway.toolkit.commands import refuse_words
from gateway.toolkit.components import Component
from gateway.toolkit.markdown import code, paragraphs, plain
from gateway.toolkit.masking import Masker
from gateway.toolkit.wording import ago, count, dotted, nearest, unquote

MAX_LISTED = 10
MAX_CHOICES = 30
_LEVELS = {
    "quiet": "only requests, errors and answers",
    "normal": "one status message and the answer",
    "verbose": "the steps in the status message, and the answer",
}
_LEVEL_HINT = "Choose with `!level quiet`, `normal` or `verbose`"


class SessionCommands(Component):
    _store: Store
    _mask: Masker
    _agents: Agents
    _sessions: SessionStore
    _bindings: BindingStore
    _builders: BuilderStore
    _assignments: ChatAssignmentStore
    _access: Access
    _queue: TurnQueue
    _limits: LimitCommands
    _finder: SessionFinder
    _lister: SessionLister
    _starter: SessionStarter
    _disks: Disks
    _builder_sessions: BuilderSessions

    def commands(self) -> list[Command]:
        return [
            Command("new", "Start a fresh session here", self.new, f"[FOLDER] {agent_option.USAGE}", "member"),
            Command("sessions", "List recent sessions", self.sessions, "[WORDS]", "viewer"),
            Command("attach", "Join a session, also one started elsewhere", self.attach, "NUMBER|ID|WORDS"),
            Command("detach", "Leave this session, and let it work on", self.detach, role="member"),
            Command("model", "Show or choose the model", self.model, "[NAME]", "member", aliases=("models",)),
            Command("agent", "Show or choose the agent's mode, such as plan", self.agent, "[NAME]", "member"),
            Command("level", "Choose how much is shown here", self.level, "[quiet|normal|verbose]", "member"),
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

    async def sessions(self, call: Call) -> Card:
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

    async def attach(self, call: Call) -> Card:
        session, title = await self._pick(call)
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

    async def model(self, call: Call) -> Card:
        return await self._choose(call, "model", "model")

    async def agent(self, call: Call) -> Card:
        return await self._choose(call, "mode", "agent")

    async def level(self, call: Call) -> Card:
        # The level is the conversation's, whichever builder's message this replies to.
        binding, _ = await self._starter.bound_or_new(replace(call, message=call.message.but(reply_to="")))
        wanted = unquote(call.text).lower()
        if not wanted:
            return Card(text=f"The level is **{binding.level}**: {_LEVELS[binding.level]}.", footer=_LEVEL_HINT)
        if wanted not in get_args(Level):
            raise Refused(f"There is no level {code(wanted, 40)}. {_LEVEL_HINT}.")
        self._bindings.bind(call.tx, binding.but(level=cast(Level, wanted)))
        return Card(text=f"The level is now **{wanted}**: {_LEVELS[wanted]}.")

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

    async def _pick(self, call: Call) -> tuple[Session, str]:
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

    async def _numbered(self, call: Call, typed: str, listed: Sequence[Listed]) -> str:
        """A number that `!sessions` has not shown here is a project's first of all, as it is in `!to`."""
        shown = (await self._store.redis.get(f"listed:{call.conversation.key}") or "").split()
        number = int(typed[:6])
        if not 1 <= number <= len(shown) and (builders := matching(await self._builders.all(), typed)):
            builder = pick_builder(builders, typed)
            session = await self._sessions.get(builder.session)
            return (session and self._id_of(session)) or builder.name
        return dict(enumerate(shown or [each.id for each in listed[:MAX_LISTED]], 1)).get(number, typed)

    async def _choose(self, call: Call, field: str, noun: str) -> Card:
        of_button = await self._limits.of_button(call)
        session = of_button or (await self._starter.bound_or_new(call))[1]
        agent = self._agents.of(session)
        folder = await self._agents.folder_of(session)
        choices = await (agent.models if field == "model" else agent.modes)(folder)
        wanted = unquote(HANDLE.sub("", call.text, count=1) if of_button else call.text).lower()
        matches = _named(choices, wanted, by_description=field == "model")
        if not matches and (other := agent_option.agent_called(wanted, self._agents)) and other is not agent:
            raise Refused(f"{other.label} needs a session of its own. Start one here with `!new --with {other.name}`.")
        if not choices:
            none = f"{agent.label} has no {field} to choose"
            raise Refused(
                paragraphs(f"{none}.", *warnings)
                if (warnings := await agent.warnings(folder))
                else f"{none} from here. It uses the one in its own settings."
            )
        if wanted and len(matches) == 1:
            if matches[0].for_owners and call.person.role != "owner":
                raise Refused(f"Only an owner can choose {code(matches[0].name)}, since it may ask less. Ask one.")
            self._sessions.update(call.tx, session, **{field: matches[0].name})
            if field == "model" and await self._limits.switch(call, session, matches[0].name):
                return Card(text=f"The model is {code(matches[0].name)}. The turn that waited goes on with it.")
            return Card(text=f"The {noun} is {code(matches[0].name)} from the next prompt on.")
        if not matches:
            guess = nearest(wanted, [choice.name for choice in choices])
            advice = f"Did you mean {code(guess)}?" if guess else f"List them with `!{noun}`."
            raise Refused(f"There is no {noun} {code(wanted, 60)}. {advice}")
        current = getattr(session, field)
        rows = [Row(text=dotted(code(choice.name), plain(choice.description, 80))) for choice in matches[:MAX_CHOICES]]
        more = f"{len(matches) - MAX_CHOICES} more: narrow the list with a word" if len(matches) > MAX_CHOICES else ""
        return Card(
            text=f"The {noun} is {code(current) if current else 'the default'}.",
            rows=tuple(rows),
            footer=dotted(f"Choose with `!{noun} NAME`", more),
            actions=await self._limits.offers(session, [each.name for each in matches]) if field == "model" else (),
        )


def _is_builder(session: Session) -> bool:
    return session.kind == "builder" and not session.closed


def _named(choices: Sequence[Choice], wanted: str, *, by_description: bool) -> list[Choice]:
    exact = [choice for choice in choices if wanted in (choice.name.lower(), choice.name.lower().partition("/")[2])]
    similar = [choice for choice in choices if all(word in choice.name.lower() for word in wanted.split())]
    # Some agents' names say little, such as `default`, and people know a model by its description.
    described = [choice for choice in choices if all(word in choice.description.lower() for word in wanted.split())]
    return exact if wanted and exact else similar or (described if by_description else [])
