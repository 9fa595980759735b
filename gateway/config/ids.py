"""The ids and names in the settings that only a gateway with its adapters plugged in can judge."""

from collections.abc import Collection, Mapping

from bindings.projects.spelling import read_id
from gateway.contracts.channel import Channel
from gateway.contracts.errors import Refused
from gateway.contracts.settings import Settings
from gateway.toolkit.configured_ids import ids_in
from gateway.toolkit.markdown import code


def check_ids(settings: Settings, channels: Mapping[str, Channel], adapters: Collection[str]) -> None:
    """Raises Refused for one that could never match, and names its key."""
    for name, person in settings.people.items():
        for key in person.model_extra or ():
            if key in adapters and key not in channels:
                raise Refused(f"In the settings, people.{name}.{key}: nobody writes through {key}. Remove the key.")
    for key, channel in channels.items():
        for name, written in ids_in(settings, key):
            try:
                channel.identity(written)
            except Refused as error:
                raise Refused(f"In the settings, people.{name}.{key}: {error}") from None
    _check_servers(settings)


def _check_servers(settings: Settings) -> None:
    given: dict[str, str] = {}
    for server, assigned in settings.projects.servers.items():
        for each in assigned:
            if (first := given.setdefault(read_id(each) or each.lower(), server)) != server:
                both = f"both {first} and {server} have {code(each, 80)}"
                raise Refused(f"In the settings, projects.servers: {both}. Take it out of one.")
