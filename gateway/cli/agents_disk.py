"""Reading a file where the default agent works, with or without a gateway."""

import os
from pathlib import Path

from gateway.contracts.cli import Config
from gateway.contracts.errors import Gone, Unavailable
from gateway.toolkit.local_files import read_text
from gateway.toolkit.markdown import code


async def read(config: Config, folder: str, path: str) -> str:
    """Empty if it is missing. Raises Gone if the folder is, and Unavailable if the agent cannot be asked."""
    adapter, section = config.of_default_agent
    if not adapter:
        raise Unavailable("")
    return await adapter.read(section, folder, path) if adapter.read else _read_here(folder, path)


def _read_here(folder: str, path: str) -> str:
    if not os.path.isdir(full := os.path.expanduser(folder)):  # noqa: PTH111, PTH112 - they never raise
        raise Gone(f"There is no folder {code(folder)}.")
    return read_text(file) if (file := Path(full, path)).is_file() else ""
