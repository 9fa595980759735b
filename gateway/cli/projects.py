"""`patchbay projects`."""

import json
import re
import sys
from pathlib import Path
from typing import Any

import click

from bindings.projects import Project, add_project, is_next_step, parse, read_status, set_status
from gateway.cli.list_file import archive_beside, find_list, on_a_list, read_list, read_whole
from gateway.contracts.errors import Refused
from gateway.toolkit.local_files import rewrite

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


@click.group(context_settings={"token_normalize_func": str.lower})
def projects() -> None:
    """Read and change a project list on this machine."""


@projects.command("list")
@click.argument("words", nargs=-1)
@json_option
@on_a_list
def list_projects(words: tuple[str, ...], as_json: bool, file: Path | None, config: Path | None) -> None:
    """List the projects. WORDS narrow them by status, category, tag or title; "all" adds the archive."""
    listed = read_list(find_list(file, config))
    found = listed.filter(" ".join(words))
    if as_json:
        click.echo(json.dumps([_as_json(project) for project in found], indent=2))
    elif found:
        width = max(len(project.status) for project in found)
        click.echo("\n".join(_line(f"{it.id}  {it.status:{width}}  {it.title}") for it in found))
    else:
        click.echo("No project fits." if words else "No projects yet. Add one with: patchbay projects new TITLE")
    for problem in listed.problems:
        click.echo(problem, err=True)


@projects.command()
@click.argument("project", nargs=-1, required=True)
@json_option
@on_a_list
def show(project: tuple[str, ...], as_json: bool, file: Path | None, config: Path | None) -> None:
    """Show one project, found by its number or by words of its title."""
    listed = read_list(find_list(file, config))
    found = listed.find(" ".join(project))
    click.echo(json.dumps(_as_json(found), indent=2) if as_json else _details(found))
    for problem in listed.problems:
        if problem.id == found.id:
            click.echo(problem, err=True)


@projects.command()
@click.argument("title", nargs=-1, required=True)
@on_a_list
def new(title: tuple[str, ...], file: Path | None, config: Path | None) -> None:
    """Add a project, with the next free number."""
    path, words, id = find_list(file, config), " ".join(title), ""

    def add(text: str) -> str:
        nonlocal id
        id = parse(text, archive_beside(path, read_whole)).next_id
        return add_project(text, id, words)

    rewrite(path, add, read_whole)
    click.echo(_line(f"Added {id} {words.strip()}."))


@projects.command("set")
@click.argument("project", metavar="ID")
@click.argument("key", type=click.Choice(["status"], case_sensitive=False), metavar="status")
@click.argument("value", nargs=-1, required=True, metavar="VALUE")
@click.option("--yes", "-y", is_flag=True, help="Do not ask before skipping or going back a step.")
@on_a_list
def set_value(
    project: str, key: str, value: tuple[str, ...], yes: bool, file: Path | None, config: Path | None
) -> None:
    """Change a project's status, and nothing else in the file."""
    path, status = find_list(file, config), read_status(" ".join(value))
    found = read_list(path, read_whole).find(project)
    name, old = _line(f"{found.id} {found.title}"), _line(found.status) or "no status"
    if found.archived:
        raise Refused(f"{name} is in the archive. Move it back to the list first.")
    if found.status == status:
        click.echo(f"{name} is already {status}.")
        return
    if not yes and not is_next_step(found.status, status):
        jump = f"From {old} to {status} is not the next step for {name}."
        if not sys.stdin.isatty():
            raise Refused(f"{jump} Add --yes to change it anyway.")
        click.confirm(f"{jump} Change it anyway?", abort=True)

    def change(text: str) -> str:
        if (now := parse(text).get(found.id)) and now.status not in (found.status, status):
            raise Refused(f"{name} became {_line(now.status)} meanwhile. Look at it, then try again.")
        return set_status(text, found.id, status)

    rewrite(path, change, read_whole)
    click.echo(f"{name}: {old} → {status}")


def _as_json(project: Project) -> dict[str, Any]:
    values = project.model_dump(exclude={"written_status"})
    return values | {"status": project.written_status, "stage": project.status}


def _details(project: Project) -> str:
    rows = {
        "Status": f"{project.status} (archived)" if project.archived else project.status,
        "Summary": project.summary,
        "Priority": project.priority,
        "Category": project.category,
        "Folder": project.folder,
        **{name.capitalize(): path for name, path in project.files.items()},
        "Repos": ", ".join(project.repos),
        "Chats": ", ".join(f"{chat.platform} {chat.channel_id}" for chat in project.chats),
        "Needs": ", ".join(project.dependencies),
        "Tags": ", ".join(project.tags),
        "Notes": project.notes,
    }
    lines = [f"{project.id} {project.title}", *(f"  {label:9} {value}" for label, value in rows.items() if value)]
    return "\n".join(map(_line, lines))


def _line(text: str) -> str:
    """Agents write the list, and their escape sequences must not reach the terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text)
