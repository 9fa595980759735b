"""`python -m gateway.app.describe` prints what the extension is built from: the API, and the built-in commands."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from redis.asyncio import Redis

from bindings.store import Store
from gateway.app.assembly import Assembly
from gateway.contracts.cli import Config
from gateway.contracts.people import Person
from gateway.contracts.settings import Settings
from gateway.toolkit.commands import CommandRegistry
from gateway.toolkit.masking import Masker
from gateway.web.api import Api
from gateway.web.openapi import document

OWNER = Person(name="owner", role="owner")


def describe() -> dict[str, Any]:
    with TemporaryDirectory() as folder:
        config = Config(Path(folder), Settings(state_dir=Path(folder)), {})
        parts = Assembly(config, Store(Redis()), Masker(), "").parts  # it never connects
    commands = [{"name": each.name, "summary": each.summary} for each in parts[CommandRegistry].open_to(OWNER)]
    return {"openapi": document(parts[Api].table), "commands": commands}


if __name__ == "__main__":
    print(json.dumps(describe()))
