from types import SimpleNamespace
from uuid import uuid4

import pytest

from adapters.opencode.offer import adapter
from gateway.contracts.settings import Settings
from tests.contracts.agent import AgentContract, Rig
from tests.support.gateway import eventually
from tests.support.model import bash, script


class OpenCodeRig(Rig):
    def __init__(self, server, model, workspace):
        self._settings, self._model = adapter.settings(url=server.url, password=server.password), model
        self._gate, self._offers = uuid4().hex, []
        self.agent, self.folder = self.restarted(), str(workspace)

    def answering(self, answer):
        return script({"reason": "Not part of the answer.", "text": answer})

    def failing(self):
        return "#unauthorized"

    def endless(self):
        return script({"gate": self._gate})

    async def under_way(self):
        await eventually(lambda: self._model.reached(self._gate))

    def asking(self):
        return script({"tools": [bash("rm -f junk")]}, {"text": "Removed"})

    def restarted(self):
        self._offers.append(adapter.offer(self._settings, SimpleNamespace(settings=Settings())))
        return self._offers[-1].agents[0]

    async def close(self):
        self._model.release(self._gate)
        for offer in self._offers:
            await offer.close()


class TestOpenCode(AgentContract):
    @pytest.fixture
    async def rig(self, opencode, model, workspace):
        rig = OpenCodeRig(opencode, model, workspace)
        yield rig
        await rig.close()
