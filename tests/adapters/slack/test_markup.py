import pytest
from hypothesis import given
from hypothesis import strategies as st

from adapters.slack.markup import all_to_mrkdwn, as_typed, to_mrkdwn, without_pings


@pytest.mark.parametrize(
    ("sent", "typed"),
    [
        ("open <http://main.py|main.py>", "open main.py"),
        ("<https://a.example/?x=1&amp;y=2>", "https://a.example/?x=1&y=2"),
        ("<https://a.example|the docs>", "the docs (https://a.example)"),
        ("<https://git.example/web/pull/12|git.example/web/pull/12>", "https://git.example/web/pull/12"),
        (
            "<https://www.git.example/web/pull/12?tab=files|git.example/web/…/12>",
            "https://www.git.example/web/pull/12?tab=files",
        ),
        ("<https://docs.example/x|docs>", "docs (https://docs.example/x)"),
        ("<mailto:a@b.example|a@b.example>", "a@b.example"),
        ("<@U2> <#C2|dev> <#C3|> <!here> <!subteam^S1|@ops>", "@U2 #dev #C3 @here @ops"),
        ("a &lt;b&gt; &amp;&amp; &amp;lt; &lt;@U2&gt;", "a <b> && &lt; <@U2>"),
    ],
)
def test_markup_becomes_what_was_typed(sent, typed):
    assert as_typed(sent) == typed


@pytest.mark.parametrize(
    "ping", ["<!channel>", "<!here|here>", "<!subteam^S1>", "<@U123>", "`<!everyone>`", "hi @channel!", "_@here_"]
)
def test_pings_are_broken_invisibly(ping):
    assert without_pings(ping) != ping
    assert without_pings(ping).replace("\u200b", "") == ping


@pytest.mark.parametrize(
    "text",
    [
        "<!DOCTYPE html>",
        "<!-- x -->",
        "`a**b**c`",
        "```py\n@channel.on\n```",
        "`@here`",
        "me@here.example",
        "@here/sdk",
    ],
)
def test_code_is_untouched(text):
    assert without_pings(text) == text


@given(st.lists(st.sampled_from(["<", ">", "!", "@", "U1", "channel", "`", "\\", "[", "](", ")", "&lt;", " "])))
def test_no_text_makes_a_mention(pieces):
    for sent in (without_pings("".join(pieces)), to_mrkdwn("".join(pieces))):
        assert "<!channel>" not in sent and "<!channel|" not in sent and "<@U1>" not in sent


def test_small_print_is_translated():
    footer = r"**2 files** · *new* `a<b` · [diff](https://a.example/d) · a\_b · [x](!channel)"
    assert to_mrkdwn(footer) == "*2 files* · _new_ `a&lt;b` · <https://a.example/d|diff> · a_b · [x](!channel)"


def test_a_whole_text_keeps_its_shape_where_slack_takes_no_markdown():
    markdown = "## Plan\n\n- **one** [a](https://a.example)\n  - `x<y`\n\n````py\n**a** <!here>\n```\n````\n> so"
    assert all_to_mrkdwn(markdown).replace("\u200b", "~") == (
        "*Plan*\n\n• *one* <https://a.example|a>\n  • `x&lt;y`\n\n```\n**a** &lt;!here&gt;\n`~``\n```\n> so"
    )
