"""Whatever an agent writes, every screen shows all its words, within its limits, for a bounded amount of work."""

import sys
from urllib.parse import unquote

import pytest
from rich.console import Console

from adapters.slack.blocks import render
from adapters.slack.channel import SlackChannel
from adapters.terminal.render import draw
from adapters.whatsapp.cloud.channel import CloudChannel
from adapters.whatsapp.markup import to_whatsapp, units
from gateway.contracts.api import Passage
from gateway.contracts.cards import Card
from gateway.delivery.layout import lay_out
from gateway.toolkit.markdown_parser import LONGEST, Parser
from gateway.toolkit.splitting import split
from gateway.web.markup import parse
from tests.fuzz.texts import HOSTILE, LINE_STARTS, MARKS, jumble, seeded
from tests.support.slack_workspace import texts_in

WORD = "Ж"


def on_the_dashboard(text):
    def words(elements):
        return "".join(each.text + words(each.children) for each in elements)

    return words(parse(Passage(text=text)))


def in_slack(text):
    return "".join(texts_in(render(Card(text=text))["blocks"]))


def in_the_terminal(text):
    return draw(Console(width=40), Card(text=text)).plain


def whatsapps_measure(text):
    return CloudChannel.measure(None, text)


SCREENS = [to_whatsapp, in_slack, on_the_dashboard, in_the_terminal]


def words_in(shown):
    """In an address it may be percent-encoded, and broken over lines."""
    return unquote("".join(shown.split())).count(WORD)


def markdown(chance, most):
    pieces = [jumble(chance, MARKS + LINE_STARTS, 4) for _ in range(chance.randint(1, most))]
    return "".join(piece + chance.choice(["", WORD, f" {WORD} "]) for piece in pieces)


def calls_made_by(work, *arguments):
    calls = 0

    def count(frame, event, _):
        nonlocal calls
        calls += event == "call"

    sys.setprofile(count)
    try:
        work(*arguments)
    finally:
        sys.setprofile(None)
    return calls


@pytest.mark.parametrize("show", SCREENS)
def test_no_word_is_lost(show):
    for chance in seeded(150):
        text = markdown(chance, 8)
        assert words_in(show(text)) >= text.count(WORD), repr(text)


@pytest.mark.parametrize("measure", [len, whatsapps_measure, lambda text: SlackChannel.measure(None, text)])
def test_parts_fit_and_hold_every_word_once(measure):
    for chance in seeded(60):
        text, limit = markdown(chance, 40), chance.choice([8, 30, 100, 300])
        parts = split(text, limit, measure)
        assert all(measure(part) <= limit for part in parts), (text, limit)
        assert "".join(parts).count(WORD) >= text.count(WORD), (text, limit)


@pytest.mark.parametrize("limit", [-5, 0, 1])
def test_splitting_ends_even_with_no_room(limit):
    assert "".join(split("```\nab\n```", limit)) == "```ab```"


@pytest.mark.parametrize("kind", HOSTILE)
def test_hostile_text_costs_a_bounded_number_of_calls_and_messages(kind):
    text = HOSTILE[kind](4900)

    assert calls_made_by(split, text, 4000, whatsapps_measure) < 250 * len(text)
    shown = [to_whatsapp(part) for part in split(text, 4000, whatsapps_measure)]
    assert len(shown) <= 3 and max(map(units, shown)) <= 4000


def test_splitting_measures_a_text_only_a_few_times_over():
    text, measured = "🙂 a\n" * 50_000, []

    split(text, 4000, lambda part: measured.append(len(part)) or units(part))

    assert sum(measured) < 3 * len(text)


@pytest.mark.parametrize("show", SCREENS)
@pytest.mark.parametrize(
    "text",
    [
        f"{'*' * 700}{WORD}{'*' * 700}",
        f"{'> ' * 150}{WORD}",
        "".join(f"{'  ' * depth}- {WORD}\n" for depth in range(14)),
        f"| a | b |\n|-|-|\n| `x | y` | {WORD} |",
        f"| a | b |\n|-|-|\n| c | {'path/' * 30}{WORD} |",
        f"{'|a' * 20}|\n{'|-' * 20}|\n{f'|{WORD}' * 20}|",
        f"Sources:\n\n[1]: {WORD}",
        f"```echo {WORD}\nls\n```",
        f'[a](https://a.example "{WORD}")',
    ],
    ids=[
        "stars",
        "quotes",
        "lists",
        "a bar in a cell",
        "a long cell",
        "many columns",
        "a definition",
        "fence",
        "title",
    ],
)
def test_what_markdown_would_drop_is_shown(show, text):
    assert show(text).count(WORD) == text.count(WORD)


@pytest.mark.parametrize(
    "text", [HOSTILE["a table with short rows"](2400), "[" * 4900, "*a* " * (LONGEST // 4 + 1)], ids=len
)
def test_text_past_a_limit_is_shown_as_typed(text):
    assert to_whatsapp(text) == f"```\n{text.removesuffix(chr(10))}\n```"


@pytest.mark.parametrize(
    "text",
    ["1|2\n-|-\n" + "|||\n" * 500, "- a\n  - b\n" * 500, "> a\n" * 500, "[a](b) [x] " * 500, "a\n\n" * 500],
    ids=lambda text: text[:4],
)
def test_dense_but_ordinary_markdown_is_within_the_limits(text):
    assert "fence" not in {token.type for token in Parser().blocks(text)}


def test_a_card_past_the_limit_goes_out_as_its_start_and_a_file():
    table = "|a" * 300 + "|\n" + "|-" * 300 + "|\n" + ("|1" * 300 + "|\n") * 1200

    start, attached = lay_out(Card(text=table), CloudChannel.abilities, whatsapps_measure).values()

    assert start.text.endswith("_The whole is attached._") and attached.files[0].content.decode() == table
