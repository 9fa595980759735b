"""`patchbay slack`."""

import json
import re

import click

from adapters.slack.manifest import manifest


@click.group()
def slack() -> None:
    """Set up the Slack app."""


@slack.command("manifest")
@click.option("--http", "url", metavar="URL", help="Use HTTP mode, with the gateway at this public address.")
@click.option("--agent", is_flag=True, help="Declare the app as an agent, for Slack's own status line.")
@click.option("--config", hidden=True, expose_value=False)  # every command takes it; this one needs no settings
def print_manifest(url: str | None, agent: bool) -> None:
    """Print the manifest to paste at https://api.slack.com/apps (Create New App, From a manifest)."""
    if url is not None and not re.fullmatch(r"https://[^\s/]\S*", url):
        raise click.BadParameter("Slack needs an address such as https://patchbay.example.com", param_hint="--http")
    click.echo(json.dumps(manifest(url, as_agent=agent), indent=2))
