import pytest

from adapters.oz.offer import adapter
from gateway.contracts.channel import Abilities
from gateway.toolkit.daemons import daemons_in, stop_all
from tests.gateway.conftest import shared_redis, store  # noqa: F401
from tests.support.gateway import eventually, words
from tests.support.launching import launching
from tests.support.memory import HERE, Memory
from tests.support.oz import FakeCli, FakeWarp


class User(Memory):
    """Someone in the in-memory channel of a gateway that has Oz."""

    def __init__(self):
        super().__init__()
        self.channel.abilities = Abilities(max_size=10_000, whole_cards=True)

    async def card(self, text, where=HERE, kinds=("notice", "answer", "error", "request"), **fields):
        """The next message that is no status."""
        seen = len(self.channel.posts)
        await self.say(text, where, **fields)
        return await self.next_card(seen, kinds, where)

    async def next_card(self, seen, kinds, where):
        def found():
            cards = (post.card for post in self.channel.posts[seen:] if post.conversation == where)
            return next((card for card in cards if card.kind in kinds), None)

        return await eventually(found, timeout=20)

    async def read(self, text, where=HERE, **fields):
        return words(await self.card(text, where, **fields))

    async def agree(self, text, where=HERE):
        """Send a command and press Confirm. Returns what was asked."""
        request = await self.card(text, where)
        assert request.kind == "request", request.text
        await self.say(f"!{request.actions[0].command}", where, pressed=True)
        return request.text

    async def sees(self, text, where=HERE):
        return (await self.channel.shows(text, where)).card

    async def answer_to(self, text, where=HERE):
        """Send a command, confirm it, and wait for the turn's ending."""
        seen = len(self.channel.posts)
        await self.agree(text, where)
        return (await self.next_card(seen, ("answer", "error"), where)).text

    async def launch(self, prompt="work", where=HERE):
        await self.agree(f"!oz cloud {prompt}", where)
        await self.sees("cloud: running", where)


@pytest.fixture
async def warp():
    warp = await FakeWarp().start()
    yield warp
    await warp.close()


@pytest.fixture
def cli(tmp_path):
    cli = FakeCli(tmp_path / "cli")
    yield cli
    cli.release()


@pytest.fixture
def section(warp, cli):
    """Every test's `[oz]`, so that none can reach the real service or binary."""
    return warp.settings | {"command": str(cli.path), "poll_first": 0.02, "poll_longest": 0.02}


@pytest.fixture
def workspace(tmp_path):
    (folder := tmp_path / "workspace").mkdir()
    return folder


@pytest.fixture
async def start(store, shared_redis, section, workspace, tmp_path):  # noqa: F811
    """Starts a gateway. Keyword arguments replace settings in `[oz]`."""
    async with launching(shared_redis, tmp_path / "state") as launch:

        async def start(user=None, **changes):
            return await launch(
                user or User(),
                {"oz": (adapter, adapter.settings(**section | changes))},
                workspace=str(workspace),
                assistant={"enabled": False},
                timing={"status_every": 0.01, "interrupted_after": 0.01},
            )

        yield start
    await stop_all(daemons_in(tmp_path / "state"))


@pytest.fixture
async def user(start):
    return await start()
