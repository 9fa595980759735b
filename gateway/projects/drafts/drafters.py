"""The sessions that draft a project's spec, plan and rules: one for each, so a reply to a draft reaches its own.

The agent only writes the file. Patchbay reads it when the turn ends, and shows it in place of a plain answer.
"""

from collections.abc import Callable, Collection
from dataclasses import replace

from bindings.bindings import BindingStore
from bindings.ids import Conversation, derive_id
from bindings.projects import Project, parse, set_file, set_title
from bindings.records import Record, Text, Value
from bindings.sessions import KEEP_UNUSED, Session, SessionStore
from bindings.store import Store, Transaction
from gateway.contracts.cards import Action, Card
from gateway.contracts.commands import Call
from gateway.contracts.errors import PatchbayError, Refused
from gateway.contracts.settings import Settings
from gateway.projects.builder_sessions import BuilderSessions
from gateway.projects.drafts.documents import (
    DRAFTED,
    Documents,
    ProjectDocument,
    can_be_replied_to,
    choices,
    drafter_name,
    title_of_draft,
    with_later,
)
from gateway.projects.drafts.shown_versions import ShownVersions
from gateway.projects.drafts.words import CUT, brief, first_prompt, heading_of, says_nothing
from gateway.projects.files import Files
from gateway.projects.names import project_file
from gateway.projects.orchestrator import Orchestrator
from gateway.projects.projects import Projects, label
from gateway.sessions.agents import Agents
from gateway.sessions.cards import changes_line, continue_action
from gateway.sessions.history import PastTurn
from gateway.sessions.prompts import Prompts
from gateway.sessions.queue import TurnQueue
from gateway.sessions.starter import SessionStarter
from gateway.sessions.stopping import Stops
from gateway.sessions.turn import Turn
from gateway.state.faults import contained
from gateway.toolkit.components import Component
from gateway.toolkit.markdown import code, paragraphs
from gateway.toolkit.wording import dotted

Reword = Callable[[Card], Card]
FILES_NAMED = 5


class WaitingStart(Value):
    """A builder that starts once its rules are agreed."""

    name: str
    repos: tuple[str, ...]
    idle: bool
    agent: str = ""

    @property
    def terms(self) -> str:
        repos, idle = ", ".join(map(code, self.repos)), ", and leaves it idle" if self.idle else ""
        on = f" on {code(self.agent)}" if self.agent else ""
        return f"Approving gives these rules to all its builders. It starts {code(self.name)}{on} with {repos}{idle}."


class Drafting(Record):
    """What a drafter works on."""

    kind: str
    path: Text
    start: WaitingStart | None = None
    occasion: Text = ""
    """For the agent: why it is needed now."""


