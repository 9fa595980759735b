"""`python -m gateway.web.describe` prints what the extension is built from: the API, and the built-in commands."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

from redis.asyncio import Redis

from bindings.store import Store
from gateway.app.core import Core
from gateway.commands.builtin import builtin_commands
from gateway.contracts.settings import Settings
from gateway.projects.builders import Workshop
from gateway.toolkit.masking import Masker
from gateway.web.api import Api
from gateway.web.auth import Auth
from gateway.web.channel import ApiChannel
from gateway.web.openapi import document


def describe() -> dict[str, object]:
    with TemporaryDirectory() as folder:
        core = Core(Settings(state_dir=Path(folder)), Store(Redis()), Masker(), "")  # it never connects
        api = Api(core, ApiChannel(core.store), Auth(core))
    commands = [command for command in builtin_commands(Workshop(core)) if not command.hidden]
    return {"openapi": document(api.table), "commands": [{"name": c.name, "summary": c.summary} for c in commands]}


if __name__ == "__main__":
    print(json.dumps(describe()))
