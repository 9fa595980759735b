"""`patchbay whatsapp`."""

import asyncio

import click

from adapters.whatsapp.identities import NAME, AllowedPeople, identity
from adapters.whatsapp.linked import linking
from adapters.whatsapp.linked.folder import DeviceFolder
from adapters.whatsapp.linked.process import spawn
from adapters.whatsapp.settings import WhatsAppSettings
from gateway.contracts.cli import Config, config_option
from gateway.contracts.errors import Refused


@click.group()
def whatsapp() -> None:
    """Link Patchbay to a WhatsApp account, as one of its devices."""


@whatsapp.command()
@click.option("--phone", metavar="NUMBER", help="Link this number by a pair code, in place of the QR code.")
@config_option
def link(config: Config, phone: str | None) -> None:
    """Link a number, and send a test message."""
    asyncio.run(linking.link(_folder(config), _people(config), identity(phone) if phone else "", spawn))


@whatsapp.command()
@config_option
def groups(config: Config) -> None:
    """List the linked number's groups, each with the id to bind a project to."""
    found = asyncio.run(linking.groups(_folder(config), _people(config), spawn))
    for group in sorted(found, key=lambda group: group.name.casefold()):
        # Any member can name a group, and a terminal obeys control characters.
        click.echo(f"{group.address}  {''.join(filter(str.isprintable, group.name))}")
    if not found:
        click.echo("The linked number is in no group. Add it to one on a phone.", err=True)


def _people(config: Config) -> AllowedPeople:
    return _folder(config).people().with_those_in(config.settings)


def _folder(config: Config) -> DeviceFolder:
    section = config.adapters[NAME][1] if NAME in config.adapters else None
    if not isinstance(section, WhatsAppSettings):
        raise Refused(
            f"WhatsApp is not turned on. Add the line [whatsapp] to {config.path}, or run `patchbay setup whatsapp`."
        )
    if section.cloud:
        raise Refused(
            "The Cloud API has no device and no groups. For those, take [whatsapp.cloud] out of the settings."
        )
    return DeviceFolder(section.device_folder(config.settings))
