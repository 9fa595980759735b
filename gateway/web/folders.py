"""Which builder or project a folder belongs to, and where the agent sees it. The editor may be on another machine."""

import posixpath
from collections.abc import Iterable, Sequence
from contextlib import suppress

from bindings.builders import Builder
from bindings.projects import FINISHED, Project
from gateway.contracts.agent import Agent
from gateway.contracts.errors import Refused

DEEPEST = 6


def parts_of(folder: str) -> list[str]:
    return [part for part in posixpath.normpath("/" + folder.replace("\\", "/")).split("/") if part]


def builder_of(parts: Sequence[str], builders: Iterable[Builder]) -> tuple[Builder, Sequence[str]] | None:
    """And the path inside it."""
    by_name = {builder.name: builder for builder in builders}
    for index in range(1, len(parts)):
        if parts[index - 1] == ".builders" and parts[index] in by_name:
            return by_name[parts[index]], parts[index + 1 :]
    return None


async def locate(agent: Agent, root: str, parts: Sequence[str]) -> str:
    """The same path if the agent has it, else the longest end of it in the workspace, else the workspace itself."""
    ends = ["/".join(parts[-length:]) for length in range(min(len(parts), DEEPEST), 0, -1)]
    inside = [*ends, *(f"repos/{name}" for name in parts[-1:])]
    for candidate in ["/" + "/".join(parts), *(posixpath.join(root, end) for end in inside)] if parts else []:
        with suppress(Refused):
            return await agent.check_folder(candidate)
    return root


def project_of(path: str, projects: Iterable[Project]) -> Project | None:
    """The one open project whose documents or repository are at this path in the workspace."""

    def folders(project: Project) -> list[str]:
        return [*map(posixpath.dirname, project.files.values()), *(f"repos/{repo}" for repo in project.repos)]

    found = [
        project
        for project in projects
        if not project.archived and project.status not in FINISHED
        if any(f"{path}/".startswith(f"{folder}/") for folder in folders(project))
    ]
    return found[0] if len(found) == 1 else None
