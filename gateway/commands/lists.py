"""The log, the sessions and the project board, as an editor or the dashboard lists them."""

import posixpath

from bindings.bindings import BindingStore
from bindings.projects import FINISHED, STATUSES, Project
from bindings.sessions import Session, SessionStore
from gateway.contracts.agent import Agent
from gateway.contracts.cards import Action, Card, Row, State
from gateway.contracts.commands import Call, Command
from gateway.projects.drafts.documents import next_step
from gateway.projects.projects import Projects, label
from gateway.projects.summary import describe_change, project_row
from gateway.sessions.agents import Agents
from gateway.sessions.finder import SessionFinder
from gateway.sessions.history import History
from gateway.sessions.listing import SessionLister
from gateway.sessions.queue import TurnQueue
from gateway.sessions.requests.store import RequestStore
from gateway.sessions.starter import OUTSIDE
from gateway.state.whereabouts import API_CHANNEL
from gateway.toolkit.components import Component
from gateway.toolkit.markdown import code, paragraphs, plain
from gateway.toolkit.masking import Masker
from gateway.toolkit.wording import ago, count, dotted, unquote

MAX_SESSIONS = 30
"""Limit (vscode): Sessions in the side bar, and on the dashboard."""
MAX_IN_COLUMN = 50
"""Limit (dashboard): Projects in a column of the board."""
LOG_SHOWN, LOG_KEPT = 15, 200
"""Limit (vscode): Entries that the Log view and `!log` show at first.
Limit (vscode): Entries that the Log view unfolds to."""
_OLDER = Row(text="There are older ones: find them with `!sessions WORDS`")
_EARLIER = Row(text="There is more: find it with `!log WORDS`")


