"""The programs needed to start OpenCode ourselves."""

from gateway.contracts.programs import Program

OPENCODE = Program("OpenCode 1.19.5", ("opencode",), npm="opencode-ai@1.19.5")
TESTED = OPENCODE.npm.rpartition("@")[2]
OLDEST = "1.18.15"
"""The oldest release that has passed the contracts of an agent and a workspace.

Up to 1.18.14, a prompt that was queued behind another is stored and never answered. Up to 1.15.4, a session's metadata
is dropped, by which it is found again after a crash."""
TESTED_FORKS = {"kilo": "7.7.7"}
# Without it on PATH, OpenCode downloads a copy in the middle of a turn.
RIPGREP = Program("ripgrep", ("rg",), conda="ripgrep", brew="ripgrep", apt="ripgrep")