class Drafters(Component):
    _settings: Settings
    _store: Store
    _agents: Agents
    _stops: Stops
    _sessions: SessionStore
    _bindings: BindingStore
    _queue: TurnQueue
    _starter: SessionStarter
    _prompts: Prompts
    _orchestrator: Orchestrator
    _files: Files
    _projects: Projects
    _builder_sessions: BuilderSessions
    _documents: Documents
    _shown: ShownVersions

    async def work_on(self, call: Call, project: Project, drafting: Drafting, words: str = "") -> Card | None:
        """Have it drafted, or amended as the words say. With nothing to change, one that exists is shown."""
        kind, has_wishes = drafting.kind, bool(words) or not call.message.is_only_words
        on_hold = [] if has_wishes else await self.require_idle(project, kind)
        document = await self.read(project, drafting)
        if document.text.strip() and not has_wishes:
            session = await self._enlist(call, project, drafting)
            return await self._documents.show(call, await self._record(document, call.person.name), drafter=session.key)
        if not document.text.strip() and not (has_wishes and await self.drafting(project, kind) == drafting):
            session = await self.begin(call, project, drafting, paragraphs(drafting.occasion, words))
            if not has_wishes:  # of two taps at once, only one pays for a turn
                self._queue.expect_at(call.tx, session, len(on_hold), None)
        else:
            await self._prompts.forward(call, words, to=await self._enlist(call, project, drafting))
        return None

    async def begin(self, call: Call, project: Project, drafting: Drafting, words: str) -> Session:
        """It writes only to the call's transaction, so the project need not be in the list yet."""
        prompt = first_prompt(project, drafting.kind, await self._orchestrator.root(), drafting.path, words)
        session = await self._enlist(call, project, drafting)
        await self._prompts.forward(call, prompt, to=session)
        return session

    async def show(self, call: Call, document: ProjectDocument, warning: str = "") -> Card:
        key = await self._session_key(document.project, document.kind)
        drafting = await self._store.get(Drafting, _key(key))
        return await self._documents.show(
            call, document, warning, key if drafting and drafting.path == document.path else ""
        )

    async def is_working(self, project: Project, kind: str) -> bool:
        session = await self._sessions.get(await self._session_key(project, kind))
        return bool(session and session.agent in self._agents and await self._queue.going(session))

    async def drafting(self, project: Project, kind: str) -> Drafting | None:
        """If it has been asked for. Rules have none once they are agreed."""
        return await self._store.get(Drafting, _key(await self._session_key(project, kind)))

    async def rules_are_next(self, project: Project) -> bool:
        """A draft of rules that was left lying must not stand in for a later gate."""
        return project.status == "implementing" and await self.drafting(project, "rules") is not None

    async def kinds_of(self, projects: Collection[Project]) -> set[tuple[str, str]]:
        """Each id and kind that has been asked for."""
        root, pairs = await self._orchestrator.root(), [(each.id, kind) for each in projects for kind in DRAFTED]
        stored = await self._store.redis.mget([_key(_session_key(root, *pair)) for pair in pairs])
        return {pair for pair, drafting in zip(pairs, stored, strict=True) if drafting}

    async def require_idle(self, project: Project, kind: str) -> list[Turn]:
        """Returns the prompts that are on hold."""
        session = await self._sessions.get(await self._session_key(project, kind))
        turns = await self._queue.turns(session) if session and session.agent in self._agents else []
        if session and not all(turn.parked_by for turn in turns):
            stop = code(f"!stop {session.name}")
            raise Refused(f"The agent is working on the {kind} of {label(project)}. Wait for it, or use {stop}.")
        return turns

    async def read(self, project: Project, drafting: Drafting) -> ProjectDocument:
        """Its text is empty if there is no such file."""
        [file], terms = await self._files.read(drafting.path), drafting.start.terms if drafting.start else ""
        return ProjectDocument(project, drafting.kind, drafting.path, file.text, terms)

    async def close(self, tx: Transaction, project: Project, kind: str, why: str) -> None:
        if session := await self._sessions.get(await self._session_key(project, kind)):
            self._sessions.update(tx, session, closed=why)
            tx.do("DEL", _key(session.key))

    async def ending(
        self, tx: Transaction, session: Session, turn: Turn, past: PastTurn, places: Collection[Conversation]
    ) -> Reword:
        """How a drafter's last message of a turn differs from a plain one. It may be worked out twice."""
        drafting = await self._store.get(Drafting, _key(session.key)) if session.kind == "drafter" else None
        if not drafting or turn.prompt.kind == "compact":
            return lambda card: card
        reword, message = (
            await self._outcome(tx, session, drafting, turn, past, places),
            await self._queue.message_of(turn),
        )

        def finish(card: Card) -> Card:
            card = reword(card.but(footer=card.footer.removeprefix(changes_line(past.changes)).lstrip(" ·")))
            card = card.but(text=paragraphs(card.text, _of_other_files(session, past)))
            return with_later(card, session.project, message)

        return finish

    async def _outcome(
        self,
        tx: Transaction,
        session: Session,
        drafting: Drafting,
        turn: Turn,
        past: PastTurn,
        places: Collection[Conversation],
    ) -> Reword:
        kind, again = drafting.kind, f"draft {session.project} {drafting.kind}"
        if past.ending.kind == "failed" and turn.state != "running":  # it never began, so there is nothing to continue
            advice = f"No {kind} was drafted. You can write {code(drafting.path)} yourself. Then use `!{again}`."
            return _followed_by(advice, _try_again(again))
        if past.ending.kind != "answered":
            advice = f"{_it_is(kind)} not finished. Go on with `!continue {session.name}`."
            return _followed_by("" if past.ending.kind == "interrupted" else advice, continue_action(turn.handle))
        try:
            with contained("drafting"):
                document = await self.read((await self._projects.load()).find(session.project), drafting)
                if not document.text.strip():
                    how = "reply to this" if await self._hears_replies(turn) else f"use `!amend {session.project} TEXT`"
                    return _followed_by(f"No {kind} file was written. To go on, {how}.", _try_again(again))
                return await self._showing(tx, await self._record(document, turn.author), turn, past, places)
        except PatchbayError as error:
            return _followed_by(f"⚠️ The {kind} cannot be shown. {error} Then use `!{again}`.", _try_again(again))

    async def _showing(
        self, tx: Transaction, document: ProjectDocument, turn: Turn, past: PastTurn, places: Collection[Conversation]
    ) -> Reword:
        is_known, takes_replies = False, await self._hears_replies(turn)
        if document.approves:
            is_known = await self._shown.last(document.subject, turn.person) == document.version
            self._shown.note_with(tx, document.subject, document.version, turn.person, places)

        def reword(card: Card) -> Card:
            shown, answer = choices(document, takes_replies=takes_replies), card.text if past.answer else ""
            if is_known:
                text = paragraphs(title_of_draft(document), answer, f"{_it_is(document.kind)} unchanged.")
            else:
                late = "" if document.approves else f"The {document.kind} is past its approval. It now reads:"
                shown = self._documents.as_draft(document, shown, late, self._settings.limits.answer_chars)
                text = paragraphs(shown.text, "" if says_nothing(answer) else f"💬 {answer}")
            footer, files = dotted(shown.footer, card.footer), (*shown.files, *card.files)
            return card.but(text=text, footer=footer, actions=shown.actions, files=files)

        return reword

    async def _hears_replies(self, turn: Turn) -> bool:
        if turn.origin and turn.origin.thread:
            return not await self._has_other_work(turn.origin)
        return not turn.origin or can_be_replied_to(turn.origin)

    async def _has_other_work(self, thread: Conversation) -> bool:
        binding, holder = await self._bindings.find_with_session(thread)
        return bool(binding and binding.conversation == thread and holder and holder.kind != "drafter")

    async def _record(self, document: ProjectDocument, by: str) -> ProjectDocument:
        """In the list's `files`. A title that was cut from a long idea gives way to its first spec's heading."""
        id, kind = document.project.id, document.kind
        if kind == "rules" or kind in document.project.files:
            return document
        heading = heading_of(document.text) if kind == "spec" else ""

        def change(text: str) -> str:
            is_cut = (now := parse(text).get(id)) and now.title.endswith(CUT)
            return set_file(set_title(text, id, heading) if heading and is_cut else text, id, kind, document.path)

        await self._projects.edit(change, by)
        return replace(document, project=(await self._projects.reload()).find(id))

    async def _enlist(self, call: Call, project: Project, drafting: Drafting) -> Session:
        """It takes the thread where it is asked for, unless that has other work in it."""
        kind, root = drafting.kind, await self._orchestrator.root()
        key, name = await self._session_key(project, kind), drafter_name(project, kind)
        if not (session := await self._sessions.get(key)):
            agent = await self._builder_sessions.agent_for(project)
            session = Session(key=key, agent=agent.name, folder=root, title=name, name=name, project=project.id)
            self._sessions.add(call.tx, session := session.but(kind="drafter"))
        elif session.agent != self._agents.for_project(project.id, project.category).name:
            session = await self._moved(call, session, project)
        told = brief(project, kind, root, drafting.path)
        session = self._sessions.update(call.tx, session, brief=told, only_file=drafting.path, closed="")
        call.tx.put(_key(key), drafting, KEEP_UNUSED)
        if call.conversation.thread and not await self._has_other_work(call.conversation):
            self._starter.bind(call, session, await self._bindings.find(call.conversation))
        return session

    async def _moved(self, call: Call, session: Session, project: Project) -> Session:
        """To the agent that the project has now, unless its own is at work. What it has drafted is in the file."""
        turns = await self._queue.turns(session)
        if turns and session.agent in self._agents:
            return session
        agent = await self._builder_sessions.agent_for(project)
        self._queue.expect_at(call.tx, session, len(turns), None)
        card = Card(kind="error", text=f"⏹ Dropped, as {code(session.agent)} is no longer set up.")
        for position, turn in enumerate(turns):
            self._stops.drop(call.tx, session, position, turn, card, card)
        return self._sessions.move(call.tx, session, agent.name)

    async def _session_key(self, project: Project, kind: str) -> str:
        return _session_key(await self._orchestrator.root(), project.id, kind)


