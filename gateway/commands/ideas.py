"""Commands that take an idea to an approved plan."""

import posixpath
from functools import partial

from bindings.builders import ChatAssignmentStore
from bindings.projects import Project
from gateway.contracts.cards import Card
from gateway.contracts.commands import Call, Command
from gateway.contracts.errors import Refused
from gateway.projects.drafts.documents import DRAFTED
from gateway.projects.drafts.drafters import Drafters, Drafting, drafting_of
from gateway.projects.drafts.words import title_of
from gateway.projects.files import Files
from gateway.projects.names import builder_name, kebab, project_file
from gateway.projects.projects import Projects, label, require_listed
from gateway.toolkit.components import Component
from gateway.toolkit.markdown import code, fence, paragraphs
from gateway.toolkit.masking import Masker
from gateway.toolkit.wording import first_argument, first_word


class IdeaCommands(Component):
    _mask: Masker
    _assignments: ChatAssignmentStore
    _files: Files
    _projects: Projects
    _drafters: Drafters

    def commands(self) -> list[Command]:
        prompt = partial(Command, slow=True, prompts=True, tool=True)
        return [
            prompt("idea", "Add a project for an idea, and have its spec drafted", self.idea, "TEXT"),
            prompt("draft", "Have a project's spec or plan drafted", self.draft, "ID [spec|plan] [TEXT]"),
            prompt("amend", "Have a drafted spec, plan or rules changed", self.amend, "ID [spec|plan|rules] TEXT"),
            Command("draft later", "Leave a draft, and talk of something else", self.later, "[ID]"),
        ]

    async def idea(self, call: Call) -> None:
        names = [attachment.name for attachment in call.message.attachments]
        # The list and the idea's file get committed.
        idea = self._mask(paragraphs(call.text, f"Sent with {', '.join(names)}." if names else ""))
        if not (title := title_of(self._mask(call.text)) or title_of(posixpath.splitext("".join(names[:1]))[0])):
            raise Refused("Add the idea, in as many words as you like: `!idea let people export their orders`.")
        call.confirm(f"Add a project for this idea, and have its spec drafted?\n{fence(idea)}", implied=True)
        assignment = await self._assignments.at(call.conversation)
        async with self._projects.new_id(call.id) as id:
            project = Project(id=id, title=title, status="conceived")
            if assignment and (category := kebab(assignment.category)):
                project = project.but(folder=f".ai/projects/{category}/{builder_name(project)}", category=category)
            if is_more := idea != title:
                project = project.but(files={"idea": project_file(project, f"{id}-idea.md")})
            # First, so that a prompt which is refused leaves no project behind.
            words = f"The idea:\n\n{idea}" if is_more else ""
            await self._drafters.begin(call, project, drafting_of(project, "spec"), words)
            await self._projects.add(project, call.person.name)
        for path in project.files.values():
            await self._files.write(path, f"{idea}\n")

    async def draft(self, call: Call) -> Card | None:
        return await self._work_on(call, *await self._read(call, "Use `!draft ID`"))

    async def amend(self, call: Call) -> Card | None:
        project, drafting, words = await self._read(call, "Use `!amend ID TEXT`")
        if not words and call.message.is_only_words:
            raise Refused(f"Add what should change: `!amend {project.id} leave out the admin page`.")
        return await self._work_on(call, project, drafting, words)

    async def later(self, call: Call) -> Card:
        """Being the latest message is all that its reply has to do."""
        again = code(f"!project {call.text if call.text.isdecimal() else 'ID'} show")
        return Card(text=f"It will keep, and what you write next is not for it. Come back to it with {again}.")

    async def _work_on(self, call: Call, project: Project, drafting: Drafting, words: str) -> Card | None:
        question = f"Have an agent work on the {drafting.kind} of {label(project)}?"
        call.confirm(paragraphs(question, words and fence(words)), implied=True)
        return await self._drafters.work_on(call, project, drafting, words)

    async def _read(self, call: Call, usage: str) -> tuple[Project, Drafting, str]:
        which, words = first_argument(call.text)
        if not which.strip("#:,").isdecimal():  # words of a title could not be told from those for the agent
            raise Refused(f"{usage}, with the project's number. Find that with `!projects`.")
        require_listed(project := (await self._projects.load()).find(which.rstrip(":,")))
        draftings = {"spec": drafting_of(project, "spec")}
        if project.status != "conceived":
            draftings["plan"] = drafting_of(project, "plan")
        if rules := await self._drafters.drafting(project, "rules"):
            draftings["rules"] = rules
        word, rest = first_word(words)
        # Alone or before a colon, it can only be the document's name. Otherwise it is also the start of a sentence.
        if (kind := word.rstrip(":,")) in DRAFTED and (kind != word or not rest):
            if kind not in draftings:
                raise Refused(_too_early(project, kind))
            words = rest
        return project, draftings.get(kind) or [*draftings.values()][-1], words


def _too_early(project: Project, kind: str) -> str:
    if kind == "plan":
        return f"The spec of {label(project)} comes first. Use `!draft {project.id} spec`."
    another = code(f"!builder start {project.id} NAME")
    return f"Rules are drafted when {label(project)} gets a second builder. Start one with {another}."
