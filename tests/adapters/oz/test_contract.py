"""Oz against the contract of every agent, and our shapes against the SDK's."""

from typing import get_args

import pytest
from oz_agent_sdk import types
from oz_agent_sdk.types import agent as agent_types
from oz_agent_sdk.types import cloud_environment_config
from oz_agent_sdk.types.agent import artifact_item, run_item

from adapters.oz import wire
from adapters.oz.attempts import Options
from adapters.oz.offer import adapter
from bindings.ids import derive_id
from gateway.toolkit.daemons import daemons_in, stop_all
from tests.contracts.agent import BasicAgentContract, Rig
from tests.support.gateway import eventually
from tests.support.parts import unstarted


class OzRig(Rig):
    def __init__(self, where, settings, host, folder, has_begun):
        self._where, self._settings, self._host, self._has_begun = where, settings, host, has_begun
        self.offers = []
        self.agent, self.folder = self.restarted(), str(folder)

    def options(self, first_prompt):
        return Options(where=self._where, confirmed=derive_id(first_prompt)).to_json()

    def answering(self, answer):
        return f"say {answer}"

    def failing(self):
        return "fail"

    def endless(self):
        return "work"

    async def under_way(self):
        await eventually(self._has_begun)

    def restarted(self):
        self.offers.append(adapter.offer(self._settings, self._host))
        return self.offers[-1].agents[0]


class TestOz(BasicAgentContract):
    @pytest.fixture(params=["local", "cloud"])
    async def rig(self, request, section, store, warp, cli, workspace, tmp_path):
        (state_dir := tmp_path / "state").mkdir()
        host = unstarted(state_dir, store).host_for("oz")
        rig = OzRig(request.param, adapter.settings(**section), host, workspace, lambda: warp.runs or cli.runs)
        yield rig
        for offer in rig.offers:
            await offer.close()
        await stop_all(daemons_in(state_dir))


def test_what_we_read_is_in_the_sdks_models_and_we_insist_on_nothing_optional():
    for ours, theirs in {
        wire.Launched: types.AgentRunResponse,
        wire.Run: agent_types.RunItem,
        wire.StatusMessage: run_item.StatusMessage,
        wire.Usage: run_item.RequestUsage,
        wire.Artifact: artifact_item.PullRequestArtifact,
        wire.ArtifactData: artifact_item.PullRequestArtifactData,
        wire.Schedule: agent_types.ScheduledAgentItem,
        wire.Schedules: agent_types.ScheduleListResponse,
        wire.Environment: types.CloudEnvironment,
        wire.Environments: types.AgentListEnvironmentsResponse,
        wire.EnvironmentConfig: types.CloudEnvironmentConfig,
        wire.Repository: cloud_environment_config.GitHubRepo,
    }.items():
        for name, field in ours.model_fields.items():
            assert theirs.model_fields[name].is_required() or not field.is_required(), (ours, name)
    assert set(get_args(wire.State)) == set(get_args(agent_types.RunState))
