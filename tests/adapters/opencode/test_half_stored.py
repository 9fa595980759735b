"""OpenCode stores a message and then its parts, and can die in between."""

from types import SimpleNamespace

from adapters.opencode.offer import adapter
from adapters.opencode.transcript import message_id
from bindings.sessions import Session
from gateway.contracts.agent import Prompt
from gateway.contracts.settings import Settings
from tests.support.gateway import eventually


async def test_a_prompt_stored_without_its_words_counts_as_absent_and_runs_once(
    opencode, opencode_api, workspace, model
):
    offer = adapter.offer(
        adapter.settings(url=opencode.url, password=opencode.password), SimpleNamespace(settings=Settings())
    )
    agent, prompt = offer.agents[0], Prompt(id="halfstored", at=1, text="stored by halves")
    session = Session(key="half", agent=agent.name, folder=str(workspace))

    async def answer():
        return (await agent.inspect(session, prompt)).answer

    try:
        session = session.but(remote_id=await agent.create(session, again=False))
        wordless = {"messageID": message_id(prompt), "parts": [], "noReply": True}
        (await opencode_api.post(f"/session/{session.remote_id}/message", json=wordless)).raise_for_status()
        assert (await agent.inspect(session, prompt)).state == "absent"

        await agent.send(session, prompt, ())
        assert await eventually(answer) == "Echo: stored by halves"
        assert model.prompts().count(prompt.text) == 1
    finally:
        await offer.close()
