"""Any coding agent that speaks the Agent Client Protocol, such as Claude Code, Codex and Gemini CLI."""
