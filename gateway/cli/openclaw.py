"""`patchbay openclaw`."""

import tempfile
import time
from difflib import unified_diff
from pathlib import Path

import click

from bindings.openclaw import TOKEN_VARIABLE, SyncResult, additions, sync
from bindings.projects import ProjectList
from bindings.projects.half_saved import REST
from gateway.cli.list_file import find_list, load_config, on_a_list, read_list, read_whole
from gateway.contracts.cli import PathType
from gateway.contracts.errors import Refused
from gateway.contracts.settings import Http
from gateway.toolkit.local_files import read_settled, read_text, rewrite
from gateway.toolkit.masking import Masker
from gateway.toolkit.network import local_url

USUAL_PATH = Path("~/.openclaw/openclaw.json")
TOKEN_ADVICE = (
    f"Make a token with `patchbay token create PERSON`, and put it in OpenClaw's ~/.openclaw/.env as {TOKEN_VARIABLE}=…"
)
MERGE_ADVICE = """\
Merge this into openclaw.json, with these bindings above any others. Then run openclaw config validate.
If OpenClaw has one agent so far, mark it "default": true. With none listed, add "main": {"default": true}."""


@click.group()
def openclaw() -> None:
    """Share chats and tools with OpenClaw."""


@openclaw.command("sync")
@click.option("--check", is_flag=True, help="Change nothing, and exit with 1 if they differ.")
@click.option("--print", "only_print", is_flag=True, help="Print what to add, for an OpenClaw on another machine.")
@click.option(
    "--openclaw-config",
    type=PathType(dir_okay=False),
    help=f"OpenClaw's configuration. Default: the setting openclaw.config, else {USUAL_PATH}.",
)
@on_a_list
def sync_command(
    check: bool, only_print: bool, openclaw_config: Path | None, file: Path | None, config: Path | None
) -> None:
    """Make OpenClaw's configuration agree with the project list."""
    if check and only_print:
        raise click.UsageError("Use --check or --print, not both.")
    settings = load_config(config).settings
    projects, url = read_list(find_list(file, config), read_whole), _mcp_url(settings.http)
    for problem in projects.problems:
        click.echo(problem, err=True)
    if only_print:
        result = additions(projects, url)
        click.echo(result.text)
        click.echo(f"{MERGE_ADVICE}\n{TOKEN_ADVICE}", err=True)
        if not settings.http.public_url:
            click.echo(f"If OpenClaw cannot reach {url}, set http.public_url and print this again.", err=True)
    else:
        path = openclaw_config or settings.openclaw.config or USUAL_PATH.expanduser()
        if not path.exists():
            raise Refused(f"There is no {path}. Name it with --openclaw-config, or use --print for another machine.")
        result = _check(path, projects, url) if check else _write(path, projects, url)
    if result.by_hand:
        raise Refused("\n".join(result.by_hand))


def _check(path: Path, projects: ProjectList, url: str) -> SyncResult:
    old = read_text(path)
    result = sync(old, projects, url)
    _show(path, old, result)
    if result.text != old:
        raise Refused("\n".join([*result.by_hand, "They differ. Run this again without --check to make the change."]))
    return result


def _write(path: Path, projects: ProjectList, url: str) -> SyncResult:
    old, result, backup = "", SyncResult(text=""), None

    def edit(text: str) -> str:
        nonlocal old, result, backup
        old, result = text, sync(text, projects, url)
        if result.text != old:
            backup = _back_up(path, old)
        return result.text

    rewrite(path, edit, lambda target: read_settled(target, lambda _: REST))
    _show(path, old, result)
    if result.text != old:
        click.echo(f"Changed {path}. The old one is {backup}.")
    if TOKEN_VARIABLE in result.text and TOKEN_VARIABLE not in old:
        click.echo(TOKEN_ADVICE)
    return result


def _back_up(path: Path, text: str) -> str:
    """Under a new name each time, and private, since it holds OpenClaw's secrets."""
    prefix = f"{path.name}.{time.strftime('%Y%m%d-%H%M%S')}-"
    with tempfile.NamedTemporaryFile(dir=path.parent, prefix=prefix, suffix=".bak", delete=False) as backup:
        backup.write(text.encode())
    return backup.name


def _show(path: Path, old: str, result: SyncResult) -> None:
    if result.text == old and not result.by_hand:
        click.echo("OpenClaw agrees with the project list.")
    # No context, as the lines around ours may hold secrets.
    diff = unified_diff(old.splitlines(), result.text.splitlines(), str(path), str(path), n=0, lineterm="")
    mask = Masker()
    for line in (*result.differences, *diff):
        click.echo(mask(line))


def _mcp_url(http: Http) -> str:
    if http.public_url:
        return http.public_url.rstrip("/") + "/mcp"
    if not http.port:
        raise Refused("With http.port = 0 the address changes at each start. Set a port, or http.public_url.")
    return f"{local_url(http.host, http.port)}/mcp"
