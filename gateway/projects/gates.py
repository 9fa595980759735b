"""Moving a project from status to status, and the approvals that some of those moves stand for."""

from contextlib import suppress

from bindings.builders import BuilderStore
from bindings.projects import FINISHED, Project, is_next_step, set_repos
from bindings.store import DAY, Store
from gateway.contracts.cards import Action, Card
from gateway.contracts.commands import Call
from gateway.contracts.errors import Refused
from gateway.projects.checks.standing import Standings
from gateway.projects.drafts.documents import Documents, ProjectDocument, excerpt, gate_of, kind_to_read, next_step
from gateway.projects.drafts.drafters import Drafters, drafting_of
from gateway.projects.drafts.integration_rules import IntegrationRules
from gateway.projects.drafts.shown_versions import ShownVersions, subject_of
from gateway.projects.drafts.words import repos_in
from gateway.projects.files import Files
from gateway.projects.git import Git
from gateway.projects.names import pick_repo
from gateway.projects.orchestrator import Orchestrator
from gateway.projects.projects import GATES, Projects, label
from gateway.projects.pulls.records import Pulls, version_of_pulls
from gateway.projects.start import BuilderStarter
from gateway.projects.start_request import StartRequest
from gateway.projects.summary import ProjectSummaries
from gateway.toolkit.components import Component
from gateway.toolkit.markdown import code, paragraphs, plain
from gateway.toolkit.masking import Masker

_CHANGED = "⚠️ It has changed since it was shown, so nothing was approved."
_GIVEN_BY = dict(GATES.values())


