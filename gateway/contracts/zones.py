"""Time zones as people name them."""

import re
from difflib import get_close_matches
from functools import cache
from zoneinfo import available_timezones

from gateway.contracts.errors import Refused

_REGIONS = "africa|america|antarctica|asia|atlantic|australia|europe|indian|pacific|us|canada"
_PLACES = {
    "America/Los_Angeles": "pacific, us pacific, west coast, california, san francisco, sf, la, seattle, portland",
    "America/Denver": "mountain, us mountain, colorado",
    "America/Phoenix": "arizona",
    "America/Chicago": "central, us central, austin, dallas, houston",
    "America/New_York": "eastern, us eastern, east coast, ny, nyc, boston, miami, atlanta",
    "America/Anchorage": "alaska",
    "Pacific/Honolulu": "hawaii",
    "Europe/London": "uk, british, england",
    "Europe/Dublin": "ireland, irish",
    "Europe/Berlin": "central european, central europe, germany, german, munich",
    "Europe/Athens": "eastern european, eastern europe",
    "Europe/Paris": "france, french",
    "Europe/Madrid": "spain, spanish",
    "Europe/Rome": "italy, italian",
    "Europe/Warsaw": "poland",
    "Europe/Stockholm": "sweden, swedish",
    "Europe/Zurich": "switzerland, swiss, zürich",
    "America/Sao_Paulo": "são paulo",
    "Asia/Jerusalem": "israel, tel aviv",
    "Europe/Amsterdam": "netherlands, dutch",
    "Asia/Kolkata": "india, indian, delhi, new delhi, mumbai, bangalore, bengaluru",
    "Asia/Shanghai": "china, beijing",
    "Asia/Tokyo": "japan",
    "Asia/Seoul": "korea",
    "Pacific/Auckland": "nz, new zealand, wellington",
}
"""What stands before "time", besides the cities in zones' own names."""
_NO_CITIES = {"wake", "christmas", "easter", "center", "reunion", "midway", "oral", "resolute", "jersey", "virgin"}
_CLEAR = {
    "utc": "UTC",
    "zulu": "UTC",
    "gmt": "GMT",
    "pt": "America/Los_Angeles",
    "mt": "America/Denver",
    "ct": "America/Chicago",
    "et": "America/New_York",
    "jst": "Asia/Tokyo",
    "kst": "Asia/Seoul",
    "sgt": "Asia/Singapore",
    "hkt": "Asia/Hong_Kong",
    "nzt": "Pacific/Auckland",
    "msk": "Europe/Moscow",
    "sast": "Africa/Johannesburg",
}
_VAGUE = {
    "America/Los_Angeles": "pst, pdt",
    "America/Denver": "mst, mdt",
    "America/Chicago": "cst, cdt",
    "America/New_York": "est, edt",
    "Europe/London": "bst",
    "Europe/Berlin": "cet, cest, mez, mesz",
    "Europe/Athens": "eet, eest",
    "Asia/Kolkata": "ist",
    "Australia/Sydney": "aet, aest, aedt",
    "Pacific/Auckland": "nzst, nzdt",
}
"""Each holds for half the year, or names several zones. The key is the likeliest."""
_OTHERS = (
    "acst|acdt|awst|akst|akdt|hst|adt|nst|ndt|brt|clt|wib|pkt|npt|myt|trt|idt|[ecmp]st\\d[ecmp]dt|[ecmp]\\.(?:[sd]\\.)?t\\.?"
    "|(?-i:AST|ART|CAT|COT|EAT|GST|ICT|PET|PHT|WAT|WET|WEST)"
)
_WIDE_PLACES = "us|usa|american?|canada|canadian|mexico|brazil|europe(?:an)?|eu|russia|australian?|aussie|atlantic"
_TIME = r"(?: (?:standard|daylight(?: savings?)?|summer|winter))? time(?: ?zone)?"
OFFSET = r"[+−-]\d\d:?\d\d"


@cache
def zone_pattern() -> str:
    """Whatever names a zone beyond doubt, whether or not `zone_called` can tell which. Words have one space between."""
    short = "|".join([*_CLEAR, *_by_name(_VAGUE), _OTHERS])
    return (
        rf"(?:(?:{_REGIONS})(?:/[\w+-]{{1,30}}){{1,2}}(?:{_TIME})?|etc/(?:utc|gmt)[\d+-]*"
        rf"|(?:utc|gmt) ?(?:[+−–-]|plus|minus) ?\d[\d:.]{{0,4}}(?<![:.])|(?:{short})(?:{_TIME})?"
        rf"|(?:{place_pattern()}|{_WIDE_PLACES}|my|our|your|local|server){_TIME}"
        r"|(?:my|our|your|local) ?(?:time ?)?zone)"
    )


@cache
def place_pattern() -> str:
    return "(?:{})".format("|".join(sorted(_places(), key=len, reverse=True)))


def zone_called(typed: str) -> str:
    """The zone for words that `zone_pattern` or `place_pattern` found."""
    if "/" in typed:
        return read_zone(typed.split()[0])
    name = re.sub(f"{_TIME}$", "", typed.lower())
    zone = _CLEAR.get(name) or _places().get(name)
    if zone and not re.search("standard|daylight|summer|winter", typed, re.IGNORECASE):
        return zone
    likely = zone or _by_name(_VAGUE).get(name) or "America/New_York"
    raise Refused(f"`{typed}` does not say which clock changes apply. Name a zone such as {likely}.")


def read_zone(typed: str) -> str:
    """A zone's own name, as in the settings."""
    name = typed.strip().lower().replace(" ", "_")
    if name in _zones():
        return _zones()[name]
    spoken = name.replace("_", " ").removesuffix(" time")
    alike = [_zones()[each] for each in get_close_matches(name[:60], _zones(), n=1, cutoff=0.7)]
    near = (_places() | _CLEAR | _by_name(_VAGUE)).get(spoken) or "".join(alike)
    advice = f"Did you mean {near}?" if near else "Name one such as Pacific/Auckland."
    raise Refused(f"{typed[:60]} is not a time zone. {advice}")


def _by_name(table: dict[str, str]) -> dict[str, str]:
    return {name: zone for zone, names in table.items() for name in names.split(", ")}


@cache
def _places() -> dict[str, str]:
    regions = ("africa/", "america/", "asia/", "atlantic/", "australia/", "europe/", "indian/", "pacific/")
    cities = {name.rpartition("/")[2]: zone for name, zone in _zones().items() if name.startswith(regions)}
    ordinary = _NO_CITIES | {"north", "south", "west", "act"}
    return {city.replace("_", " "): zone for city, zone in cities.items() if city not in ordinary} | _by_name(_PLACES)


@cache
def _zones() -> dict[str, str]:
    """Listing them is slow, so it waits until one is needed."""
    return {zone.lower(): zone for zone in sorted(available_timezones())}
