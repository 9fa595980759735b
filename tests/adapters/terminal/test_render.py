import pytest
from rich.console import Console

from adapters.terminal.render import draw, draw_settled
from adapters.terminal.screen import Screen
from gateway.contracts.cards import Action, Card, File, Row
from gateway.toolkit.markdown import fence


def drawn(text="", width=60, **fields):
    return draw(Console(width=width), Card(text=text, **fields)).plain


def test_markdown_is_rendered_without_padding():
    text = "**Done**, see [the docs](https://example.com).\nNext line.\n\n```python\nx = 1\n```"

    assert drawn(text, footer="2 s") == "Done, see the docs (https://example.com).\nNext line.\n\n  x = 1\n2 s"


def test_a_footer_that_says_what_to_reply_is_no_small_print():
    card = Card(text="It needs work", footer="Reply “fix”", actions=(Action(label="Fix", command="pr fix"),))
    shown = draw(Console(width=60), card)

    assert shown.plain == "It needs work\n\nReply “fix”"
    assert not any("dim" in str(span.style) for span in shown.spans)


@pytest.mark.parametrize("text", ["[bold red]x[/]", "List<T> and <b>x</b>", "<script>x</script>", ":smile:"])
def test_what_looks_like_markup_stays_text(text):
    assert drawn(text) == text


@pytest.mark.parametrize("control", ["\x1b[2J", "\x1b]0;title\x07", "\x9b2J", "\r", "\b", "\u202e", "&#x202e;"])
@pytest.mark.parametrize("shape", ["a{}b", "`a{}b`", "```\na{}b\n```", "| h |\n|---|\n| a{}b |"])
def test_no_control_character_reaches_the_terminal(control, shape):
    assert drawn(shape.format(control), footer=control).replace("\n", "").isprintable()


def test_a_hidden_character_leaves_a_mark_and_colours_are_dropped():
    assert drawn(fence("rm -rf ~\rls \x1b[31mred\x1b[0m")) == "  rm -rf ~�ls red"


def test_a_long_command_is_wrapped_and_never_cut():
    command = "rm -rf " + "/deep" * 40

    lines = drawn(fence(command), kind="request", width=30).splitlines()

    assert all(line.startswith("▌ ") and len(line) <= 30 for line in lines)
    assert "".join(line[2:] for line in lines).replace(" ", "") == command.replace(" ", "")


def test_rows_nest_and_buttons_become_what_to_type():
    row = Row(text="calc", actions=(Action(label="Attach", command="attach 1"),), rows=(Row(text="idle"),))

    assert drawn(rows=(row,)) == " • calc · Attach: /attach 1\n    • idle"
    assert "/attach" not in drawn(rows=(row,), footer="Join one with `!attach NUMBER`")


def test_a_button_with_a_version_is_offered_by_its_label_but_a_rows_is_not():
    approve = Action(label="Approve", command="project 1 approve @1ee0")

    assert drawn("The spec", actions=(approve,)) == "The spec\n\nReply approve"
    assert "Approve: /project 1 approve @1ee0" in drawn(rows=(Row(text="One", actions=(approve,)),))


@pytest.mark.parametrize(("speaker", "shown"), [("", ""), ("**0001-coupons**\n\n", "0001-coupons · ")])
def test_a_settled_request_is_one_line_with_its_outcome(speaker, shown):
    card = Card(kind="request", text=f"{speaker}✅ Allowed by sam\n\n`rm -rf build`")

    assert draw_settled(Console(width=60), card).plain == f"{shown}✅ Allowed by sam"


def test_files_stay_in_their_folder_and_never_replace_each_other(tmp_path, capsys):
    files = tuple(File(name="../../notes.md", mime="text/markdown", content=content) for content in (b"1", b"2"))

    Screen(tmp_path).show(Card(files=files))

    saved = sorted(tmp_path.glob("files/*/*"))
    assert sorted(path.read_bytes() for path in saved) == [b"1", b"2"]
    assert sorted(capsys.readouterr().out.strip().splitlines()) == [f"Saved {path}" for path in saved]
