from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from gateway.toolkit.splitting import split

PARSER = MarkdownIt()
limits = st.integers(100, 300)
measures = st.sampled_from([len, lambda text: len(text.encode())])
lines = st.lists(st.sampled_from(["a", "bb ", "漢字", "🙂 ", "word " * 9, "x" * 70]), min_size=1, max_size=8).map(
    "".join
)
prose = st.lists(lines, min_size=1, max_size=4).map("\n".join)
fenced = st.builds(
    lambda marker, language, body: (
        f"{marker}{language}\n{body.upper().replace('漢字', 'Ж').replace('🙂', 'Я')}\n{marker}"
    ),
    st.sampled_from(["```", "````", "~~~"]),
    st.sampled_from(["", "python"]),
    prose,
)
documents = st.lists(prose | fenced, min_size=1, max_size=6).map("\n\n".join)
scraps = ["```", "~~~", "`" * 25, "\n", "\n\n", " ", " " * 30, "> ", "- ", "1. ", "py", "漢" * 40, "x" * 90, "\r\n"]


def contents(markdown, kind):
    return "".join("".join(token.content.split()) for token in PARSER.parse(markdown) if token.type == kind)


@given(documents, limits, measures)
def test_parts_fit_and_each_renders_its_code_as_code_and_its_prose_as_prose(text, limit, measure):
    parts = split(text, limit, measure)

    assert max(map(measure, parts)) <= limit
    for kind in ("fence", "inline"):
        assert "".join(contents(part, kind) for part in parts) == contents(text, kind)


@given(st.lists(st.sampled_from(scraps), max_size=40).map("".join), limits, measures)
def test_broken_markdown_is_split_too_and_loses_no_words(text, limit, measure):
    parts = split(text, limit, measure)

    assert all(0 < measure(part) <= limit for part in parts)
    assert all("".join(parts).count(letter) >= text.count(letter) for letter in "漢xp")


def test_a_text_that_fits_is_left_alone():
    assert split("  one\n\ntwo\n", 11) == ["  one\n\ntwo\n"]


def test_a_paragraph_break_beats_a_line_break_and_that_beats_a_space():
    assert split("one two three\n\nfour\nfive six", 22) == ["one two three", "four\nfive six"]
    assert split("one two three\nfour five six", 22) == ["one two three", "four five six"]
    assert split("one two three four five six", 22) == ["one two three four", "five six"]


def test_a_code_block_that_fits_one_message_moves_there_whole():
    block = "```python\n" + "x = 1\n" * 10 + "```"
    assert split(f"Here is the code that you asked for:\n{block}", 100) == [
        "Here is the code that you asked for:",
        block,
    ]


def test_a_cut_code_block_keeps_its_language_and_indentation():
    parts = split("```python\n" + "    return x\n" * 20 + "```", 100)
    assert {tuple(dict.fromkeys(part.split("\n"))) for part in parts} == {("```python", "    return x", "```")}