class Gates(Component):
    _store: Store
    _mask: Masker
    _builders: BuilderStore
    _orchestrator: Orchestrator
    _files: Files
    _git: Git
    _projects: Projects
    _pulls: Pulls
    _standings: Standings
    _shown: ShownVersions
    _documents: Documents
    _summaries: ProjectSummaries
    _drafters: Drafters
    _rules: IntegrationRules
    _builder_starter: BuilderStarter

    async def set_status(self, call: Call, project: Project, status: str, version: str | None) -> Card:
        """It never prompts an agent."""
        async with self._orchestrator.one_at_a_time(project.id):
            project = (await self._projects.reload()).find(project.id)
            if status != project.status and (instead := await self._agree(call, project, status, version)):
                return instead
            return await self._move(call, project, status)

    async def approve(self, call: Call, project: Project, kind: str, version: str | None) -> Card | None:
        """A document that was shown. What follows it is drafted at once, if the spec was drafted too."""
        if kind == "rules" or (not kind and await self._drafters.rules_are_next(project)):
            return await self._approve_rules(call, project, version)
        async with self._orchestrator.one_at_a_time(project.id):
            project, key = (await self._projects.reload()).find(project.id), f"approving:{call.id}"
            # Kept, so that a gateway which dies after the edit does not go on to approve the next document.
            begun = await self._store.redis.get(key)
            if not (kind := begun or kind or gate_of(project)[0]):
                raise Refused(f"{label(project)} is {plain(project.status)}, so nothing waits for approval.")
            # After a second tap it is there already.
            if (status := _GIVEN_BY[kind]) != project.status and not is_next_step(project.status, status):
                has_become = "has become {} since" if version else "is {}"
                raise Refused(f"{label(project)} {has_become.format(plain(project.status))}, so nothing was done.")
            document = await self._documents.read(project, kind if kind != "review" else kind_to_read(project) or kind)
            if instead := await self._unless_shown(call, document, version, is_due=status != project.status):
                return instead
            if not begun:
                self._confirm(call, document, await self._moving(project, status))
                await self._store.write("SET", key, kind, "EX", 30 * DAY)
            if kind == "plan" and status != project.status and not project.repos:
                project = await self._take_repos(call, document)
            moved = await self._move(call, project, status)
        if kind == "spec" and await self._drafters.drafting(project, "spec"):
            if await self._drafters.is_working(project, "plan"):
                return Card(text=f"The spec of {label(project)} is approved, and its plan is on the way.")
            return await self._drafters.work_on(call, project.but(status=status), drafting_of(project, "plan"))
        return moved

    async def undo(self, call: Call, project: Project, change_id: str | None) -> Card:
        async with self._orchestrator.one_at_a_time(project.id):
            project = (await self._projects.reload()).find(project.id)
            # Kept, so that a gateway which dies after the edit does not undo the undoing.
            key, store = f"undoing:{call.id}", self._store
            if not (status := await store.redis.get(key)):
                moves = [change for change in await self._projects.changes(project.id) if change.field == "status"]
                if not moves or not moves[-1].old or change_id not in (None, moves[-1].id):
                    advice, now = code(f"!project {project.id} status VALUE"), plain(project.status)
                    raise Refused(f"There is nothing to undo: {label(project)} is {now}. Use {advice}.")
                status, tx = moves[-1].old, call.tx.sibling()
                if status != project.status:
                    call.confirm(await self._moving(project, status), implied=True)
                tx.put(key, status, 30 * DAY)
                await store.commit(tx)
            return await self._move(call, project, status)

    async def _approve_rules(self, call: Call, project: Project, version: str | None) -> Card | None:
        drafting = await self._drafters.drafting(project, "rules")
        if not (drafting and (start := drafting.start)):
            raise Refused(f"No rules of {label(project)} wait for approval. See its builders with `!builders`.")
        document = await self._drafters.read(project, drafting)
        if not document.text.strip():
            raise Refused(f"The rules are not written yet. Have them drafted with `!draft {project.id} rules`.")
        if instead := await self._unless_shown(call, document, version, is_due=True):
            return instead
        # An assistant's call is confirmed by the start, whose question carries the version of the rules.
        reply = await self._builder_starter.start_as(
            call,
            lambda loaded: StartRequest(
                loaded.find(project.id),
                list(start.repos),
                start.idle,
                start.name,
                is_quoted=True,
                rules=document.text,
                agent=start.agent,
            ),
        )
        await self._rules.settle(call, project, start.name)  # a start that is resumed does not agree on them again
        return reply

    async def _unless_shown(
        self, call: Call, document: ProjectDocument, version: str | None, *, is_due: bool
    ) -> Card | None:
        """The document, if this is not the text that the approval is for."""
        await self._drafters.require_idle(document.project, document.kind)
        seen = version or await self._shown.last(document.subject, call.person.id, [call.conversation])
        is_unread = not (seen or (call.by_agent and document.kind != "rules"))
        if (version or is_due) and (is_unread or seen not in ("", document.version)):
            return await self._drafters.show(call, document, _CHANGED if seen else "Read it first.")
        return None

    def _confirm(self, call: Call, document: ProjectDocument, question: str) -> None:
        rest = f"See the rest with `!project {document.project.id} show`."
        text = paragraphs(f"{question} That approves {code(document.path)}:", excerpt(self._mask(document.text), rest))
        call.confirm(text, implied=True, version=document.version)

    async def _take_repos(self, call: Call, plan: ProjectDocument) -> Project:
        """Those that the plan names. If one is unknown, the start asks."""
        with suppress(Refused):
            if named := repos_in(plan.text):
                sources = (await self._git.survey()).sources
                repos = tuple(dict.fromkeys(pick_repo(sources, name) for name in named))
                await self._projects.edit(lambda text: set_repos(text, plan.project.id, repos), call.person.name)
                return plan.project.but(repos=repos)
        return plan.project

    async def _agree(self, call: Call, project: Project, status: str, version: str | None) -> Card | None:
        """Return nothing once the move is agreed. If what it would approve has changed, return the new text."""
        kind = kind_to_read(project)
        if version and not is_next_step(project.status, status):
            raise Refused(f"{label(project)} has become {plain(project.status)} since, so nothing was done.")
        if version and status == "committed":
            if version != version_of_pulls(await self._pulls.all(project.id)):
                text = "⚠️ Its pull requests have changed since you were asked, so nothing was done."
                return await self._summaries.card(project, text)
        elif gate_of(project)[1] == status and (kind or version):
            if seen := version or await self._shown.last(subject_of(project), call.person.id, [call.conversation]):
                document = await self._documents.read(project, kind or gate_of(project)[0])
                if seen != document.version:
                    return await self._documents.show(call, document, _CHANGED)
            if call.by_agent and (file := (await self._files.read(project.files[kind]))[0]).exists:
                document = ProjectDocument(project, kind, project.files[kind], file.text)
                self._confirm(call, document, await self._moving(project, status))
                return None
        call.confirm(await self._moving(project, status), implied=is_next_step(project.status, status))
        return None

    async def _move(self, call: Call, project: Project, status: str) -> Card:
        if status != project.status:
            await self._projects.move(project, status, call.person.name)
        builders, advice = await self._builders.all(project.id), ""
        cleanups: tuple[Action, ...] = ()
        if status in (*FINISHED, "committed") and builders:
            commands = " and ".join(code(f"!builder cleanup {builder.name}") for builder in builders)
            advice = f" When you are ready, remove its builder{'s' if builders[1:] else ''} with {commands}."
            cleanups = tuple(
                Action(
                    label=f"Clean up {each.name}" if builders[1:] else "Clean up",
                    command=f"builder cleanup {each.name}",
                )
                for each in builders
            )
        elif status in ("planned", "implementing") and not builders:
            where = f", in {', '.join(map(code, project.repos))}," if project.repos else ""
            advice = f" Start on it{where} with `!builder start {project.id}`."
        step = None if builders else next_step(project.but(status=status))
        now = "is" if status == project.status else "is now"
        text = paragraphs(f"{label(project)} {now} {plain(status)}.{advice}", await self._checks(project, status))
        footer = "Or reply “clean up”" * (len(cleanups) == 1)
        return Card(text=text, footer=footer, actions=(step,) if step else cleanups)

    async def _moving(self, project: Project, status: str) -> str:
        if status == project.status:
            return f"{label(project)} is {plain(status)} already. Go on from there?"
        question = f"Move {label(project)} from {plain(project.status)} to {plain(status)}?"
        return paragraphs(await self._checks(project, status), question)

    async def _checks(self, project: Project, status: str) -> str:
        is_about_code = status in ("implemented", "committed", "integrated")
        return await self._standings.for_a_gate(project=project.id) if is_about_code else ""
