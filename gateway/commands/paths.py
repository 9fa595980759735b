"""The `[BUILDER] PATH` of a command, as people type it."""

from collections.abc import Sequence

from bindings.builders import BuilderStore
from bindings.sessions import Session
from gateway.contracts.commands import Call
from gateway.contracts.errors import Refused
from gateway.contracts.people import Role
from gateway.contracts.requests import Option, Question
from gateway.projects.builder_sessions import BuilderSessions
from gateway.projects.names import matching
from gateway.projects.transfer.sharing import Found, Sharing
from gateway.sessions.agents import Agents
from gateway.sessions.finder import SessionFinder
from gateway.toolkit.components import Component
from gateway.toolkit.file_links import LONGEST_PATH, without_line
from gateway.toolkit.markdown import code
from gateway.toolkit.wording import first_argument, unquote

MAX_CHOICES = 10


class SessionPaths(Component):
    _agents: Agents
    _builders: BuilderStore
    _finder: SessionFinder
    _builder_sessions: BuilderSessions
    _sharing: Sharing

    async def named_in(self, call: Call, usage: str, role: Role) -> tuple[Session, list[str]]:
        """The session with its full folder, and the ways to read the path, if any. `usage` names the builder."""
        first, rest = first_argument(call.text)
        bound = await self._finder.session(call)
        has_own_work = bound is not None and bound.kind != "assistant"
        # Where there is a session, a word is a path in it, unless it is a builder's number or whole name.
        builders = matching(everyone := await self._builders.all(), first)
        is_builder = any(first.isdecimal() or first == builder.name for builder in builders)
        named = bool(first) and (not has_own_work or is_builder)
        gave_only_a_path = named and not builders and "." in first
        # An assistant's folder would show the whole workspace.
        has_no_folder = not named and not has_own_work and (bound or everyone)
        if gave_only_a_path or has_no_folder:
            is_owner = call.person.role == "owner"
            raise Refused(f"Add the builder's name: `!{usage}`." if is_owner else "Send that in a builder's chat.")
        if named:
            session = await self._builder_sessions.session_named(call, first)
        else:
            _, session = await self._finder.here(call, role)
        if len(typed := (rest if named else call.text).strip()) > LONGEST_PATH:
            raise Refused(f"A path can have {LONGEST_PATH:,} characters. Give only the file's name.")
        session = session.but(folder=await self._agents.of(session).check_folder(session.folder))
        # A name can really hold a dash, a curled quote or `:12`, or end as a sentence does.
        spellings = (unquote(typed), typed.strip("\"'`“”‘’"), without_line(unquote(typed.rstrip(".,?!"))))
        paths = [each.removeprefix(f"{session.folder}/").removeprefix("./").rstrip("/") for each in spellings]
        return session, list(dict.fromkeys(filter(None, paths))) if paths[0] else []

    async def choose(self, call: Call, session: Session, spellings: Sequence[str]) -> Found | None:
        """The file of that path or name. The person is asked if there are several."""
        for path in spellings:
            if found := await self._sharing.find(session, path):
                return await self._one_of(call, session, path, found)
        return None

    async def _one_of(self, call: Call, session: Session, path: str, found: Sequence[Found]) -> Found:
        choices = {each.path: each for each in found if not each.obstacle}
        if len(choices) < 2:
            return found[0]
        options = tuple(Option(label=each) for each in list(choices)[:MAX_CHOICES])
        newest = (
            f" These are the newest {MAX_CHOICES}. Type the path of any other." if len(options) < len(choices) else ""
        )
        [answer] = call.ask(Question(text=f"Which {path}?{newest}", options=options))
        if answer in choices:
            return choices[answer]
        if len(meant := await self._sharing.find(session, unquote(answer)[:LONGEST_PATH])) != 1:
            raise Refused(f"{code(answer)} is not one file. Send the command again, with the whole path.")
        return meant[0]
