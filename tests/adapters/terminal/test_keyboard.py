import pytest
from prompt_toolkit.completion import CompleteEvent
from prompt_toolkit.document import Document

from adapters.terminal.keyboard import CommandCompleter, as_message
from gateway.contracts.api import CommandInfo

COMMANDS = [CommandInfo(name=name, usage="", summary="") for name in ("status", "stop", "dev")]


@pytest.mark.parametrize(
    ("typed", "sent"),
    [
        (" /Stop ", "!Stop"),
        ("/steer use\ntabs", "!steer use\ntabs"),
        ("/stauts", "!stauts"),
        ("/dev", "!dev"),
        ("/usr/bin is odd", "/usr/bin is odd"),
        ("/tmp is full", "/tmp is full"),
        ("/* why? */", "/* why? */"),
    ],
)
def test_a_slash_makes_a_command_unless_it_starts_a_path(typed, sent):
    assert as_message(typed, COMMANDS) == sent


@pytest.mark.parametrize(
    ("typed", "offered"),
    [("/st", ["status", "stop"]), ("!STO", ["stop"]), ("/q", ["quit"]), ("st", []), ("/stop ", [])],
)
def test_commands_are_completed(typed, offered):
    completions = CommandCompleter(COMMANDS).get_completions(Document(typed), CompleteEvent())

    assert [completion.text for completion in completions] == offered
