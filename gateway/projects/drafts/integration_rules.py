"""The rules between a project's builders, which are agreed before another one starts."""

import re

from bindings.projects import Project
from gateway.contracts.cards import Card
from gateway.contracts.commands import Call
from gateway.contracts.errors import Refused
from gateway.contracts.requests import Option, Question
from gateway.projects.drafts.drafters import Drafters, Drafting, WaitingStart
from gateway.projects.files import Files
from gateway.projects.names import rules_file
from gateway.projects.orchestrator import Orchestrator
from gateway.toolkit.components import Component
from gateway.toolkit.markdown import code
from gateway.toolkit.wording import unquote

_NO_RULES, _SAVED_RULES, _DRAFT = "None", "Keep the saved rules", "Draft them"


class IntegrationRules(Component):
    _orchestrator: Orchestrator
    _files: Files
    _drafters: Drafters

    async def agree(self, call: Call, project: Project, name: str, siblings: list[str], agreed: str) -> str | None:
        """All the rules, to be saved. Empty if there are no new ones, and None if they are to be drafted."""
        [saved] = await self._files.read(rules_file(project))
        new = agreed or await self._ask(call, project, name, siblings, are_saved=saved.exists)
        if new is not None:
            await self.settle(call, project, name)
        if not new:
            return new
        return saved.text if new.strip() in saved.text else f"{saved.text}\n{new.strip()}\n".lstrip()

    async def settle(self, call: Call, project: Project, name: str) -> None:
        """That builder is starting, so any draft for it waits no longer."""
        drafting = await self._drafters.drafting(project, "rules")
        if drafting and drafting.start and drafting.start.name == name:
            why = f"The rules for {code(name)} are agreed. To change them, edit {code(rules_file(project))}."
            await self._drafters.close(call.tx, project, "rules", why)

    async def draft(self, call: Call, project: Project, start: WaitingStart, siblings: list[str]) -> Card | None:
        """In a file of their own, since builders are given whatever the saved one holds."""
        occasion = (
            f"The builder {start.name} is about to start, in {', '.join(start.repos)}. Its name stands for its part. "
            f"It works beside {', '.join(siblings)}, whose work so far is in .builders/."
        )
        drafting = Drafting(
            kind="rules", path=f".patchbay/drafts/{start.name}-rules.md", start=start, occasion=occasion
        )
        return await self._drafters.work_on(call, project, drafting)

    async def _ask(
        self, call: Call, project: Project, name: str, siblings: list[str], *, are_saved: bool
    ) -> str | None:
        question = Question(
            text=f"Project {project.id} already has {', '.join(siblings)}. By what rules will the work of {name} fit "
            "in? Have them drafted, or send !answer with the rules, a path in the workspace, or an attached file.",
            options=(Option(label=_SAVED_RULES if are_saved else _NO_RULES), Option(label=_DRAFT)),
        )
        [answer] = call.ask(question)
        word = answer.strip(" .!").lower()
        if word in (_DRAFT.lower(), "draft"):
            return None
        if word in (_NO_RULES.lower(), _SAVED_RULES.lower(), "no rules"):
            return ""
        if re.fullmatch(r"\S+\.[a-z]{1,8}", path := unquote(answer), re.IGNORECASE) and "://" not in path:
            [file] = await self._files.read(path.removeprefix(f"{await self._orchestrator.root()}/"))
            if not file.exists:
                raise Refused(f"The workspace has no file {code(path)}. Start the builder again with another answer.")
            return file.text
        return answer
