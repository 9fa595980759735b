"""What is known of particular agents, beyond what the protocol lets them say of themselves."""

import shutil
from dataclasses import dataclass


@dataclass(frozen=True)
class Known:
    name: str
    """For its section."""
    label: str
    command: str
    package: str
    """On npm."""


KNOWN = (
    Known("claude", "Claude Code", "claude-agent-acp", "@agentclientprotocol/claude-agent-acp"),
    Known("codex", "Codex", "codex-acp", "@agentclientprotocol/codex-acp"),
    Known("gemini", "Gemini CLI", "gemini --acp", "@google/gemini-cli"),
    Known("qwen", "Qwen Code", "qwen --acp", "@qwen-code/qwen-code"),
)


def installed() -> dict[str, str]:
    """The command of each, by name."""
    return {known.name: known.command for known in KNOWN if shutil.which(known.command.split()[0])}
