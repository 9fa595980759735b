"""How builders and their files are named, and found by what people type."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

from bindings.builders import Builder
from bindings.projects import Project, ProjectList
from gateway.contracts.errors import Refused
from gateway.toolkit.markdown import code
from gateway.toolkit.wording import nearest

LONGEST_NAME = 40
"""Limit (projects, characters): A builder's name, after the project's id."""


def kebab(text: str) -> str:
    name = dashed(text)
    return name if len(name) <= LONGEST_NAME else name[: LONGEST_NAME + 1].rsplit("-", 1)[0][:LONGEST_NAME]


def dashed(text: str) -> str:
    letters = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode().lower().replace("'", "")
    return "-".join(re.findall("[a-z0-9]+", letters))


def builder_name(project: Project, typed: str = "") -> str:
    id = kebab(project.id)
    return f"{id}-{kebab(dashed(typed).removeprefix(f'{id}-')) or kebab(project.title) or 'builder'}"


def is_called(folder: str, project: Project, typed: str) -> bool:
    return dashed(folder) in (dashed(typed), builder_name(project, typed))


def is_regular(builder: Builder) -> bool:
    """Named as we name them. A task that is given the id and name of any other could find another folder by them."""
    return builder.name.startswith(f"{builder.project}-") and builder.name == dashed(builder.name)


def as_argument(name: str) -> str:
    return f'"{name}"' if " " in name else name


def repo_name(repo: str, builder: str) -> str:
    """A builder that is itself a repository has only `.`."""
    return code(builder if repo == "." else repo)


def project_file(project: Project | None, name: str) -> str:
    """Projects can share a folder, so `name` must tell them apart by itself."""
    lasts = project and project.folder and not project.folder.startswith(".builders/")
    return f"{project.folder if project and lasts else '.ai/projects'}/{name}"


def rules_file(project: Project) -> str:
    return project_file(project, f"{kebab(project.id)}-integration-rules.md")


def project_of(folder: str, projects: ProjectList) -> Project | None:
    """For a builder made by hand: by the number in front, else by the only project whose notes name it."""
    if (number := re.match(r"\d{1,9}(?![a-z0-9])", folder)) and (project := projects.get(number[0].zfill(4))):
        return project
    mention = re.compile(rf"(?<![\w-]){re.escape(folder)}(?![\w-])")
    mentioning = [project for project in projects.projects if folder in project.notes and mention.search(project.notes)]
    return mentioning[0] if len(mentioning) == 1 else None


def matching(builders: Iterable[Builder], typed: str) -> list[Builder]:
    wanted, builders = typed.lower().removeprefix(".builders/").strip("/#:,"), list(builders)
    if exact := [builder for builder in builders if builder.name.lower() == wanted]:
        return exact
    if wanted.isdecimal():
        return [builder for builder in builders if builder.project.lstrip("0") == wanted.lstrip("0")]
    words = kebab(wanted).split("-")
    return [builder for builder in builders if all(word and word in builder.name.lower() for word in words)]


def pick_builder(builders: Sequence[Builder], typed: str) -> Builder:
    found = matching(builders, typed)
    if len(found) > 1:
        names = [code(each.name) for each in found[:5]] + ([f"{len(found) - 5} more"] if found[5:] else [])
        raise Refused(f"{code(typed)} could be {' or '.join(names)}. Say which.")
    if not found:
        raise Refused(
            f"No builder is called {code(typed)}. See `!builders`, or adopt hand-made ones with `!reconcile`."
        )
    return found[0]


def pick_repo(sources: Sequence[str], typed: str) -> str:
    wanted = typed.strip(" +,/").removeprefix("repos/")
    spellings = {kebab(source): source for source in sources} | {source: source for source in sources}
    if found := spellings.get(wanted) or (".." not in wanted and spellings.get(kebab(wanted))):
        return found
    guess = nearest(wanted, sources)
    advice = f"Did you mean {code(guess)}?" if guess else "Clone it there, or run `git init` in it and commit."
    place = "The workspace" if wanted == "workspace-root" else code(f"repos/{wanted}")
    raise Refused(f"{place} is not a git repository. {advice}")
