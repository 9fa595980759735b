"""Commands about the project list."""

import re
from functools import partial

from bindings.builders import BuilderStore
from bindings.projects import FINISHED, STATUSES, Project, ProjectList, add_project, is_next_step, parse, read_status
from bindings.store import DAY, Store
from gateway.contracts.cards import Action, Card, Document, File, Row
from gateway.contracts.commands import Call, Command
from gateway.contracts.errors import Refused
from gateway.projects.files import Files
from gateway.projects.names import project_file
from gateway.projects.orchestrator import Orchestrator
from gateway.projects.projects import GATES, Change, Projects, label, list_errors
from gateway.projects.pulls import Pulls, version_of_pulls
from gateway.projects.shown_versions import ShownVersions, version_of
from gateway.toolkit.components import Component
from gateway.toolkit.editing import read_selection
from gateway.toolkit.markdown import code, escape, fence, paragraphs, plain
from gateway.toolkit.masking import Masker
from gateway.toolkit.splitting import cut
from gateway.toolkit.wording import ago, count, dotted, first_word, straighten, unquote

MAX_LISTED, MAX_UNFOLDED, MAX_PROBLEMS = 25, 1000, 5
LONGEST_TITLE = 200
LONGEST_EXCERPT = 2500
_ORDER = ("implemented", "committed", "implementing", "planned", "specified", "conceived")
_ACTION = re.compile(
    r"(?P<project>.*\S)\s++(?:status[\s:=]++(?P<status>[^@]+)(?:@(?P<version>\w+))?"
    r"|(?P<undo>undo)(?:\s+(?P<change>\w{20}))?|(?P<show>show))",
    re.IGNORECASE | re.DOTALL,
)


