"""A gateway that is put together and never run."""

from pathlib import Path

from redis.asyncio import Redis

from bindings.store import Store
from gateway.app.assembly import Assembly
from gateway.contracts.cli import Config
from gateway.contracts.settings import Settings
from gateway.toolkit.masking import Masker


def unstarted(folder, store=None):
    store = store or Store(Redis.from_url(f"unix://{folder}/none"))
    return Assembly(Config(Path(folder), Settings(state_dir=Path(folder)), {}), store, Masker(), "only")
