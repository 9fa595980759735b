import pytest
from hypothesis import given
from hypothesis import strategies as st

from gateway.toolkit.file_links import as_words, file_links


def readable(markdown):
    return as_words(markdown, {link: link.spellings[0] for link in file_links(markdown) if link.spellings})


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("![chart](chart.png)", "chart (`chart.png`)"),
        ("![](./a.png)", "`./a.png`"),
        ('[the **report**](out/r.csv "Q3")', "the **report** (`out/r.csv`)"),
        ("[r](my report.csv) [r](<my report.csv>) [r](my%20report.csv)", " ".join(["r (`my report.csv`)"] * 3)),
        ("[r](file:///w/caf%C3%A9.csv) [r](FILE://localhost/w/a)", "r (`/w/café.csv`) r (`/w/a`)"),
        ("[`app.py`](src/app.py#L12-L14), [app.py:3](app.py)", "`src/app.py:12-14`, `app.py:3`"),
        ("[here](app.py:12:5) and [there](Makefile:3)", "here (`app.py:12`) and there (`Makefile:3`)"),
        ("[use](docs/a.md#use) [x](a\\_b&amp;c.png?raw=1)", "use (`docs/a.md`) x (`a_b&c.png`)"),
        ("[app/[id]/(auth)/page.tsx](app/[id]/(auth)/page.tsx)", "`app/[id]/(auth)/page.tsx`"),
        ("[![shot](a.png)](https://example.com)", "[shot (`a.png`)](https://example.com)"),
        ("[![shot](a.png)](b.png)", "shot (`a.png`) (`b.png`)"),
        ("> - see\r\n>   [two\r\n> lines](a.csv)", "> - see\r\n>   two\r\n> lines (`a.csv`)"),
        ("| a |\n|---|\n| ![x](x.png) |", "| a |\n|---|\n| x (`x.png`) |"),
        ("`![x](x.png)` is ![x](x.png)", "`![x](x.png)` is x (`x.png`)"),
        ("- [1. Intro](a.md)\n\n[# of rows](b.csv)", "- 1\\. Intro (`a.md`)\n\n\\# of rows (`b.csv`)"),
        ("![](a.png)![](b.png)`c`", "`a.png` `b.png` `c`"),
        ("[see `a[` here](a.md), [or `]`](b.md)", "see `a[` here (`a.md`), or `]` (`b.md`)"),
    ],
)
def test_a_link_to_a_file_becomes_its_label_and_path(written, shown):
    assert readable(written) == shown


@pytest.mark.parametrize(
    "text",
    [
        "```md\n![x](x.png)\n```",
        "- a\n\n  ~~~\n  [x](x.csv)\n  ~~~",
        "text\n\n    ![x](x.png)",
        "``a ` [x](x.csv)``",
        "\\[x](x.csv)",
        "[a](https://example.com/a.png) [b](mailto:a@b.c) [c](#top) [d](//host/a) [e]() [f](http://localhost:3000)",
        "![a](data:image/png;base64,AAAA) [b](www.example.com) [call](tel:5550100)",
        "Call handlers[name](event, context) or rows[0](x) or grid[0][1](x).",
        "![a][1]\n```\n[1]: a.png\n```",
        "[a][1] [b][2] [c][^3]\n\n[1]: https://example.com/a.png\n[2]: Smith and Jones\n[^3]: a.png\n[unused]: a.png",
    ],
)
def test_code_and_other_links_are_left_alone(text):
    assert file_links(text) == []


@pytest.mark.parametrize("use", ["![the chart][Q3]", "[q3][]", "[q3]"])
def test_a_reference_link_names_a_file_and_stays_as_it_is(use):
    text = f'See {use}.\r\n\r\n[q3]: <out/my chart.png> "Sales"\r\n'
    assert ([link.written for link in file_links(text)], readable(text)) == (["out/my chart.png"], text)


def test_a_name_may_really_hold_what_looks_like_an_escape():
    assert file_links("[r](100%25 #1.csv)")[0].spellings == ("100% ", "100% #1.csv", "100%25 #1.csv")


@given(st.lists(st.sampled_from([*"[]()!`\\<> \n|", "](", "a.png", "%00", "```\n", ":1", "probe:0"])).map("".join))
def test_any_text_can_be_read(text):
    assert all("\0" not in path for link in file_links(text) for path in link.spellings)
    assert file_links(text) or readable(text) == text
