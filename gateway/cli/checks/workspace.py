"""The workspace and its project list, read on the agent's side."""

from collections.abc import AsyncIterator, Iterator

from bindings.projects import ARCHIVE_PATH, LIST_PATH, ProjectList, parse
from bindings.projects.spelling import read_id
from gateway.cli import agents_disk
from gateway.contracts.checks import Finding
from gateway.contracts.cli import Config
from gateway.contracts.errors import Gone, Unavailable
from gateway.toolkit.markdown import code, escape
from gateway.toolkit.wording import count, nearest

SUBJECT = "Project list"
MOST_PROBLEMS = 5


async def checks(config: Config) -> AsyncIterator[Finding]:
    if not (folder := config.settings.workspace):
        text = "None is set, so it is the folder that the agent starts in. Choose one with `patchbay setup workspace`."
        yield Finding("Workspace", "warning", text)
        return
    try:
        text, archive = [await agents_disk.read(config, folder, path) for path in (LIST_PATH, ARCHIVE_PATH)]
    except Gone as error:
        yield Finding("Workspace", "fault", f"{error} Create it, or choose another with `patchbay setup workspace`.")
        return
    except Unavailable:
        yield Finding("Workspace", "warning", "Not checked, since the agent cannot be asked. Mend that first.")
        return
    yield Finding("Workspace", "ok", f"{code(folder)} is there.")
    listed = parse(text, archive)
    for finding in _unknown_to(listed, config):
        yield finding
    if not text.strip():
        yield Finding(SUBJECT, "ok", "There is none. To work with projects and builders, run `patchbay init` there.")
        return
    yield Finding(SUBJECT, "ok", f"Read {count(len(listed.projects), 'project')} from {code(LIST_PATH)}.")
    for problem in listed.problems[:MOST_PROBLEMS]:
        yield Finding(SUBJECT, "warning", escape(str(problem)))
    if rest := listed.problems[MOST_PROBLEMS:]:
        yield Finding(SUBJECT, "warning", f"{len(rest)} more. See them all with `patchbay projects list`.")


def _unknown_to(listed: ProjectList, config: Config) -> Iterator[Finding]:
    """Only a warning, since a project can be given its server before it is added."""
    known = sorted({name for project in listed.projects for name in (project.id, project.category.lower()) if name})
    for server, assigned in config.settings.projects.servers.items():
        for written in assigned:
            if (read_id(written) or written.lower()) not in known:
                guess = None if read_id(written) else nearest(written, known)
                advice = f"Did you mean {code(guess)}?" if guess else "See them with `patchbay projects list`."
                cause = f"{code(written, 80)} in {code(f'projects.servers.{server}')} is no project or category."
                yield Finding(SUBJECT, "warning", f"{cause} {advice}")
