"""What is known of particular agents, beyond what the protocol lets them say of themselves."""

import shutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from adapters.acp.rpc import Json

TOOL_SERVER = "patchbay"


@dataclass(frozen=True)
class Known:
    name: str
    """For its section."""
    label: str
    command: str
    package: str
    """On npm."""
    calls_itself: str = ""
    """If not by its package's name."""
    asking_mode: str = "default"
    reading_mode: str = "default"
    """The one in which it asks before any change."""
    login: str = ""
    """The command, for when the agent names none."""
    titles_commands: bool = False
    """It gives no tool's input, but the title of a shell call is the whole command."""
    harmless: tuple[str, ...] = ()
    """How the ids start of calls that touch nothing, and that it asks about all the same."""
    extras: Mapping[str, Json] = field(default_factory=dict)
    """The `_meta` of each session."""
    without_tools: Callable[[bool], Json] | None = None
    """The `_meta` that leaves it only questions, our tools and, if wanted, web search. None if there is no such."""


_CLAUDES_RETRIES = {"emitRawSDKMessages": [{"type": "system", "subtype": "api_retry"}]}
# Or a `cd`, which it does unasked, would change what a later request means.
_CLAUDE_STAYS_IN_ITS_FOLDER = {"env": {"CLAUDE_BASH_MAINTAIN_PROJECT_WORKING_DIR": "1"}}


def _claude_without_tools(search: bool) -> Json:
    searching = ["WebSearch"] if search else []
    options = {
        "tools": ["AskUserQuestion", *searching],
        "allowedTools": [f"mcp__{TOOL_SERVER}", *searching],
        "strictMcpConfig": True,
        "settingSources": ["user"],  # those of the workspace are the builders' to write, and their hooks run commands
        "allowDangerouslySkipPermissions": False,
    }
    return {"claudeCode": _CLAUDES_RETRIES | {"options": options}}


KNOWN = (
    Known(
        "claude",
        "Claude Code",
        "claude-agent-acp",
        "@agentclientprotocol/claude-agent-acp",
        login="claude-agent-acp --cli auth login",
        extras={"claudeCode": _CLAUDES_RETRIES | {"options": _CLAUDE_STAYS_IN_ITS_FOLDER}},
        without_tools=_claude_without_tools,
    ),
    Known(
        "codex",
        "Codex",
        "codex-acp",
        "@agentclientprotocol/codex-acp",
        asking_mode="workspace-write",
        reading_mode="read-only",
        login="codex-acp login",
    ),
    Known(
        "gemini",
        "Gemini CLI",
        "gemini --acp",
        "@google/gemini-cli",
        calls_itself="gemini-cli",
        login="gemini",
        titles_commands=True,
        harmless=("write_todos__",),
    ),
    Known("qwen", "Qwen Code", "qwen --acp", "@qwen-code/qwen-code", calls_itself="qwen-code", login="qwen"),
)


def installed() -> dict[str, str]:
    """The command of each, by name."""
    return {known.name: known.command for known in KNOWN if shutil.which(known.command.split()[0])}


def by_its_word(name: str) -> Known | None:
    return next((known for known in KNOWN if name == (known.calls_itself or known.package)), None)


def by_command(words: list[str]) -> Known | None:
    """A guess, for before it has said who it is."""
    for known in KNOWN:
        if any(word.rpartition("/")[2] == known.command.split()[0] or word.startswith(known.package) for word in words):
            return known
    return None
