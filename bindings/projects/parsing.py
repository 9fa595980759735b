"""Reading the list. Each entry is read alone, so that a broken one hides no other."""

import re
from collections import defaultdict

from bindings.projects.entries import Entry, conflict_lines, find_entries
from bindings.projects.errors import ListError
from bindings.projects.fields import read_project
from bindings.projects.model import Problem, Project, ProjectList, listed_twice
from bindings.projects.nodes import Node, read_entry

NEXT_NUMBER = re.compile(r"^[#*_> \t-]*Next Available Number[\s*_:`=-]{1,20}(\d{1,9})\b", re.IGNORECASE | re.MULTILINE)


def parse(text: str, archive: str = "") -> ProjectList:
    projects: list[Project] = []
    problems: list[Problem] = []
    next_number = 1
    for archived, source in ((False, text), (True, archive)):
        entries = list(find_entries(source))
        found = [Problem(line=line, text="Resolve this merge conflict.") for line in conflict_lines(source)]
        lines = defaultdict(list)
        for entry in entries:
            project = read(entry, found)
            if project and not is_starter(project):
                projects.append(project.but(line=entry.line, archived=archived))
                lines[project.id].append(entry.line)
        found += [Problem(line=at[1], text=listed_twice(id, at), id=id) for id, at in lines.items() if len(at) > 1]
        problems += [problem.but(archived=archived) for problem in sorted(found, key=lambda problem: problem.line)]
        # The stated number can be stale, or can be all that remembers a deleted project.
        stated = (int(number) for number in NEXT_NUMBER.findall(source))
        taken = {*lines, *(entry.id for entry in entries if entry.id)}
        next_number = max([next_number, *stated, *(int(id) + 1 for id in taken)])
    return ProjectList(projects=tuple(projects), problems=tuple(problems), next_id=f"{next_number:04}")


def read(entry: Entry, problems: list[Problem]) -> Project | None:
    def report(node: Node, text: str) -> None:
        problems.append(Problem(line=entry.first_line + node.line, text=text, id=entry.id))

    try:
        if entry.fault:
            raise ListError(entry.fault)
        return read_project(read_entry(entry.source, entry.first_line), report)
    except ListError as error:
        name = f"Project {entry.id}" if entry.id else "This entry"
        problems.append(Problem(line=entry.line, text=f"{name} cannot be read. {error}", id=entry.id))
        return None


def is_starter(project: Project) -> bool:
    """The sample in a new list, which has a real-looking id."""
    return project.title == "Example Project" and "example" in project.tags
