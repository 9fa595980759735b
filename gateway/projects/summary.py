"""One project at a glance: as a row of a list, and as a card of its own."""

from collections.abc import Sequence

from bindings.builders import BuilderStore
from bindings.projects import FINISHED, STATUSES, Project, is_next_step
from gateway.contracts.agent import Agent
from gateway.contracts.cards import Action, Card, Document, Row
from gateway.projects.checks.standing import Standings
from gateway.projects.drafts.documents import DRAFTED, gate_of, kind_to_read, next_step
from gateway.projects.evidence_rows import check_row, pull_rows
from gateway.projects.projects import Change, Projects, label
from gateway.projects.pulls.cards import summary
from gateway.projects.pulls.records import Pulls
from gateway.toolkit.components import Component
from gateway.toolkit.markdown import code, paragraphs, plain
from gateway.toolkit.wording import ago, dotted


class ProjectSummaries(Component):
    _builders: BuilderStore
    _projects: Projects
    _pulls: Pulls
    _standings: Standings

    async def card(self, project: Project, caveat: str) -> Card:
        rows = [f"{plain(kind.capitalize())}: {code(path)}" for kind, path in project.files.items()]
        rows += [f"Repositories: {', '.join(map(code, project.repos))}"] if project.repos else []
        rows += [f"Chat: {plain(chat.platform)} {code(chat.channel_id)}" for chat in project.chats]
        for builder in await self._builders.all(project.id):
            rows.append(f"Builder: {code(builder.name)}{', stopped' if builder.stopped else ''}")
        rows += await self._standings.lines(project=project.id)
        rows += [
            f"{'Branch' if pull.is_only_a_branch else 'Pull request'}: {pull.link}, {summary(pull)}"
            for pull in await self._pulls.all(project.id)
        ]
        rows += map(describe_change, (await self._projects.changes(project.id))[-4:])
        heading = dotted(label(project), plain(project.status), plain(project.priority), plain(project.category))
        following = next((status for status in STATUSES if is_next_step(project.status, status)), "")
        step = None if project.archived else next_step(project)
        command = step.command if step else f"project {project.id} status {following}"
        return Card(
            text=paragraphs(caveat, heading, plain(project.summary, 400)),
            rows=tuple(Row(text=row) for row in rows),
            footer=f"Next: `!{command}`" if following and not project.archived else "",
            actions=(step,) if step else (),
        )

    async def parts(self, project: Project) -> Card:
        """What its row unfolds to."""
        rows = [
            Row(text=dotted(plain(kind.capitalize()), code(path)), document=_document(project, kind))
            for kind, path in project.files.items()
        ]
        builders, pulls = await self._builders.all(project.id), await self._pulls.all(project.id)
        standings = await self._standings.of_builders(builders)
        for name, session in ((builder.name, builder.session) for builder in builders):
            unknown = "checks unknown, as the files cannot be read" * (standings is None)
            rows.append(Row(text=dotted(f"Builder {code(name)}", unknown), session=session))
            rows += [check_row(code(it.tree.repo), name, session, it) for it in (standings or {}).get(name, [])]
        for name in dict.fromkeys(pull.builder for pull in pulls):
            rows += pull_rows(pulls, name)
        step = None if project.archived else _step(project)
        return Card(text="" if rows else "It has no spec yet.", rows=tuple(rows), actions=(step,) if step else ())


def project_row(project: Project, agents: Sequence[Agent] = ()) -> Row:
    """With several `agents`, a builder can be started on each."""
    id, kind, step = project.id, kind_to_read(project), _step(project)
    starts = [Action(label="Start a builder", command=f"builder start {id}"), *starts_on(project, agents)]
    moves = [
        Action(label=f"Mark as {status}", command=f"project {id} status {status}")
        for status in STATUSES
        if is_next_step(project.status, status)
    ]
    return Row(
        text=dotted(label(project), plain(project.status), plain(project.category)),
        state="done" if project.status in FINISHED else "idle",
        document=_document(project, kind) if kind else None,
        more=parts_of(project),
        menu=(
            *([step.but(style="default")] if step and step.command != starts[0].command else []),
            *starts,
            *moves,
            Action(label="Details", command=f"project {id}"),
        ),
    )


def starts_on(project: Project, agents: Sequence[Agent]) -> list[Action]:
    """A start on each of them, if there is a choice."""
    return [
        Action(label=f"Start a builder on {agent.label}", command=f"builder start {project.id} --with {agent.name}")
        for agent in (agents if agents[1:] else ())
    ]


def parts_of(project: Project) -> str:
    return f"project list parts {project.id}"


def _document(project: Project, kind: str) -> Document:
    return Document(name=project.files[kind], read=f"project read {project.id} {kind}")


def _step(project: Project) -> Action | None:
    """Beside rows that open its documents. An approval of one that has not been read shows it instead."""
    if (kind := gate_of(project)[0]) in DRAFTED and kind in project.files:
        return Action(label=f"Approve the {kind}", command=f"project {project.id} approve {kind}", style="primary")
    return next_step(project)


def describe_change(change: Change) -> str:
    what = f"{plain(change.old)} → {plain(change.new)}" if change.old else f"Added as {plain(change.new)}"
    if change.field != "status":
        what = f"{change.field.capitalize()} set to {plain(change.new) or 'none'}"
    return f"{what}, by {plain(change.by)}, {ago(change.at)}"
