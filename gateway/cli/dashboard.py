"""`patchbay dashboard`."""

import html
import os
import sys
import webbrowser

import click

from bindings.store import Store
from gateway.cli.store import with_store
from gateway.contracts.cli import Config, config_option
from gateway.contracts.errors import Refused
from gateway.sessions.links import sign_in_link
from gateway.state.roster import Roster
from gateway.state.tokens import KEEP_LINKS, Tokens
from gateway.toolkit.files import write_private
from gateway.toolkit.local_gateway import running_at


@click.command()
@click.argument("person", required=False)
@click.option("--print", "only_print", is_flag=True, help="Print the link, and open no browser.")
@click.option("--local", is_flag=True, help="Use the gateway's own address, even if http.public_url is set.")
@config_option
def dashboard(person: str | None, only_print: bool, local: bool, config: Config) -> None:
    """Open the dashboard by a one-time link. It signs in the first owner. With PERSON, print a link for them."""
    settings = config.settings
    if not (base := (not local and settings.http.public_url) or running_at(settings.state_dir)):
        raise Refused("Patchbay is not running here. Start it with `patchbay` or `patchbay serve`, and try again.")

    async def issue(store: Store) -> tuple[str, str]:
        whom = await Roster(store, settings).find(person)
        return whom.name, sign_in_link(base, await Tokens(store).create_link(whom.id))

    name, link = with_store(settings, issue)
    click.echo(link)
    click.echo(f"It signs one browser in as {name}, within {KEEP_LINKS // 60} minutes.", err=True)
    if not (person or only_print) and _has_desktop():
        # By way of a private file, since any user of this machine can read a browser's arguments.
        settings.state_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        page = settings.state_dir.absolute() / "sign-in.html"
        write_private(page, f'<meta http-equiv="refresh" content="0; url={html.escape(link)}">\n')
        webbrowser.open(page.as_uri())
        click.echo("If your browser does not show the dashboard, open the link above.", err=True)


def _has_desktop() -> bool:
    """Without one, a text browser would take over the terminal."""
    return sys.platform == "darwin" or any(map(os.environ.get, ("BROWSER", "DISPLAY", "WAYLAND_DISPLAY")))
