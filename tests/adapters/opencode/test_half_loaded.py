"""A caller that dies while OpenCode loads a folder leaves the folder broken for everyone."""

import asyncio
from contextlib import suppress
from itertools import count, cycle

from tests.support.gateway import eventually


async def test_a_folder_left_half_loaded_is_reloaded(make_gateway, slack, opencode_api, thread, tmp_path):
    patiences, attempts = cycle([0.01, 0.02, 0.005, 0.05, 0.1, 0.2]), count()

    async def broken_folder():
        """A new one each time: to go away while OpenCode unloads a folder leaves what only a restart mends."""
        (folder := tmp_path / f"folder{next(attempts)}").mkdir()
        there = {"directory": str(folder)}
        await opencode_api.get("/session/status", params=there)
        with suppress(TimeoutError):
            await asyncio.wait_for(opencode_api.get("/config/providers", params=there), next(patiences))
        return (await opencode_api.get("/config/providers", params=there)).status_code == 499 and folder

    # The process's very first load also fills a cache of its own, which only a restart would mend.
    (await opencode_api.get("/config/providers")).raise_for_status()
    await make_gateway(workspace=str(await eventually(broken_folder, timeout=120))).start_here()
    await slack.connected()
    await thread.say("after the reload", "UMIA")  # an owner's first prompt is preceded by other checks
    await thread.shows("Echo: after the reload")

    assert not thread.showing("❌")
