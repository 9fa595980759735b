"""Commands about the project list."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from bindings.projects import FINISHED, Project, ProjectList, read_status
from gateway.commands.project_edits import ProjectEdits
from gateway.contracts.cards import Card, Row
from gateway.contracts.commands import Call, Command
from gateway.contracts.errors import Refused
from gateway.projects.drafts.documents import Documents, as_file, kind_to_read
from gateway.projects.drafts.drafters import Drafters
from gateway.projects.drafts.shown_versions import ShownVersions
from gateway.projects.files import Files
from gateway.projects.gates import Gates
from gateway.projects.names import rules_file
from gateway.projects.projects import LoadedList, Projects, label, list_errors
from gateway.projects.summary import ProjectSummaries, project_row
from gateway.sessions.agents import Agents
from gateway.toolkit.commands import refuse_words
from gateway.toolkit.components import Component
from gateway.toolkit.markdown import code, escape, paragraphs
from gateway.toolkit.wording import count, first_word, straighten, unquote

MAX_LISTED, MAX_UNFOLDED, MAX_PROBLEMS = 25, 1000, 5
"""Limit (projects): Rows in `!projects`.
Limit (projects): Further projects that the editor can unfold."""
LONGEST_QUERY = 250
_ORDER = ("implemented", "committed", "implementing", "planned", "specified", "conceived")
_ACTION = re.compile(
    r"status[\s:=]++(?P<status>[^@]+)(?:@(?P<version>\w+))?"
    r"|(?P<undo>undo)(?:\s+(?P<change>\w{20}))?"
    r"|show(?:\s+me)?(?:\s+the)?(?:\s+(?P<shown>[\w-]+))?\.?"
    r"|(?P<approve>approve)(?:\s+the)?(?:\s+(?P<kind>spec|plan|review|rules))?(?:\s+@(?P<seen>\w+))?[.!]?"
    r"|rename\b[\s:]*+(?P<title>.*)"
    r"|repo(?:s|sitory|sitories)?\b[\s:=]*+(?P<repos>.*)",
    re.IGNORECASE | re.DOTALL,
)


class ProjectCommands(Component):
    _agents: Agents
    _files: Files
    _projects: Projects
    _shown: ShownVersions
    _documents: Documents
    _summaries: ProjectSummaries
    _drafters: Drafters
    _gates: Gates
    _edits: ProjectEdits

    def commands(self) -> list[Command]:
        tool, hidden = partial(Command, slow=True, tool=True), partial(Command, slow=True, hidden=True)
        about_one = "Show a project or its spec or plan, approve that, or change its entry"
        actions = "ID [show [spec|plan]|approve|status VALUE|undo|rename TITLE|repos REPO …]"
        return [
            tool("projects", "List projects", self.projects, "[all|STATUS|CATEGORY|WORDS]", view="Projects"),
            tool("project", about_one, self.project, actions),
            tool("project new", "Add a project to the list", self._edits.new, "TITLE", selection="New Project"),
            Command("project list accept", "Take a list that looks cut short as it is", self.accept, slow=True),
            Command("project list restore", "Put back the list from before it was cut short", self.restore, slow=True),
            hidden("project list rest", "The projects beyond the first", self.rest, "[WORDS]"),
            hidden("project list parts", "A project's documents, checks and pull requests", self.parts, "ID"),
            hidden("project read", "A project's spec, plan or review", self.read, "ID KIND"),
        ]

    async def projects(self, call: Call) -> Card:
        loaded, words = await self._projects.load_or_recall(), unquote(call.text)
        everything = list(loaded.list.projects)
        if not everything and not loaded.list.problems:
            advice = "Add one with `!project new TITLE`, or have its spec drafted too with `!idea TEXT`."
            return Card(text=f"There are no projects in `.ai/projectlist.md` yet. {advice}")
        shown, problems = _chosen(loaded.list, words), loaded.list.problems
        rows = [project_row(project, self._agents.choosable) for project in shown[:MAX_LISTED]]
        if shown[MAX_LISTED:]:
            rest = f"and {len(shown) - MAX_LISTED:,} more: narrow it with a word or a status"
            rows.append(Row(text=rest, more=f"project list rest {words}".strip()))
        for problem in problems[:MAX_PROBLEMS]:
            where = "Archive line" if problem.archived else "Line"
            rows.append(Row(text=f"⚠️ {where} {problem.line}: {escape(problem.text)}"))
        if problems[MAX_PROBLEMS:]:
            rows.append(Row(text=f"⚠️ and {count(len(problems) - MAX_PROBLEMS, 'more problem')}"))
        heading = f"{len(shown):,} of {count(len(everything), 'project')}{'' if words else ' are open'}"
        if words and not shown:
            heading = f"No project matches {code(words, 60)}. See all {len(everything):,} with `!projects all`"
        return Card(
            text=paragraphs(loaded.caveat, heading + (":" if shown else ".")),
            rows=tuple(rows),
            footer="See one with `!project ID`",
        )

    async def rest(self, call: Call) -> Card:
        rest = _chosen((await self._projects.load_or_recall()).list, unquote(call.text))[MAX_LISTED:]
        rows = [project_row(project, self._agents.choosable) for project in rest[:MAX_UNFOLDED]]
        if rest[MAX_UNFOLDED:]:
            rows.append(Row(text=f"and {len(rest) - MAX_UNFOLDED:,} more: find one with `!projects WORDS`"))
        return Card(rows=tuple(rows)) if rows else Card(text="There are no more.")

    async def parts(self, call: Call) -> Card:
        return await self._summaries.parts((await self._projects.load_or_recall()).find(call.text))

    async def accept(self, call: Call) -> Card:
        refuse_words("project list accept", call.text)

        def confirm(flaw: str, version: str) -> None:
            otherwise = "If it was cut off by mistake, cancel and use `!project list restore`."
            call.confirm(f"{flaw}. Is it meant to be so? {otherwise}", version=version)

        was_cut = await self._projects.accept(confirm)
        return Card(text="The project list is taken as it is." if was_cut else "The project list is whole.")

    async def restore(self, call: Call) -> Card:
        refuse_words("project list restore", call.text)

        def confirm(flaw: str, version: str) -> None:
            call.confirm(f"{flaw}. Put back the last whole copy that Patchbay read?", version=version)

        kept = await self._projects.restore(confirm, f"cut-{call.id[:6]}")
        where = f" What was there is kept as {' and '.join(map(code, kept))}." if kept else ""
        return Card(text=f"The project list is restored.{where}")

    async def project(self, call: Call) -> Card | None:
        if not call.text:
            raise Refused("Say which project, by its number or words of its title. See them with `!projects`.")
        if not (readings := list(_readings(call.text))):
            loaded = await self._projects.load_or_recall()
            query = re.sub(r"(?i)^(#?\d+)\s+status$", r"\1", straighten(call.text))
            return await self._summaries.card(_find(loaded, unquote(query)), loaded.caveat)
        project, action = _meant(await self._projects.load(), call.text, readings)
        if not action:
            return await self._summaries.card(project, "")
        if action["status"]:
            with list_errors():
                status = read_status(unquote(action["status"]))
            return await self._gates.set_status(call, project, status, action["version"])
        if action["undo"]:
            return await self._gates.undo(call, project, action["change"])
        if action["approve"]:
            return await self._gates.approve(call, project, (action["kind"] or "").lower(), action["seen"])
        if action["title"] is not None:
            return await self._edits.rename(call, project, action["title"])
        if action["repos"] is not None:
            return await self._edits.repos(call, project, action["repos"])
        return await self._show(call, project, (action["shown"] or "").lower())

    async def mark_committed(self, call: Call, id: str, version: str) -> Card:
        return await self._gates.set_status(call, (await self._projects.load()).find(id), "committed", version)

    async def read(self, call: Call) -> Card:
        id, kind = first_word(call.text)
        document = await self._documents.read((await self._projects.load()).find(id), kind)
        if document.approves:
            await self._shown.note(call, document.subject, document.version, in_a_view=True)
        return Card(files=(as_file(document.path, document.text),))

    async def _show(self, call: Call, project: Project, kind: str) -> Card:
        are_meant = kind == "rules" or (not kind and await self._drafters.rules_are_next(project))
        drafting = await self._drafters.drafting(project, "rules") if are_meant else None
        if drafting and (rules := await self._drafters.read(project, drafting)).text.strip():
            return await self._drafters.show(call, rules)
        if kind == "rules" and kind not in project.files:
            if not (await self._files.read(path := rules_file(project)))[0].exists:
                raise Refused(f"{label(project)} has no rules. They are agreed when a second builder starts.")
            project = project.but(files=project.files | {kind: path})
        if not (kind := kind or kind_to_read(project)):
            draft = f"Have one drafted with `!draft {project.id}`"
            raise Refused(f"{label(project)} names no spec or plan. {draft}, or add one under `files` in the list.")
        return await self._drafters.show(call, await self._documents.read(project, kind))


def _readings(text: str) -> Iterator[tuple[str, re.Match[str]]]:
    """Each way to split it into a project and what to do with that, the shortest project first."""
    for gap in re.finditer(r"\s+", text[:LONGEST_QUERY]):
        if action := _ACTION.fullmatch(text, gap.end()):
            yield unquote(text[: gap.start()]).rstrip(":,"), action


def _meant(
    loaded: LoadedList, text: str, readings: list[tuple[str, re.Match[str]]]
) -> tuple[Project, re.Match[str] | None]:
    """A title can hold a word such as `rename`, so as many words as possible name the project."""
    (shortest, action), *longer = readings
    if not shortest.lstrip("#").isdecimal():
        for query, other in ((unquote(text), None), *reversed(longer)):
            with suppress(Refused):
                return loaded.find(query), other
    return _find(loaded, shortest), action


def _find(loaded: LoadedList, query: str) -> Project:
    """After a project's number, words that are no title's were meant as something to do with it."""
    try:
        return loaded.find(query)
    except Refused:
        number, rest = first_word(query)
        if not (rest and loaded.list.get(id := number.strip("#:,").zfill(4))):
            raise
    forms = ("show spec", "show plan", "approve", "status VALUE", "rename TITLE", "repos +REPO")
    raise Refused(
        f"After `!project {id}`, use one of: {', '.join(map(code, forms))}. "
        f"To start its builder, use `!builder start {id}`."
    )


def _chosen(listed: ProjectList, words: str) -> list[Project]:
    if not words:
        found = [project for project in listed.projects if not project.archived and project.status not in FINISHED]
    else:
        found = list(listed.projects) if words.lower() == "all" else listed.filter(words)
    return sorted(found, key=lambda project: _ORDER.index(project.status) if project.status in _ORDER else len(_ORDER))