class ListCommands(Component):
    _mask: Masker
    _agents: Agents
    _sessions: SessionStore
    _bindings: BindingStore
    _queue: TurnQueue
    _history: History
    _requests: RequestStore
    _finder: SessionFinder
    _lister: SessionLister
    _projects: Projects

    def commands(self) -> list[Command]:
        return [
            Command("sessions tree", "The latest sessions", self.sessions, role="viewer", hidden=True, view="Sessions"),
            Command("sessions outside", "Sessions that Patchbay does not follow", self.outside, hidden=True),
            Command("log", "Show what has happened lately", self.log, "[WORDS]", "viewer", view="Log"),
            Command("log earlier", "The rest of the log", self.earlier, "[WORDS]", "viewer", hidden=True),
            Command("projects board", "The projects by status", self.board, slow=True, hidden=True),
        ]

    async def sessions(self, call: Call) -> Card:
        is_owner, rows = call.person.role == "owner", []
        recent = await self._sessions.recent(MAX_SESSIONS + 1, started_by="" if is_owner else call.person.id)
        for session in recent[:MAX_SESSIONS]:
            if session.kind != "assistant" and session.label:
                channels = {binding.conversation.channel for binding in await self._bindings.of_session(session.key)}
                state, agent = await self._state(session), self._agents.label_of(session)
                text = dotted(f"**{plain(session.label, 60)}**", state, agent, *sorted(channels - {API_CHANNEL}))
                rows.append(Row(text=text, state=state, session=session.key))
        rows += [_OLDER] if recent[MAX_SESSIONS:] else []
        if is_owner:
            labels = " or ".join(agent.label for agent in self._agents.choosable)
            rows.append(Row(text=f"Started in {labels}", more="sessions outside"))
        return Card(text="" if rows else "You have no sessions yet. Send a prompt to start one.", rows=tuple(rows))

    async def outside(self, _: Call) -> Card:
        listing, rows = await self._lister.all(), []
        for each in listing.sessions:
            agent, summary = each.agent, self._mask(each.summary)
            if "/.patchbay/" not in summary.folder and not await self._sessions.key_of(agent.name, summary.remote_id):
                text = dotted(f"**{plain(summary.title, 60)}**", code(posixpath.basename(summary.folder)))
                row = Row(text=dotted(text, self._agents.tell_apart(agent)), session=OUTSIDE + each.id)
                rows.append(row.but(menu=(Action(label="Attach to it", command=f"attach {each.id}"),)))
        text = "" if rows else "There are no others."
        return Card(text=text, rows=_cut(rows, MAX_SESSIONS, _OLDER), footer=dotted(*listing.caveats))

    async def board(self, _: Call) -> Card:
        loaded = await self._projects.load_or_recall()
        columns: dict[str, list[Project]] = {status: [] for status in STATUSES}
        for project in loaded.list.projects:
            if not project.archived:
                columns.setdefault(project.status, []).append(project)
        rows = tuple(
            _column(status, projects, self._agents.choosable) for status, projects in columns.items() if projects
        )
        problems = len(loaded.list.problems)
        notes = [
            loaded.caveat,
            f"⚠️ The list has {count(problems, 'problem')}: see `!projects`." if problems else "",
            "" if rows else "There are no projects yet. Describe an idea, and an agent drafts its spec.",
        ]
        add = Action(label="New project…", command="project new", asks="What is the project called?")
        idea = Action(label="New idea…", command="idea", style="primary", asks="What is the idea?")
        return Card(text=paragraphs(*notes), rows=rows, actions=(idea, add))

    async def log(self, call: Call) -> Card:
        rows = await self._log(call)
        if not rows:
            return Card(text="Nothing in the log matches." if call.text else "Nothing has happened yet.")
        earlier = Row(text=f"{len(rows) - LOG_SHOWN} earlier", more=f"log earlier {call.text}".strip())
        return Card(rows=(*rows[:LOG_SHOWN], earlier) if len(rows) > LOG_SHOWN else tuple(rows))

    async def earlier(self, call: Call) -> Card:
        return Card(rows=_cut(await self._log(call), LOG_KEPT, _EARLIER)[LOG_SHOWN:])

    async def _state(self, session: Session) -> State:
        if await self._requests.waiting(session.key):
            return "asking"
        return "working" if await self._queue.going(session) else "idle"

    async def _log(self, call: Call) -> list[Row]:
        """The newest first."""
        ended, timed = await self._history.ended(), []
        keys = {turn.session for turn in ended}
        sessions = {key: await self._finder.visible(call.person, key, call.conversation) for key in keys}
        for turn in ended:
            if (session := sessions[turn.session]) and session.kind != "assistant":
                text = dotted(f"**{plain(session.label, 40)}** {turn.kind}", ago(turn.at), plain(turn.gist, 120))
                row = Row(text=text, state="done" if turn.kind == "answered" else "failed", session=session.key)
                timed.append((turn.at, row))
        for change in await self._projects.changes() if call.person.role == "owner" else []:
            timed.append((change.at, Row(text=f"**Project {plain(change.project)}** {describe_change(change)}")))
        words = unquote(call.text).lower().split()
        rows = [row for _, row in sorted(timed, key=lambda pair: -pair[0])]
        return [row for row in rows if all(word in row.text.lower() for word in words)]


def _cut(rows: list[Row], most: int, note: Row) -> tuple[Row, ...]:
    return (*rows[:most], note) if rows[most:] else tuple(rows)


def _column(status: str, projects: list[Project], agents: list[Agent]) -> Row:
    # Of what is over, the latest matter most.
    shown = projects[-MAX_IN_COLUMN:] if status in FINISHED else projects[:MAX_IN_COLUMN]
    rows = [_tile(each, agents) for each in shown]
    if len(projects) > len(shown):
        rows.append(Row(text=f"and {len(projects) - len(shown):,} more: find one with `!projects WORDS`"))
    return Row(text=dotted(f"**{plain(status.capitalize()) or 'No status'}**", f"{len(projects):,}"), rows=tuple(rows))


def _tile(project: Project, agents: list[Agent]) -> Row:
    """It unfolds to all its documents. The step that needs none of them read stands out."""
    row, step = project_row(project, agents), next_step(project)
    menu = tuple(step if step and each.command == step.command else each for each in row.menu)
    text = dotted(label(project), plain(project.priority), plain(project.category))
    return row.but(text=text, state="", document=None, menu=menu)
