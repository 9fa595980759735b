"""Adding an entry to the project list, and changing its title or repositories."""

import re

from bindings.builders import BuilderStore
from bindings.projects import Project, forget_repos, set_repos, set_title
from bindings.sessions import SessionStore
from gateway.contracts.cards import Action, Card
from gateway.contracts.commands import Call
from gateway.contracts.errors import Refused
from gateway.projects.builder_sessions import BuilderSessions
from gateway.projects.files import Files
from gateway.projects.git import Git
from gateway.projects.names import as_argument, pick_repo, project_file
from gateway.projects.orchestrator import Orchestrator
from gateway.projects.projects import Projects, label, require_listed
from gateway.toolkit.components import Component
from gateway.toolkit.editing import read_selection
from gateway.toolkit.markdown import code, fence, plain
from gateway.toolkit.wording import arguments

LONGEST_TITLE = 200


class ProjectEdits(Component):
    _sessions: SessionStore
    _builders: BuilderStore
    _orchestrator: Orchestrator
    _files: Files
    _git: Git
    _projects: Projects
    _builder_sessions: BuilderSessions

    async def new(self, call: Call) -> Card:
        typed, selection = read_selection(call.text)
        title = _title(typed, "project new")
        call.confirm(f"Add the project **{plain(title)}** to the list?", implied=True)
        async with self._projects.new_id(call.id) as id:
            await self._projects.add(Project(id=id, title=title), call.person.name)
        notes = ""
        if selection:
            path = project_file((await self._projects.load()).find(id), f"{id}-notes.md")
            await self._files.write(path, f"# {title}\n\nFrom {code(selection.path)}:\n\n{fence(selection.text)}\n")
            notes = f", with your selection in {code(path)}"
        return Card(
            text=f"Added **{id} {plain(title)}** as conceived{notes}. Start on it with `!builder start {id}`.",
            actions=(Action(label="Draft the spec", command=f"draft {id} spec"),),
        )

    async def rename(self, call: Call, project: Project, typed: str) -> Card:
        """Nothing else goes by the title, so builders, branches, files and chats keep their names."""
        require_listed(project)
        renamed = project.but(title=_title(re.sub(r"^to\s+", "", typed), f"project {project.id} rename"))
        if renamed != project:
            call.confirm(f"Rename {label(project)} to **{plain(renamed.title)}**?", implied=True)
        await self._projects.edit(lambda text: set_title(text, project.id, renamed.title), call.person.name)
        builders = await self._builders.all(project.id)
        for builder in builders:
            if session := await self._sessions.get(builder.session):
                self._sessions.update(call.tx, session, brief=await self._builder_sessions.brief(builder.name, renamed))
        kept = " Its builders and their branches keep their names." if builders else ""
        return Card(text=f"Project {project.id} is now called **{plain(renamed.title)}**.{kept}")

    async def repos(self, call: Call, project: Project, typed: str) -> Card:
        """Names replace the project's repositories, unless each has a `+` or `-` in front."""
        words = [word for word in arguments(re.sub(r"([+-])\s+", r"\1", typed.replace(",", " "))) if word != "and"]
        if not words:
            how = code(f"!project {project.id} repos REPO …")
            return Card(text=f"{label(project)} has {_named(project.repos)}. Set them with {how}.")
        require_listed(project)
        async with self._orchestrator.one_at_a_time(project.id):
            project, survey = (await self._projects.reload()).find(project.id), await self._git.survey()
            repos = _chosen(project, words, survey.sources)
            call.confirm(f"Give {label(project)} {_named(repos)}?", implied=True)
            await self._projects.edit(
                lambda text: set_repos(text, project.id, repos) if repos else forget_repos(text, project.id),
                call.person.name,
            )
        lacking = [
            f"builder add {as_argument(repo)} {as_argument(builder.name)}"
            for builder in await self._builders.all(project.id)
            for repo in repos
            if not {repo, "."} & set(survey.builders.get(builder.name, ["."]))
        ]
        advice = (
            f" Its builders keep what they have. Add to them with {' and '.join(code(f'!{each}') for each in lacking)}."
        )
        return Card(text=f"{label(project)} now has {_named(repos)}.{advice if lacking else ''}")


def _title(typed: str, command: str) -> str:
    title = " ".join(typed.split())
    title = title[1:-1].strip() if re.fullmatch(r'["“][^"“”]+["”]', title) else title
    if not 0 < len(title) <= LONGEST_TITLE:
        raise Refused(f"Give a title of up to {LONGEST_TITLE} characters: `!{command} Rate limiting`.")
    return title


def _chosen(project: Project, words: list[str], sources: list[str]) -> list[str]:
    if [word.lower() for word in words] == ["none"] and "none" not in sources:
        return []
    repos = list(project.repos) if words[0].startswith(("+", "-")) else []
    for word in words:
        if word.startswith("-"):  # one that is gone from the disk can be taken out too
            dropped = pick_repo([*sources, *project.repos], word.lstrip("-"))
            repos = [repo for repo in repos if repo != dropped]
        else:
            repos.append(pick_repo(sources, word))
    return list(dict.fromkeys(repos))


def _named(repos: list[str] | tuple[str, ...]) -> str:
    return ", ".join(map(code, repos)) or "no repositories"
