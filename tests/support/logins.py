"""A provider whose scripted model answers only to its keys, and OpenCode set up for it with nobody logged in.

A key is pasted, or is handed out once the provider's page has been visited. OpenCode knows the ways from a plugin, as
it does those of real providers.
"""

import json
from urllib.parse import urlsplit

from tests.support.model import Completion, ScriptedModel
from tests.support.opencode import MODEL, offline_environment

KEY, GRANTED_KEY, CODE = "pasted-key-7f3a9c", "granted-key-41be07", "shown-code-90d2"
PLUGIN = """
const root = %s;
const redeem = async (query) => {
  const answer = await fetch(`${root}/token?${query}`);
  return answer.ok ? { type: "success", key: await answer.text() } : { type: "failed" };
};
// Chromium takes this name for loopback too, and code-server does not send it through its proxy.
const url = `${root.replace("127.0.0.1", "login.localhost")}/authorize?back=a%%2Fb%%26c`;
const page = { url, instructions: "Enter WXYZ-1234 there." };
const team = { type: "text", key: "team", message: "Your team", when: { key: "plan", op: "eq", value: "team" } };
const options = [{ label: "Personal", value: "own" }, { label: "Team", value: "team" }];
export const Scripted = async () => ({ auth: { provider: "scripted", methods: [
  { type: "api", label: "API key" },
  { type: "oauth", label: "In the browser",
    prompts: [{ type: "select", key: "plan", message: "Your plan", options }, team],
    authorize: async (inputs) => ({ ...page, method: "auto", callback: () => redeem(new URLSearchParams(inputs)) }) },
  { type: "oauth", label: "With a code",
    authorize: async () => ({ ...page, method: "code", callback: (code) => redeem(`code=${code}`) }) },
] } });
"""


class LockedModel(ScriptedModel):
    def start(self):
        self.keys, self.pages, self.grants = [], [], []
        """Those that it took, the queries that its page was opened with, and those that a key was granted for."""
        return super().start(_Locked)

    def environment(self, home):
        """For a gateway that starts OpenCode."""
        provider = {"npm": "@ai-sdk/openai-compatible", "name": "Scripted", "options": {"baseURL": self.url}}
        variables = offline_environment(
            home, self.url, {"provider": {"scripted": provider | {"models": {"test": MODEL}}}}
        )
        (plugins := home / "config/opencode/plugin").mkdir()
        (plugins / "scripted.js").write_text(PLUGIN % json.dumps(self.url))
        return {name: value for name, value in variables.items() if name != "OPENCODE_PURE"}


class _Locked(Completion):
    def do_POST(self):
        key = self.headers.get("Authorization", "").removeprefix("Bearer ")
        if key in (KEY, GRANTED_KEY):
            self.server.model.keys.append(key)
            return super().do_POST()
        self.rfile.read(int(self.headers["Content-Length"]))
        message = f"Incorrect API key provided: {key}" if key else "No API key was provided"
        return self._answer(401, json.dumps({"error": {"message": message}}), "application/json")

    def do_GET(self):
        model, address = self.server.model, urlsplit(self.path)
        if address.path.endswith("/authorize"):
            model.pages.append(address.query)
            model.release("visited")
            return self._answer(200, f"You are logged in. Your code is {CODE}.")
        if not address.path.endswith("/token") or (address.query.startswith("code=") and CODE not in address.query):
            return self._answer(400, "No")
        model.wait_for("visited")
        model.grants.append(address.query)
        return self._answer(200, GRANTED_KEY)

    def _answer(self, status, text, kind="text/plain"):
        self._begin(status, {"Content-Type": kind})
        self._write(text)
        self._write("")


def holding(secret, folder):
    """The files in it that have the secret."""
    return [path for path in folder.rglob("*") if path.is_file() and secret.encode() in path.read_bytes()]
