"""Whether anyone could write to Patchbay in each chat channel."""

from collections.abc import AsyncIterator

from bindings.store import Store
from gateway.contracts.checks import Finding
from gateway.contracts.cli import Config
from gateway.state.roster import Roster
from gateway.toolkit.markdown import code, plain

SUBJECT = "People"


async def checks(store: Store, config: Config) -> AsyncIterator[Finding]:
    for title, names in (await linked(store, config)).items():
        if names:
            yield Finding(SUBJECT, "ok", f"In {title}: {plain(', '.join(names))}.")
        else:
            yield Finding(
                SUBJECT, "warning", f"Nobody is linked in {title}, so it answers no one. Run `patchbay pair`."
            )
    for name, person in config.settings.people.items():
        for key in sorted(set(person.model_extra or ()) - set(config.adapters)):
            advice = f"Add `[{key}]` to the settings, or remove the key."
            yield Finding(SUBJECT, "warning", f"{code(f'people.{name}.{key}')} has no effect. {advice}")


def chats(config: Config) -> dict[str, str]:
    """The titles of those that are set up, by name."""
    guides = {name: adapter.guide() for name, (adapter, _) in config.adapters.items() if adapter.guide}
    return {name: guide.title for name, guide in guides.items() if guide.is_chat}


async def linked(store: Store, config: Config) -> dict[str, list[str]]:
    """By each chat's title, the people who are known there, by the settings or by pairing."""
    register = await Roster(store, config.settings).read()
    paired = (entry for entry in register.entries.values() if entry.person)
    known = {(channel, entry.name) for entry in paired for channel, _ in entry.identities}
    for name, person in config.settings.people.items():
        known |= {(channel, name) for channel, ids in (person.model_extra or {}).items() if ids}
    people = [person.name for person in register.people.values()]
    return {title: [name for name in people if (chat, name) in known] for chat, title in chats(config).items()}
