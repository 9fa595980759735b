"""Real Claude Code, Codex and Gemini CLI against the contract of every agent."""

import pytest

from adapters.acp.offer import adapter
from gateway.toolkit.daemons import daemons_in, stop_all
from tests.contracts.agent import AgentContract, Rig
from tests.support.gateway import eventually
from tests.support.model import bash, script
from tests.support.parts import unstarted


class AcpRig(Rig):
    def __init__(self, settings, host, model, folder):
        self._settings, self._host, self._model, self.offers = settings, host, model, []
        self.agent, self.folder = self.restarted(), str(folder)

    def answering(self, answer):
        return script({"text": answer})

    def failing(self):
        return script({"fail": 400})

    def endless(self):
        return script({"gate": "endless", "text": "Too late"})

    async def under_way(self):
        await eventually(lambda: self._model.reached("endless"))

    def asking(self):
        return script({"tools": [bash("rm -f junk")]}, {"text": "Removed"})

    def restarted(self):
        self.offers.append(adapter.offer(self._settings, self._host))
        return self.offers[-1].agents[0]


class TestAcp(AgentContract):
    @pytest.fixture
    async def rig(self, name, section, providers, store, workspace, tmp_path):
        (state_dir := tmp_path / "state").mkdir()
        host = unstarted(state_dir, store).host_for("acp")
        rig = AcpRig(adapter.settings(**{name: section(name)}), host, providers, workspace)
        yield rig
        for offer in rig.offers:
            await offer.close()
        await stop_all(daemons_in(state_dir))
