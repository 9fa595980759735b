"""`patchbay init`."""

from contextlib import suppress
from pathlib import Path

import click

from bindings.projects import LIST_PATH
from gateway.cli.list_file import lazy_config_option, load_config, local_workspace
from gateway.config.loading import installed_adapters, load_adapter, settings_path
from gateway.contracts.cli import PathType
from gateway.contracts.errors import Refused
from gateway.contracts.guide import FoundAgent
from gateway.toolkit.local_files import read_text, rewrite

IGNORED = (".builders/", ".patchbay/", "repos/")
FIRST_LIST = """\
# Projects

What is wanted in this workspace. Change it by hand, with `!project` in chat, or with `patchbay projects`.

A project goes through these statuses in order, and can be `on-hold` or `abandoned` at any point:
conceived, specified, planned, implementing, implemented, committed, integrated.
Only a person marks one as specified or integrated.

Numbers are never reused. Finished projects can move to `projectlist-archive.md`, beside this file.

## Format

Only `id`, `title` and `status` are needed. Keys of your own are kept.

```yaml
  - id: "NNNN"
    title: "A few words"
    status: conceived
    summary: "One sentence"
    files:
      spec: .ai/projects/CATEGORY/NAME/spec.md
      plan: .ai/projects/CATEGORY/NAME/plan.md
    repos: [api, web]    # folders in repos/
    tags: []
    notes: ""
```

## List

```yaml
projects:
```
"""


@click.command()
@click.argument("folder", required=False, type=PathType(file_okay=False))
@click.option("--yes", "-y", is_flag=True, help="Add the agents that are installed without asking.")
@lazy_config_option
def init(folder: Path | None, yes: bool, config: Path | None) -> None:
    """Start a workspace in FOLDER, overwriting nothing, and offer to add the agents that are installed.

    Without FOLDER, it is the workspace in the settings, else this folder.
    """
    instead = "Run `patchbay init` there, or name a folder here."
    _start_workspace(folder or local_workspace(load_config(config), instead))
    if found := _find_agents():
        from gateway.cli.steps import agents  # only then is there anything to ask or save

        try:
            agents.offer(settings_path(config), found, yes)
        except Refused as error:
            raise Refused(f"No agent was added. {error}") from None


def _find_agents() -> dict[str, list[FoundAgent]]:
    found = {}
    for name, entry in installed_adapters().items():
        with suppress(Refused):  # `patchbay doctor` tells of an adapter that is broken
            if (find := load_adapter(entry).find_agents) and (agents := list(find())):
                found[name] = agents
    return found


def _start_workspace(root: Path) -> None:
    done = [*_make_folders(root), *_make_list(root), *_ignore(root)]
    if not done:
        click.echo(f"{root} is already a workspace. Nothing was changed.")
        return
    click.echo("\n  ".join([f"In {root}:", *done]))
    click.echo("Next, clone your repositories into repos/, and add a project with: patchbay projects new TITLE")
    click.echo("To follow and merge pull requests from chat, run `patchbay setup github` or `patchbay setup gitea`.")


def _make_folders(root: Path) -> list[str]:
    missing = [name for name in (".ai/projects/", "repos/") if not (root / name).is_dir()]
    for name in missing:
        (root / name).mkdir(parents=True)
    return [f"created {name}" for name in missing]


def _make_list(root: Path) -> list[str]:
    try:
        with (root / LIST_PATH).open("x", encoding="utf-8") as file:
            file.write(FIRST_LIST)
    except FileExistsError:
        return []
    return [f"created {LIST_PATH}"]


def _ignore(root: Path) -> list[str]:
    path = root / ".gitignore"
    if not path.exists():
        path.touch()
    listed = {line.strip("\ufeff ").removesuffix("/*").strip("/") for line in read_text(path).splitlines()}
    missing = [name for name in IGNORED if name.strip("/") not in listed]
    if not missing:
        return []

    def append(text: str) -> str:
        newline = "\r\n" if "\r\n" in text else "\n"
        # From the root only: a folder named repos inside a project is the person's own.
        return text + (newline if text and not text.endswith("\n") else "") + "".join(f"/{n}{newline}" for n in missing)

    rewrite(path, append)
    return [f"added {', '.join(missing)} to .gitignore"]
