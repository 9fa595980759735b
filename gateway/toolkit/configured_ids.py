"""The people and places that the settings name in a channel, as they are written there."""

from gateway.contracts.settings import Settings


def ids_in(settings: Settings, channel: str) -> list[tuple[str, str]]:
    """Each after its person's name."""
    written = {name: (person.model_extra or {}).get(channel, []) for name, person in settings.people.items()}
    return [(name, id) for name, ids in written.items() for id in ([ids] if isinstance(ids, str) else ids)]


def places_in(settings: Settings, channel: str) -> list[tuple[str, str]]:
    """Each after the name of the schedule that posts there."""
    targets = ((name, *schedule.to.partition("/")) for name, schedule in settings.schedules.items())
    return [(name, place) for name, where, _, place in targets if where.lower() == channel]