def drafting_of(project: Project, kind: str) -> Drafting:
    """Of a spec or plan. Its path does not depend on the title, which can change."""
    return Drafting(kind=kind, path=project.files.get(kind) or project_file(project, f"{project.id}-{kind}.md"))


def _session_key(root: str, project: str, kind: str) -> str:
    return derive_id("drafter", root, project, kind)


def _key(session: str) -> str:
    return f"drafting:{session}"


def _of_other_files(session: Session, past: PastTurn) -> str:
    """Patchbay and other drafters write beside the draft all the time, so there only its own edits count."""
    edited = {step.target for step in past.steps if step.kind == "edit" and step.state == "done"}
    changed = {change.path for change in past.changes} - {session.only_file}
    if not (others := {path for path in changed if path in edited or not path.startswith((".ai/", ".patchbay/"))}):
        return ""
    named = ", ".join(map(code, sorted(others)[:FILES_NAMED])) + (", …" if len(others) > FILES_NAMED else "")
    return f"⚠️ Other files changed meanwhile: {named}. See them with {code(f'!changes {session.name}')}."


def _it_is(kind: str) -> str:
    return f"The {kind} {'are' if kind == 'rules' else 'is'}"


def _try_again(command: str) -> Action:
    return Action(label="Try again", command=command)


def _followed_by(advice: str, action: Action) -> Reword:
    return lambda card: card.but(text=paragraphs(card.text, advice), actions=(action,))
