"""What a drafting agent is told, and what is read from an idea or a draft without a model."""

import re

from bindings.projects import Project
from gateway.projects.names import rules_file
from gateway.toolkit.markdown import as_text, paragraphs

LONGEST_TITLE = 60
"""Limit (projects, characters): An idea's first sentence, to become its title. Else the spec's heading does."""
CUT = "…"
_EMPTY_WORDS = "I've have has been the it is are spec plan rules done drafted wrote written ready changed updated"
_CONTENTS = {
    "spec": "A spec says what is wanted and why: the goal, the behaviour, what is left out, and how to tell that it is "
    "done. It does not say how to build it. Begin with a heading that names the project in up to six words.",
    "plan": "A plan says how to build what the spec asks for: the steps in order, the files that they touch, and how "
    "each is tested. End with a line that names the folders of repos/ that the work changes, like "
    "`Repositories: api, web`.",
    "rules": "Integration rules let builders that cannot see each other work side by side: who owns which files, the "
    "contracts between their parts (APIs, schemas, events), and in which order their work is merged.",
}
_BRIEF = """\
You draft the {kind} of project {id}. It is the file {path}, and you change no other file.
{contents}
{sources}
The code is in the folders of {root}/repos/. Look at it with your tools for reading and searching. You have no shell.
A person approves the {kind} on a phone, so write Markdown of at most 400 words. Where something is unclear, choose \
what is most likely and list it under "Assumptions". Ask first only if you cannot draft anything useful.
Each later message asks for a change to that file, or asks about it. If one does neither, change nothing and say so.
The person is shown the file itself, so do not repeat it. After the first draft answer just "Done.", unless there is \
something that they must know. After a change, say in one sentence what it was."""


def brief(project: Project, kind: str, root: str, path: str) -> str:
    sources = [f"The project's title: {project.title}"]
    sources += [f"The {other} is at {root}/{at}" for other, at in project.files.items() if other != kind]
    sources += [f"The project works in: {', '.join(project.repos)}"] if project.repos else []
    if kind == "rules":
        sources.append(f"If {root}/{rules_file(project)} exists, its rules are agreed and stay. Write only new ones.")
    where = {"path": f"{root}/{path}", "root": root, "sources": "\n".join(sources)}
    return _BRIEF.format(kind=kind, id=project.id, contents=_CONTENTS[kind], **where)


def first_prompt(project: Project, kind: str, root: str, path: str, words: str) -> str:
    about = (f"Its title: {project.title}", project.summary, project.notes)
    return paragraphs(f"Write the {kind} of project {project.id} to {root}/{path}", *about, words)


def title_of(idea: str) -> str:
    """Its first sentence. One that had to be cut ends in `CUT`."""
    line = next((line for line in map(str.strip, as_text(idea).splitlines()) if re.search(r"\w", line)), "")
    sentence = " ".join(re.split(r"(?<=\w{3})[.!?]+\s+(?=[^a-z])|[。！？]", line)[0].split()).strip(' "“”.:')
    if len(sentence) <= LONGEST_TITLE:
        return sentence
    return sentence[:LONGEST_TITLE].rsplit(" ", 1)[0][: LONGEST_TITLE - 1].rstrip(",;:-") + CUT


def heading_of(spec: str) -> str:
    """If it would do as the project's title."""
    found = re.match(r"[\s\ufeff]*+# (.+)", spec)
    label = r"(?i)^(?:(?:spec(?:ification)?(?: for)?|(?:project )?0\d{3})\b\W*)+|\W+spec(?:ification)?\W*$"
    title = re.sub(label, "", as_text(found[1][:200]).strip()).strip() if found else ""
    return title if len(title) <= LONGEST_TITLE else ""


def without_title(text: str, kind: str, title: str) -> str:
    """Less a first heading that only names the document."""
    first, _, rest = text.strip().partition("\n")
    is_title = first.startswith("# ") and _words(first) <= _words(f"{kind} {title} for")
    return (rest if is_title else text).strip("\n")


def says_nothing(answer: str) -> bool:
    """Beyond that there is a draft."""
    return "?" not in answer and _words(answer) <= _words(_EMPTY_WORDS)


def repos_in(plan: str) -> list[str]:
    lines = re.findall(r"(?im)^[ \t>*_#-]*+Repositor(?:y|ies)[*_]*:(.+)", plan)
    names = re.findall(r"[^\s,;`*]+", lines[-1].strip().rstrip(".")) if lines else []
    return [name for name in names if name != "and"]


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.lower()))
