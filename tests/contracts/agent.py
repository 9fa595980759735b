"""What the core relies on in every agent.

Subclass AgentContract as `Test…`, with a `rig` fixture that gives a Rig. For an agent that never asks for
permission, subclass BasicAgentContract.
"""

import asyncio
import time
from abc import ABC, abstractmethod
from uuid import uuid4

import pytest

from bindings.sessions import Session
from gateway.contracts.agent import Prompt
from gateway.contracts.errors import Gone, Refused
from gateway.contracts.events import Asked, Connected, Failed, Idle
from gateway.contracts.requests import Decision
from gateway.toolkit.tasks import cancel
from tests.support.gateway import eventually


class Rig(ABC):
    """A real agent, and the prompts that make it behave in certain ways."""

    agent = None
    folder = ""

    @abstractmethod
    def answering(self, answer):
        """A prompt that gets this answer."""

    @abstractmethod
    def failing(self):
        """A prompt whose work fails."""

    @abstractmethod
    def endless(self):
        """A prompt whose work goes on until it is stopped."""

    @abstractmethod
    async def under_way(self):
        """Wait until that work has begun."""

    def asking(self):
        """A prompt that asks one permission, and is answered once that is given."""
        raise NotImplementedError

    def options(self, first_prompt):
        """What the command that starts a session would put in its `options`."""
        return ""

    @abstractmethod
    def restarted(self):
        """The agent as a restarted gateway would have it: nothing in memory."""


class Driver:
    """Uses one session as the core does."""

    def __init__(self, rig):
        self.agent, self.events, self._options = rig.agent, [], rig.options
        self.session = Session(key=uuid4().hex, agent=rig.agent.name, folder=rig.folder, title="Contract")

    def heard(self, *kinds):
        return [e for e in self.events if isinstance(e, kinds) and e.session == self.session.remote_id]

    async def send(self, text, at=None):
        self.events.clear()
        self.session = self.session.but(options=self.session.options or self._options(text))
        prompt = Prompt(id=uuid4().hex[:20], at=at or time.time(), text=text, by_owner=True)
        await self.agent.send(self.session, prompt, ())
        return prompt

    async def reaches(self, prompt, *states):
        async def reached():
            snapshot = await self.agent.inspect(self.session, prompt)
            return snapshot.state in states and snapshot

        return await eventually(reached)

    async def ending(self, prompt):
        """An event must say when to look."""
        await eventually(lambda: self.heard(Idle, Failed))
        snapshot = await self.reaches(prompt, "answered", "failed", "stopped", "denied")
        self.session = self.session.but(cursor=snapshot.cursor)
        return snapshot


class BasicAgentContract:
    @pytest.fixture
    async def driver(self, rig):
        driver = Driver(rig)
        watching = asyncio.create_task(rig.agent.watch(driver.events.append))
        session = driver.session.but(folder=await rig.agent.check_folder(rig.folder))
        driver.session = session.but(remote_id=await rig.agent.create(session, again=False))
        assert isinstance((await eventually(lambda: driver.events))[0], Connected)
        yield driver
        await cancel([watching])

    async def test_creating_again_gives_the_same_session_and_another_key_another(self, rig, driver):
        unmade = driver.session.but(remote_id="")
        assert await rig.restarted().create(unmade, again=True) == driver.session.remote_id
        assert await rig.agent.create(unmade.but(key=uuid4().hex), again=True) != driver.session.remote_id
        assert rig.agent.health().state == "up"

    async def test_each_prompt_gets_its_own_answer_and_one_never_sent_is_absent(self, rig, driver):
        for answer in ("First", "Zweite 🙂"):
            snapshot = await driver.ending(await driver.send(rig.answering(answer)))
            assert (snapshot.state, snapshot.answer, snapshot.asks) == ("answered", answer, ())
        unsent = Prompt(id=uuid4().hex[:20], at=time.time(), text="Never sent")
        assert (await rig.agent.inspect(driver.session, unsent)).state == "absent"
        assert await rig.agent.outside_prompt(driver.session) is None

    async def test_a_prompt_that_waited_behind_another_is_answered(self, rig, driver):
        written = time.time()
        for answer in ("First", "Queued"):
            prompt = await driver.send(rig.answering(answer), at=written)
            assert (await driver.ending(prompt)).answer == answer

    async def test_an_ending_is_read_again_after_a_restart_without_any_event(self, rig, driver):
        before, prompt = driver.session, await driver.send(rig.answering("Kept"))
        snapshot = await driver.ending(prompt)
        again = await rig.restarted().inspect(before, prompt)
        assert (again.state, again.answer, again.cost) == ("answered", "Kept", snapshot.cost)

    async def test_a_failure_has_a_cause_and_the_session_goes_on(self, rig, driver):
        snapshot = await driver.ending(await driver.send(rig.failing()))
        assert (snapshot.state, bool(snapshot.error)) == ("failed", True)
        assert (await driver.ending(await driver.send(rig.answering("Better")))).answer == "Better"

    async def test_stopping_ends_the_work_and_is_safe_to_repeat(self, rig, driver):
        prompt = await driver.send(rig.endless())
        await driver.reaches(prompt, "working")
        await rig.under_way()
        for _ in range(2):
            await rig.agent.stop(driver.session)
        assert (await driver.ending(prompt)).state == "stopped"

    async def test_a_session_that_does_not_exist_is_refused(self, rig, driver):
        driver.session = driver.session.but(remote_id=f"{driver.session.remote_id[:-4]}0000")
        with pytest.raises(Refused):
            await driver.reaches(await driver.send(rig.answering("Never")), "answered")


class AgentContract(BasicAgentContract):
    async def test_a_request_is_an_event_and_is_stored_and_takes_one_answer(self, rig, driver):
        prompt = await driver.send(rig.asking())
        [asked] = await eventually(lambda: driver.heard(Asked))
        assert (await rig.restarted().inspect(driver.session, prompt)).asks == (asked.ask,)
        assert (asked.ask.kind, bool(asked.ask.targets)) == ("permission", True)

        await rig.agent.answer(driver.session, asked.ask, Decision(accepted=True))
        assert (await driver.ending(prompt)).state == "answered"
        with pytest.raises(Gone):
            await rig.agent.answer(driver.session, asked.ask, Decision(accepted=False))

    async def test_a_refusal_with_no_reason_ends_the_work(self, rig, driver):
        prompt = await driver.send(rig.asking())
        [asked] = await eventually(lambda: driver.heard(Asked))
        await rig.agent.answer(driver.session, asked.ask, Decision(accepted=False))
        assert (await driver.ending(prompt)).state == "denied"
