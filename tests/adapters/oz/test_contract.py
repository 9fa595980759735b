"""Oz against the contract of every agent, and our shapes against the SDK's."""

from typing import get_args

import httpx
import pytest
from warp_platform_sdk import AsyncWarpClient, pagination, types
from warp_platform_sdk.types import agent as agent_types
from warp_platform_sdk.types import agent_list_models_response, environment_config
from warp_platform_sdk.types.agent import artifact_item, conversation_step, run_item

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
        wire.Environment: types.Environment,
        wire.Environments: types.AgentListEnvironmentsResponse,
        wire.EnvironmentConfig: types.EnvironmentConfig,
        wire.Repository: environment_config.GitHubRepo,
        wire.FollowedUp: agent_types.RunSubmitFollowupResponse,
        wire.Runs: pagination.SyncRunsCursorPage,
        wire.PageInfo: pagination.RunsCursorPagePageInfo,
        wire.Models: types.AgentListModelsResponse,
        wire.Model: agent_list_models_response.Model,
        wire.Conversation: agent_types.RunGetConversationResponse,
        wire.ConversationStep: conversation_step.ConversationStep,
        wire.Message: conversation_step.Message,
        wire.Block: conversation_step.MessageContentTextContentBlock,
    }.items():
        for name, field in ours.model_fields.items():
            assert theirs.model_fields[name].is_required() or not field.is_required(), (ours, name)


def test_we_know_each_state_and_outcome_that_the_sdk_lists():
    assert {*wire.ACTIVE, *wire.ENDED} == set(get_args(agent_types.RunState))
    outcomes = agent_types.RunSubmitFollowupResponse.model_fields["outcome"].annotation
    assert {wire.QUEUED_PROMPT, wire.LIVE, wire.HANDOFF, wire.HELD} == set(get_args(outcomes))


async def test_the_sdk_finds_each_route_where_the_stand_in_has_it(warp):
    url, key, http = warp.settings["api_url"], warp.settings["api_key"], httpx.AsyncClient(trust_env=False)
    async with AsyncWarpClient(base_url=url, api_key=key, http_client=http, _strict_response_validation=True) as sdk:
        runs, schedules = sdk.agent.runs, sdk.agent.schedules
        id = (await sdk.agent.run(prompt="work", title="Work", metadata={})).run_id
        assert [run.run_id async for run in runs.list(state=["QUEUED", "INPROGRESS"], limit=1)] == [id]
        assert (await runs.submit_followup(id, message="more")).outcome == "live_session"
        await runs.cancel(id)
        assert (await runs.retrieve(id)).state == "CANCELLED"
        assert (await runs.get_conversation(id)).steps
        schedule = (await schedules.create(name="Nightly", cron_schedule="0 3 * * *", prompt="work", enabled=True)).id
        assert [(await switch(schedule)).enabled for switch in (schedules.pause, schedules.resume)] == [False, True]
        assert (await schedules.delete(schedule)).success and not (await schedules.list()).schedules
        assert (await sdk.agent.list_models()).models and (await sdk.agent.list_environments()).environments
