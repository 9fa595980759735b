"""`!oz run` and `!oz cloud`."""

from adapters.oz import advice
from adapters.oz.api import Api
from adapters.oz.attempts import AttemptStore, Options
from adapters.oz.cli import Cli
from adapters.oz.local import check_prompt
from adapters.oz.options import CLOUD, LOCAL, OptionResolver, read_options, read_prompt
from bindings.ids import derive_id
from gateway.contracts.adapter import Host
from gateway.contracts.commands import Call, Command
from gateway.contracts.errors import Refused
from gateway.toolkit.markdown import code, fence, paragraphs, plain


class LaunchCommands:
    def __init__(self, host: Host, api: Api, cli: Cli, resolver: OptionResolver, attempts: AttemptStore) -> None:
        self._host, self._api, self._cli, self._resolver, self._attempts = host, api, cli, resolver, attempts

    def commands(self) -> list[Command]:
        rows = [
            ("run", "Run Oz on the gateway's machine", self.run, "[--profile NAME]", "Run with Oz"),
            ("cloud", "Run Oz in Warp's cloud, for credits", self.cloud, "[--env NAME]", "Run with Oz in the Cloud"),
        ]
        return [
            Command(
                f"oz {name}",
                summary,
                run,
                f"[--model NAME] [--skill NAME] {own} PROMPT",
                slow=True,
                prompts=True,
                tool=True,
                selection=title,
            )
            for name, summary, run, own, title in rows
        ]

    async def run(self, call: Call) -> None:
        typed, prompt = _read(call, LOCAL, "run")
        self._cli.require()
        check_prompt(prompt)
        options, described = await self._resolver.local(typed)
        question = "Run Oz on the gateway's machine? It edits files and runs commands without asking."
        call.confirm(paragraphs(question, fence(prompt), described), implied=True)
        await self._start(call, prompt, options)

    async def cloud(self, call: Call) -> None:
        typed, prompt = _read(call, (*CLOUD, "run"), "cloud")
        if not self._api.has_key:
            raise Refused(advice.NO_KEY)
        options, described = await (self._existing(typed) if "run" in typed else self._resolver.cloud(typed))
        question = f"{'Go on with' if options.run else 'Launch'} an Oz cloud run? It spends Warp credits."
        later = f"Each follow-up, such as `!reply {_name(call)} TEXT`, spends more without asking."
        call.confirm(paragraphs(question, fence(prompt), described, later))
        await self._start(call, prompt, options.but(confirmed=derive_id(prompt)))

    async def _existing(self, typed: dict[str, str]) -> tuple[Options, str]:
        if len(typed) > 1:
            raise Refused("A run keeps its model, environment and skill. Use `--run` by itself.")
        for ours in await self._attempts.recent():
            if typed["run"].lower() in (ours.name, ours.handle.lower()):
                raise Refused(f"That run was started here. Use {code(f'!reply {ours.name} TEXT')}.")
        run = await self._api.run(typed["run"])
        return Options(where="cloud", run=run.run_id), f"The run is **{plain(run.title, 80)}**."

    async def _start(self, call: Call, prompt: str, options: Options) -> None:
        await self._host.start(call, "oz", prompt, name=_name(call), options=options.to_json())


def _read(call: Call, known: tuple[str, ...], command: str) -> tuple[dict[str, str], str]:
    typed, rest = read_options(call.text, known)
    if not (prompt := read_prompt(rest)):
        raise Refused(f"Add what Oz should do: `!oz {command} fix the failing tests`.")
    return typed, prompt


def _name(call: Call) -> str:
    """From the message, which unlike the call's id is the same after a confirmation."""
    return f"oz-{derive_id(call.conversation.key, call.message.id)[:4]}"
