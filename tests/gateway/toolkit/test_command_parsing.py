import pytest

from gateway.toolkit.commands import parse_command
from gateway.toolkit.wording import nearest, unquote


@pytest.mark.parametrize(
    "text", ["!stop", "  !STOP \n", "! Stop", "!stop.", "!stop!", "！stop", "`!stop`", "!stop\u00a0"]
)
def test_a_command_is_forgiven_how_it_was_typed(text):
    assert parse_command(text) == ("stop", "")


@pytest.mark.parametrize(
    ("text", "parsed"),
    [
        ("!deny  Keep it,\nit’s  needed ", ("deny", "Keep it,\nit’s  needed")),
        ("!steer: use `tabs`", ("steer", "use `tabs`")),
        ("`!allow session`", ("allow", "session")),
        ("!git:review/all now", ("git:review/all", "now")),
    ],
)
def test_the_rest_stays_as_it_was_typed(text, parsed):
    assert parse_command(text) == parsed


@pytest.mark.parametrize(
    "text", ["stop", "!", "!!!", "!= is wrong", "please !stop", "![shot](a.png)", "`!ok` is wrong"]
)
def test_other_text_is_a_prompt(text):
    assert parse_command(text) is None


@pytest.mark.parametrize(
    ("typed", "meant"),
    [("“my folder”", "my folder"), ("`npm test`", "npm test"), ("ls —all", "ls --all"), ("'a' 'b'", "'a' 'b'")],
)
def test_what_a_phone_does_to_an_argument_is_undone(typed, meant):
    assert unquote(typed) == meant


def test_only_a_near_miss_gets_a_suggestion():
    assert [nearest(word, ["status", "stop"]) for word in ("Stauts", "stpo", "deploy")] == ["status", "stop", None]
