"""Real Claude Code, Codex and Gemini CLI, offline against the scripted providers. Run as a module, it installs them."""

import json
import os
import shlex
from dataclasses import replace

from gateway.cli.install import advice, install, is_installed, ways_to_install
from gateway.contracts.programs import Program
from gateway.toolkit.programs import programs_folder, require

# Claude Code needs Node.js 22. With a probe, an older one on PATH does not count.
NODE_BIN = programs_folder() / "node.files" / "bin"
NODE = Program("Node.js 22", ("node",), conda="nodejs=22.22.3", probe=(str(NODE_BIN / "node"), "--version"))
PATH = f"{NODE_BIN}{os.pathsep}{os.environ['PATH']}"
PROGRAMS = {
    "claude": Program("Claude Code", ("claude-agent-acp",), npm="@agentclientprotocol/claude-agent-acp@0.117.1"),
    "codex": Program("Codex", ("codex-acp",), npm="@agentclientprotocol/codex-acp@2.13.0"),
    "gemini": Program("Gemini CLI", ("gemini",), npm="@google/gemini-cli@0.72.0"),
}
NAMES = tuple(PROGRAMS)
KEY = "made-up-key-for-the-scripted-model"


def section(name, home, url, **settings):
    """Its `[acp.NAME]`, with a home of its own and no call-outs."""
    files, variables, arguments = {"claude": _claude, "codex": _codex, "gemini": _gemini}[name](url)
    home.mkdir(parents=True, exist_ok=True)
    for path, text in files.items():
        (home / path).parent.mkdir(exist_ok=True)
        (home / path).write_text(text)
    variables |= {"HOME": str(home), "PATH": PATH}
    command = shlex.join([str(require(PROGRAMS[name])), *arguments])
    return {"command": command, "env": variables | settings.pop("env", {})} | settings


def _claude(url):
    off = (
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",
        "DISABLE_TELEMETRY",
        "DISABLE_ERROR_REPORTING",
        "DISABLE_AUTOUPDATER",
    )
    variables = {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": KEY, "CLAUDE_CODE_ENABLE_TODO_TOOLS": "1"}
    return {}, variables | dict.fromkeys(off, "1") | {"CLAUDE_CODE_MAX_RETRIES": "2"}, []


def _codex(url):
    switches = (
        "analytics.enabled",
        "feedback.enabled",
        "features.plugins",
        "features.apps",
        "check_for_update_on_startup",
    )
    lines = ['model = "scripted"', 'model_provider = "local"', 'web_search = "disabled"']
    lines += [f"{switch} = false" for switch in switches]
    lines += ["tools.update_plan.enabled = true", "features.default_mode_request_user_input = true"]
    lines += ["[model_providers.local]", 'name = "Local"', f'base_url = "{url}/v1"', 'env_key = "LOCAL_KEY"']
    lines += ["request_max_retries = 0", "stream_max_retries = 0"]
    return {".codex/config.toml": "\n".join(lines)}, {"LOCAL_KEY": KEY, "NO_BROWSER": "1"}, []


def _gemini(url):
    settings = {
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "general": dict.fromkeys(("enableAutoUpdate", "enableAutoUpdateNotification"), False),
        "privacy": {"usageStatisticsEnabled": False},
        "telemetry": {"enabled": False},
    }
    variables = {"GOOGLE_GEMINI_BASE_URL": url, "GEMINI_API_KEY": KEY}
    return {".gemini/settings.json": json.dumps(settings)}, variables, ["--acp", "--model", "gemini-2.5-pro"]


if __name__ == "__main__":
    os.environ["PATH"] = PATH
    for program in (NODE, *PROGRAMS.values()):
        if not is_installed(program):
            if not (ways := ways_to_install(program)):
                raise SystemExit(f"The agents' tests need {program.label}. {advice(program)}")
            print(f"Installing {program.label} from {ways[0].source}")
            # Gemini CLI's optional parts would download native code in their install scripts.
            command = [word.replace("--ignore-scripts=false", "--ignore-scripts") for word in ways[0].command]
            install(program, replace(ways[0], command=command))
