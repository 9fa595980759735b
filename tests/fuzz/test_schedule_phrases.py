"""Any words are refused or give a schedule that comes due, and no word about when ends up in the prompt."""

import pytest

from gateway.contracts.errors import Refused
from gateway.contracts.zones import read_zone
from gateway.schedules.phrases import read_when
from tests.fuzz.texts import seeded
from tests.gateway.schedules.test_phrases import NOW, ZONE
from tests.gateway.schedules.test_words_about_when import ANYWHERE, WORK, ZONES, lines

TIMES = lines(
    "weekdays 9am | 17:30 on mon,thu | tomorrow at noon | in 90m | every 6h | 0 9 * * 1 | 5 Jan 8:00 | @daily"
)
WORDS = """
    every each in at on next this daily mon fri-sun weekends today tonight except not and or only until of
    0 1 9 31 99 2028 9:00 24:00 5pm 12am noon 2h 1.5d 0m half an hour * */0 1-5 5-1 L LW 1#5 jan feb sept
    2027-01-05 2027-02-30 9999-12-31T23:59Z 0001-01-01 UTC PT Berlin time Europe/Berlin etc/gmt+2 us/x +02:00
    " ' ` “ , : ( ) - – @ @daily ٣ ² ſun frİ İst \x00
"""
PIECES = [*WORDS.split(), "\n"]


def test_only_refusals_are_raised_and_the_prompt_is_kept_as_typed():
    for chance in seeded(1000):
        words = chance.choices(PIECES, k=chance.randint(0, 6))
        words.insert(chance.choice([0, 0, chance.randint(0, 6)]), chance.choice(["", *TIMES]))
        text = "".join(word + chance.choice([" "] * 8 + ["", "\u00a0", "  "]) for word in words) + f" {WORK}"
        try:
            when, prompt = read_when(text, NOW, ZONE)
        except Refused:
            continue
        assert when.next_after(NOW) > NOW and when.describe(), repr(text)
        assert text.endswith(prompt) and prompt.endswith(WORK), repr(text)


def test_words_about_when_are_never_passed_over():
    zones = [(words, zone) for zone in ZONES for words in lines(ZONES[zone])]
    for chance in seeded(400):
        words, zone = chance.choice(chance.choice([zones, [(words, "") for words in lines(ANYWHERE)]]))
        parts = [chance.choice(TIMES), WORK]
        parts.insert(chance.randint(0, 2), chance.choice([str, str.lower, str.upper])(words))
        text = parts[0] + "".join(chance.choice([" ", ", ", "\n", "  "]) + part for part in parts[1:])
        try:
            when, prompt = read_when(text, NOW, ZONE)
        except Refused:
            continue
        assert prompt == WORK and zone in ("", when.zone), repr(text)


@pytest.mark.parametrize("typed", ["", "../etc/passwd", "\x00", "a" * 40_000], ids=len)
def test_anything_else_is_no_zone(typed):
    with pytest.raises(Refused, match="not a time zone"):
        read_zone(typed)