class ProjectCommands(Component):
    _store: Store
    _mask: Masker
    _builders: BuilderStore
    _orchestrator: Orchestrator
    _files: Files
    _projects: Projects
    _pulls: Pulls
    _shown: ShownVersions

    def commands(self) -> list[Command]:
        tool, hidden = partial(Command, slow=True, tool=True), partial(Command, slow=True, hidden=True)
        about_one = "Show a project or its spec or plan, or change its status"
        return [
            tool("projects", "List projects", self.projects, "[all|STATUS|CATEGORY|WORDS]", view="Projects"),
            tool("project", about_one, self.project, "ID [show|status VALUE|undo]"),
            tool("project new", "Add a project to the list", self.new, "TITLE", selection="New Project"),
            Command("project list accept", "Take a list that looks cut short as it is", self.accept, slow=True),
            Command("project list restore", "Put back the list from before it was cut short", self.restore, slow=True),
            hidden("project list rest", "The projects beyond the first", self.rest, "[WORDS]"),
            hidden("project read", "A project's spec, plan or review", self.read, "ID KIND"),
        ]

    async def projects(self, call: Call) -> Card:
        loaded, words = await self._projects.load_or_recall(), unquote(call.text)
        everything = list(loaded.list.projects)
        if not everything and not loaded.list.problems:
            return Card(text="There are no projects in `.ai/projectlist.md` yet. Add one with `!project new TITLE`.")
        shown, problems = _chosen(loaded.list, words), loaded.list.problems
        rows = [project_row(project) for project in shown[:MAX_LISTED]]
        if shown[MAX_LISTED:]:
            rest = f"and {len(shown) - MAX_LISTED:,} more: narrow it with a word or a status"
            rows.append(Row(text=rest, more=f"project list rest {words}".strip()))
        for problem in problems[:MAX_PROBLEMS]:
            where = "Archive line" if problem.archived else "Line"
            rows.append(Row(text=f"⚠️ {where} {problem.line}: {escape(problem.text)}"))
        if problems[MAX_PROBLEMS:]:
            rows.append(Row(text=f"⚠️ and {count(len(problems) - MAX_PROBLEMS, 'more problem')}"))
        heading = f"{len(shown):,} of {count(len(everything), 'project')}{'' if words else ' are open'}"
        return Card(
            text=paragraphs(loaded.caveat, heading + (":" if shown else ".")),
            rows=tuple(rows),
            footer="See one with `!project ID`",
        )

    async def rest(self, call: Call) -> Card:
        rest = _chosen((await self._projects.load_or_recall()).list, unquote(call.text))[MAX_LISTED:]
        rows = [project_row(project) for project in rest[:MAX_UNFOLDED]]
        if rest[MAX_UNFOLDED:]:
            rows.append(Row(text=f"and {len(rest) - MAX_UNFOLDED:,} more: find one with `!projects WORDS`"))
        return Card(rows=tuple(rows)) if rows else Card(text="There are no more.")

    async def accept(self, call: Call) -> Card:
        def confirm(flaw: str, version: str) -> None:
            otherwise = "If it was cut off by mistake, cancel and use `!project list restore`."
            call.confirm(f"{flaw}. Is it meant to be so? {otherwise}", version=version)

        was_cut = await self._projects.accept(confirm)
        return Card(text="The project list is taken as it is." if was_cut else "The project list is whole.")

    async def restore(self, call: Call) -> Card:
        def confirm(flaw: str, version: str) -> None:
            call.confirm(f"{flaw}. Put back the last whole copy that Patchbay read?", version=version)

        kept = await self._projects.restore(confirm, f"cut-{call.id[:6]}")
        where = f" What was there is kept as {' and '.join(map(code, kept))}." if kept else ""
        return Card(text=f"The project list is restored.{where}")

    async def project(self, call: Call) -> Card:
        text = straighten(call.text)
        if not text:
            raise Refused("Say which project, by its number or words of its title. See them with `!projects`.")
        if not (action := _ACTION.fullmatch(text)):
            loaded = await self._projects.load_or_recall()
            query = re.sub(r"(?i)^(#?\d+)\s+status$", r"\1", text)
            return await self._card(loaded.find(unquote(query)), loaded.caveat)
        project = (await self._projects.load()).find(unquote(action["project"]))
        if action["show"]:
            return await self._show(call, project)
        if action["undo"]:
            async with self._orchestrator.one_at_a_time(project.id):
                return await self._undo(call, (await self._projects.reload()).find(project.id), action["change"])
        with list_errors():
            status = read_status(unquote(action["status"]))
        return await self._set_status(call, project, status, action["version"])

    async def mark_committed(self, call: Call, id: str, version: str) -> Card:
        return await self._set_status(call, (await self._projects.load()).find(id), "committed", version)

    async def _set_status(self, call: Call, project: Project, status: str, version: str | None) -> Card:
        async with self._orchestrator.one_at_a_time(project.id):
            project = (await self._projects.reload()).find(project.id)
            if status != project.status and (instead := await self._agree(call, project, status, version)):
                return instead
            return await self._move(call, project, status)

    async def new(self, call: Call) -> Card:
        typed, selection = read_selection(call.text)
        title = " ".join(typed.split())
        title = title[1:-1] if re.fullmatch(r'["“][^"“”]+["”]', title) else title
        if not 0 < len(title) <= LONGEST_TITLE:
            raise Refused(f"Give a title of up to {LONGEST_TITLE} characters: `!project new Rate limiting`.")
        call.confirm(f"Add the project **{plain(title)}** to the list?", implied=True)
        async with self._orchestrator.one_at_a_time("new project"):
            # Kept, so that a gateway which dies after the edit does not add it again under the next number.
            key, next_id = f"new-project:{call.id}", (await self._projects.load()).list.next_id
            id = await self._store.write("SET", key, next_id, "NX", "GET", "EX", 30 * DAY) or next_id

            def add(text: str) -> str:
                there = parse(text).get(id)
                return text if there and there.title == title else add_project(text, id, title)

            await self._projects.edit(add, call.person.name)
        notes = ""
        if selection:
            path = project_file((await self._projects.load()).find(id), f"{id}-notes.md")
            await self._files.write(path, f"# {title}\n\nFrom {code(selection.path)}:\n\n{fence(selection.text)}\n")
            notes = f", with your selection in {code(path)}"
        return Card(text=f"Added **{id} {plain(title)}** as conceived{notes}. Start on it with `!builder start {id}`.")

    async def read(self, call: Call) -> Card:
        id, kind = first_word(call.text)
        project = (await self._projects.load()).find(id)
        if kind not in project.files:
            missing = plain(kind, 20) or "such file"
            raise Refused(f"{label(project)} names no {missing}. Add it under `files` in the list.")
        path = project.files[kind]
        text = await self._document(path)
        if path == _path_to_read(project):
            await self._shown.note(call, project, version_of(path, text), in_a_view=True)
        return Card(files=(_as_file(path, text),))

    async def _agree(self, call: Call, project: Project, status: str, version: str | None) -> Card | None:
        """Return nothing once the move is agreed. If what it would approve has changed, return the new text."""
        path = _path_to_read(project)
        if version and not is_next_step(project.status, status):
            raise Refused(f"{label(project)} has become {plain(project.status)} since, so nothing was done.")
        if version and status == "committed":
            pulls = await self._pulls.all(project.id)
            if version != version_of_pulls(pulls):
                text = "⚠️ Its pull requests have changed since you were asked, so nothing was done."
                return await self._card(project, text)
        elif GATES.get(project.status, ("", ""))[1] == status and (path or version):
            if seen := version or await self._shown.last(call, project):
                text = await self._document(path) if path else ""
                if seen != version_of(path, text):
                    warning = "⚠️ It has changed since it was shown, so nothing was approved."
                    return await self._show(call, project, warning)
            if call.by_agent and (file := (await self._files.read(path))[0]).exists:
                question = f"{_moving(project, status)} That approves {code(path)}:"
                excerpt = _excerpt(self._mask(file.text), f"See the rest with `!project {project.id} show`.")
                call.confirm(paragraphs(question, excerpt), version=version_of(path, file.text))
                return None
        call.confirm(_moving(project, status), implied=is_next_step(project.status, status))
        return None

    async def _document(self, path: str) -> str:
        [file] = await self._files.read(path)
        if not file.exists:
            raise Refused(f"The workspace has no file {code(path)}. Write it, or correct `files` in the list.")
        return file.text

    async def _move(self, call: Call, project: Project, status: str) -> Card:
        if status == project.status:
            return Card(text=f"{label(project)} is {plain(status)}.")
        await self._projects.move(project, status, call.person.name)
        builders = await self._builders.all(project.id)
        advice = ""
        if status in FINISHED and builders:
            commands = " and ".join(code(f"!builder cleanup {builder.name}") for builder in builders)
            advice = f" When you are ready, remove its builder{'s' if builders[1:] else ''} with {commands}."
        elif status in ("planned", "implementing") and not builders:
            advice = f" Start on it with `!builder start {project.id}`."
        return Card(text=f"{label(project)} is now {plain(status)}.{advice}")

    async def _undo(self, call: Call, project: Project, change_id: str | None) -> Card:
        # Kept, so that a gateway which dies after the edit does not undo the undoing.
        key, store = f"undoing:{call.id}", self._store
        if not (status := await store.redis.get(key)):
            moves = [change for change in await self._projects.changes(project.id) if change.field == "status"]
            if not moves or not moves[-1].old or change_id not in (None, moves[-1].id):
                advice = code(f"!project {project.id} status VALUE")
                raise Refused(f"There is nothing to undo: {label(project)} is {plain(project.status)}. Use {advice}.")
            status, tx = moves[-1].old, call.tx.sibling()
            if status != project.status:
                call.confirm(_moving(project, status), implied=True)
            tx.put(key, status, 30 * DAY)
            await store.commit(tx)
        return await self._move(call, project, status)

    async def _show(self, call: Call, project: Project, warning: str = "") -> Card:
        if not (path := _path_to_read(project)):
            raise Refused(f"{label(project)} names no spec or plan. Add one under `files` in the list.")
        written, approved = await self._document(path), GATES.get(project.status, ("", ""))[1]
        text, version = self._mask(written), version_of(path, written)
        if not call.by_agent:
            await self._shown.note(call, project, version)
        approve = f"project {project.id} status {approved}"
        return Card(
            text=paragraphs(warning, f"{label(project)} · {code(path)}", _excerpt(text, "The whole file is attached.")),
            files=(_as_file(path, text),) if len(text) > LONGEST_EXCERPT else (),
            footer=f"Approve with `!{approve}`" if approved else "",
            actions=(Action(label="Approve", command=f"{approve} @{version}", style="primary"),) if approved else (),
        )

    async def _card(self, project: Project, caveat: str) -> Card:
        rows = [f"{plain(kind.capitalize())}: {code(path)}" for kind, path in project.files.items()]
        rows += [f"Repositories: {', '.join(map(code, project.repos))}"] if project.repos else []
        rows += [f"Chat: {plain(chat.platform)} {code(chat.channel_id)}" for chat in project.chats]
        for builder in await self._builders.all(project.id):
            rows.append(f"Builder: {code(builder.name)}{', stopped' if builder.stopped else ''}")
        rows += [f"Pull request: {pull.link}, {pull.state}" for pull in await self._pulls.all(project.id)]
        rows += map(describe_change, (await self._projects.changes(project.id))[-4:])
        heading = dotted(label(project), plain(project.status), plain(project.priority), plain(project.category))
        following = next((status for status in STATUSES if is_next_step(project.status, status)), "")
        next_step = (
            f"builder start {project.id}" if following == "implementing" else f"project {project.id} status {following}"
        )
        return Card(
            text=paragraphs(caveat, heading, plain(project.summary, 400)),
            rows=tuple(Row(text=row) for row in rows),
            footer=f"Next: `!{next_step}`" if following and not project.archived else "",
        )


