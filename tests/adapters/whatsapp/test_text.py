"""Formatting and phone numbers, neither of which needs a connection."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from adapters.whatsapp.cloud import content
from adapters.whatsapp.cloud.channel import CloudChannel
from adapters.whatsapp.identities import identity, identity_at
from adapters.whatsapp.markup import to_whatsapp, units
from gateway.contracts.cards import Action, Card
from gateway.contracts.errors import Refused
from gateway.delivery.layout import lay_out
from gateway.toolkit.markdown import escape, fence

WIDE = "| File | Change | Why |\n|-|-|-|\n| `calc.py` | **fixed** add() | it subtracted by mistake |\n| b.py | | none |"


@pytest.mark.parametrize(
    ("markdown", "shown"),
    [
        ("**bold**, *it*, _it_, ~~gone~~, ***both***", "*bold*, _it_, _it_, ~gone~, _*both*_"),
        ("**over\ntwo lines**", "*over*\n*two lines*"),
        ("un**believ**able, 2**8**2, __init__.py, __So__", "unbelievable, 2**8**2, `__init__`.py, *So*"),
        ("## A **big** `one`\ntext", "*A big `one`*\n\ntext"),
        ("`a**b**c` and `__init__`", "`a**b**c` and `__init__`"),
        ("```python\ndef f(*args, **kw):\n    return _x_\n```", "```\ndef f(*args, **kw):\n    return _x_\n```"),
        ("[docs](https://a.example/x_y) <https://b.example>", "docs (https://a.example/x_y) https://b.example"),
        ("[a.example/pull/3](https://a.example/pull/3)", "https://a.example/pull/3"),
        ("![plot](https://a.example/p.png)", "plot (https://a.example/p.png)"),
        ("* a\n  * b\n\n3. c\n4. d", "- a\n   - b\n\n3. c\n4. d"),
        ("1. run\n   ```sh\n   make  test\n   ```\n2. look", "1. run\n```\nmake  test\n```\n2. look"),
        ("> a\n> b\n\n---", "> a\n> b\n\n———"),
        ("List<T> &amp; a < b, 2*3*4, snake_case_name", "List<T> & a < b, 2*3*4, snake_case_name"),
        (escape("fix __init__ and *all* of *.py"), "fix `__init__` and `*all*` of *.py"),
        (escape("added **app.py** too"), "added `**app.py**` too"),
        ("| Test | ms |\n|-|-:|\n| **add** | 12 |\n| `divide` | 3 |", "```\nTest    ms\nadd     12\ndivide  3\n```"),
        (
            WIDE,
            "File: *`calc.py`*\n- Change: *fixed* add()\n- Why: it subtracted by mistake\n\nFile: *b.py*\n- Why: none",
        ),
    ],
)
def test_markdown_becomes_whatsapps_formatting(markdown, shown):
    assert to_whatsapp(markdown) == shown


@given(st.text("`a *\n_", min_size=1).map(str.strip).filter(bool))
def test_a_command_is_shown_exactly_and_cannot_end_its_own_block(command):
    shown = to_whatsapp(fence(command))

    assert shown.count("```") == 2
    assert shown.replace("\N{ZERO WIDTH SPACE}", "") == f"```\n{command}\n```"


@pytest.mark.parametrize(
    "text",
    ["🙂" * 5000, "a" * 1010, WIDE + "\n| c.py | a | b |" * 400, "- [a](https://a.example) \\*b\\*\n" * 300, ">" * 300],
    ids=["emoji", "just over a button's body", "table", "growing", "nested"],
)
def test_every_part_fits_the_cloud_api_and_the_buttons_arrive(text):
    card = Card(text=text, footer="the footer", actions=(Action(label="Go", command="go"),))
    parts = lay_out(card, CloudChannel.abilities, lambda markdown: CloudChannel.measure(None, markdown))
    *texts, last = map(content.of_card, parts.values())

    assert all(0 < units(message["text"]["body"]) <= 4096 for message in texts)
    assert units(last["interactive"]["body"]["text"]) <= 1024


@pytest.mark.parametrize(
    ("written", "known_as"),
    [
        *(
            (written, "64215550100")
            for written in (
                "+64 21 555 0100",
                "64215550100",
                "0064-21-555-0100",
                "+64 (0)21 555 0100",
                "+64 021.555.0100",
                "\u202a+64\u00a021\u2011555\u20110100\u202c",
                "tel:+64215550100",
                "https://wa.me/64215550100",
                "64215550100:7@s.whatsapp.net",
                "64215550100@c.us",
                "+٦٤٢١٥٥٥٠١٠٠",
            )
        ),
        ("+39 06 5555 0100", "390655550100"),
        ("+52 55 5555 0100", "5215555550100"),
        ("+52 1 55 5555 0100", "5215555550100"),
        ("+54 11 5555 0100", "5491155550100"),
        ("+55 31 98555 0100", "553185550100"),
    ],
)
def test_a_number_matches_however_it_is_typed(written, known_as):
    assert identity(written) == identity_at(f"{known_as}@s.whatsapp.net")


def test_a_lid_is_not_a_phone_number():
    assert identity("15555550100:3@lid") == "15555550100@lid" != identity("15555550100")


@pytest.mark.parametrize("written", ["", "sam", "021 555 0100", "(212) 555-0100", "+1 555", "120363000000000001@g.us"])
def test_what_is_no_whole_number_is_refused(written):
    with pytest.raises(Refused, match="country code"):
        identity(written)
