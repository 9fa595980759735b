"""Real OpenCode with three models, at a provider that a test can put a limit on."""

import pytest

from tests.support.model import ScriptedModel
from tests.support.opencode import MODEL, OpenCodeServer

GO_ON = "Continue from where you were"
HOURS = 4 * 3600


class Provider(ScriptedModel):
    """Told to go on, it plays the script's next step. Work is thus repeated if the session has lost any."""

    def __init__(self):
        super().__init__()
        self.refusals, self.calls = {}, []
        self.instead = None
        """A step to play once, in place of the script's."""

    def limit(self, model, status=429, **step):
        self.refusals[model] = {"fail": status, **step}

    def next_step(self, session, body):
        self.calls.append(body)
        said = [each for each in body["messages"] if each["role"] != "user" or GO_ON not in str(each["content"])]
        step = super().next_step(session, body | {"messages": said})
        step, self.instead = self.instead or step, None
        return self.refusals.get(body["model"], step) if self.is_limited(body) else step

    @property
    def models(self):
        return [call["model"] for call in self.calls]


def config(url):
    models = dict.fromkeys(("test", "spare", "last"), MODEL)
    options = {"baseURL": url, "apiKey": "unused"}
    return {
        "provider": {"scripted": {"npm": "@ai-sdk/openai-compatible", "options": options, "models": models}},
        "agent": {"scout": {"mode": "subagent", "description": "Looks around", "model": "scripted/last"}},
    }


@pytest.fixture(scope="package")
def shared_provider():
    provider = Provider().start()
    yield provider
    provider.close()


@pytest.fixture
def provider(shared_provider):
    shared_provider.refusals.clear()
    shared_provider.calls.clear()
    shared_provider.is_limited = lambda body: True
    return shared_provider


@pytest.fixture(scope="package")
def opencode(shared_provider, tmp_path_factory):
    server = OpenCodeServer(tmp_path_factory.mktemp("opencode"), shared_provider.url, config(shared_provider.url))
    yield server.start()
    server.stop()


@pytest.fixture
def start(make_gateway, opencode, slack):
    async def start(*fallback, as_a_process=False, url=opencode.url, **settings):
        section = {"url": url, "password": opencode.password, "fallback": list(fallback)}
        gateway = make_gateway(opencode=section, **settings)
        await (gateway.start() if as_a_process else gateway.start_here())
        await slack.connected()
        return gateway

    return start