def _as_file(path: str, text: str) -> File:
    return File(name=path.rpartition("/")[2], mime="text/markdown", content=text.encode())


def _moving(project: Project, status: str) -> str:
    return f"Move {label(project)} from {plain(project.status)} to {plain(status)}?"


def _path_to_read(project: Project) -> str:
    """The document that is next to be approved, or else the one that says most."""
    kinds = (GATES.get(project.status, ("",))[0], "plan", "spec")
    return next((project.files[kind] for kind in kinds if kind in project.files), "")


def _excerpt(text: str, rest_is_at: str) -> str:
    return f"{cut(text, LONGEST_EXCERPT)[0]}\n\n_{rest_is_at}_" if len(text) > LONGEST_EXCERPT else text


def _chosen(listed: ProjectList, words: str) -> list[Project]:
    if not words:
        found = [project for project in listed.projects if not project.archived and project.status not in FINISHED]
    else:
        found = list(listed.projects) if words.lower() == "all" else listed.filter(words)
    return sorted(found, key=lambda project: _ORDER.index(project.status) if project.status in _ORDER else len(_ORDER))


def project_row(project: Project) -> Row:
    id = project.id
    moves = [
        Action(label=f"Mark as {status}", command=f"project {id} status {status}")
        for status in STATUSES
        if is_next_step(project.status, status)
    ]
    kind = next((kind for kind in (GATES.get(project.status, ("",))[0], "plan", "spec") if kind in project.files), "")
    return Row(
        text=dotted(label(project), plain(project.status), plain(project.category)),
        state="done" if project.status in FINISHED else "idle",
        document=Document(name=project.files[kind], read=f"project read {id} {kind}") if kind else None,
        menu=(
            Action(label="Start a builder", command=f"builder start {id}"),
            *moves,
            Action(label="Details", command=f"project {id}"),
        ),
    )


def describe_change(change: Change) -> str:
    what = f"{plain(change.old)} → {plain(change.new)}" if change.old else f"Added as {plain(change.new)}"
    if change.field != "status":
        what = f"{change.field.capitalize()} set to {plain(change.new) or 'none'}"
    return f"{what}, by {plain(change.by)}, {ago(change.at)}"
