"""Real OpenCode, set up so that it talks to nothing but the scripted model.

To attach to another release or a fork instead, set TRY_OPENCODE to its program and TRY_OPENCODE_PREFIX to its prefix.
"""

import json
import os
import secrets
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import httpx
import psutil

from adapters.opencode.programs import OPENCODE, RIPGREP
from gateway.toolkit.programs import programs_folder, require

PREFIX = os.environ.get("TRY_OPENCODE_PREFIX", "OPENCODE")
CALL_OUTS = ["AUTOUPDATE", "DEFAULT_PLUGINS", "LSP_DOWNLOAD", "MODELS_FETCH"]
KILOS_CALL_OUTS = ["CODEBASE_INDEXING", "PRESENCE", "SESSION_INGEST", "SHARE"]
OUTSIDE_SETTINGS = ["CLAUDE_CODE", "EXTERNAL_SKILLS", "PROJECT_CONFIG"]
MODEL = {
    "tool_call": True,
    "reasoning": True,
    "attachment": True,
    "modalities": {"input": ["text", "image"], "output": ["text"]},
    "limit": {"context": 200_000, "output": 8_000},
    "cost": {"input": 3, "output": 15},
}


def offline_environment(home, model_url, config=None, prefix=PREFIX):
    """A whole environment for OpenCode, or for a gateway that starts it. In `config`, None removes a key."""
    home = Path(home)
    folders = {f"XDG_{kind.upper()}_HOME": home / kind for kind in ("config", "data", "cache", "state")}
    for folder in (*folders.values(), home / "bin", home / "data" / "patchbay"):
        folder.mkdir(parents=True, exist_ok=True)
    with suppress(FileExistsError):
        (home / "data" / "patchbay" / "programs").symlink_to(programs_folder())
    _write_config(home / "config" / prefix.lower(), _offline_config(model_url) | (config or {}))
    # Our own python3 comes first, since a version manager's shim may not work with another HOME.
    search = [str(home / "bin"), str(Path(sys.executable).parent), os.environ["PATH"], str(require(RIPGREP).parent)]
    return {
        "PATH": os.pathsep.join(search),
        "HOME": str(home),
        "LANG": "C.UTF-8",
        "SHELL": "/bin/bash",
        **{name: str(folder) for name, folder in folders.items()},
        **{f"{prefix}_DISABLE_{feature}": "1" for feature in CALL_OUTS + KILOS_CALL_OUTS + OUTSIDE_SETTINGS},
        f"{prefix}_TELEMETRY_LEVEL": "off",
        f"{prefix}_PURE": "1",
        "npm_config_offline": "true",
    }


def _offline_config(model_url):
    options = {"baseURL": model_url, "apiKey": "unused"}
    return {
        "autoupdate": False,
        "share": "disabled",
        "lsp": False,
        "formatter": False,
        "enabled_providers": ["scripted"],
        "model": "scripted/test",
        "small_model": "scripted/test",
        "permission": {"webfetch": "deny", "websearch": "deny", "bash": {"*": "allow", "rm *": "ask"}},
        "provider": {"scripted": {"npm": "@ai-sdk/openai-compatible", "options": options, "models": {"test": MODEL}}},
    }


def _write_config(folder, config):
    # OpenCode downloads its plugin package into a config folder, unless that looks done.
    (folder / "node_modules").mkdir(parents=True, exist_ok=True)
    lock = {"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*", "@kilocode/plugin": "*"}}}}
    (folder / "package-lock.json").write_text(json.dumps(lock))
    kept = {key: value for key, value in config.items() if value is not None}
    (folder / "opencode.json").write_text(json.dumps(kept))


class OpenCodeServer:
    """A server to attach to. It keeps its port, password and sessions when started again."""

    def __init__(self, home, model_url, config=None, launcher=(), password=None, program=None, prefix=PREFIX):
        self.password = password or secrets.token_urlsafe()
        self._home, self._launcher = Path(home), launcher
        self._program = program or os.environ.get("TRY_OPENCODE") or require(OPENCODE)
        self.programs = self._home / "bin"
        """First on its PATH."""
        self._environment = offline_environment(home, model_url, config, prefix) | {
            "FORK_PREFIX": prefix,
            f"{prefix}_SERVER_USERNAME": "opencode",
            f"{prefix}_SERVER_PASSWORD": self.password,
        }
        self._process = None
        with socket.create_server(("127.0.0.1", 0)) as placeholder:
            self._port = placeholder.getsockname()[1]
        self.url = f"http://127.0.0.1:{self._port}"

    def start(self):
        log = self._home / "opencode.log"
        with log.open("ab") as output:
            self._process = psutil.Popen(
                [*self._launcher, self._program, "serve", "--hostname", "127.0.0.1", "--port", str(self._port)],
                env=self._environment,
                cwd=self._home,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )
        deadline = time.monotonic() + 90
        with httpx.Client(auth=("opencode", self.password), trust_env=False, timeout=1) as client:
            while self._process.poll() is None and time.monotonic() < deadline:
                with suppress(httpx.TransportError):
                    if client.get(f"{self.url}/global/health").is_success:
                        return self
                time.sleep(0.05)
        self.kill()
        raise RuntimeError(f"OpenCode did not start: {log.read_text()}")

    def kill(self):
        self._end(gently=False)

    def stop(self):
        self._end(gently=True)

    def _end(self, gently):
        process, self._process = self._process, None
        if process is None or process.poll() is not None:
            return
        descendants = process.children(recursive=True)
        if gently:
            process.terminate()
            psutil.wait_procs([process], timeout=5)
        for survivor in (process, *descendants):
            with suppress(psutil.Error):
                survivor.kill()
        process.wait()
