"""People's and agents' text stays text."""

from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from gateway.toolkit.markdown import as_text, code, fence, plain, shorten

PARSER = MarkdownIt().enable(["strikethrough", "table"])
scraps = [*"*_`~[]()<>#|\\&!-+ \n", "```", "a", "snake_case", "&amp;", "<b>", "[a](b)", "https://example.com"]
texts = st.lists(st.sampled_from(scraps), min_size=1, max_size=12).map("".join).filter(str.strip)


def inline(markdown):
    return [(token.type, token.content) for token in PARSER.parseInline(markdown)[0].children]


@given(texts)
def test_plain_text_renders_as_it_was_typed(text):
    assert inline(plain(text, 1000)) == [("text", shorten(text, 1000))]


@given(texts)
def test_escaped_text_reads_as_it_was_typed_in_a_summary(text):
    assert as_text(plain(text, 1000)) == shorten(text, 1000)


@given(texts)
def test_nothing_gets_out_of_inline_code(text):
    assert inline(code(text, 1000)) == [("code_inline", shorten(text, 1000))]


@given(texts)
def test_nothing_gets_out_of_a_fence(text):
    assert [(token.type, token.content) for token in PARSER.parse(fence(text))] == [("fence", f"{text.rstrip()}\n")]


def test_a_shortened_text_says_so_within_its_length():
    assert [shorten("one\n two  three", length) for length in (13, 12)] == ["one two three", "one two thr…"]
