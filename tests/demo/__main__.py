"""Setting the demo up, running Patchbay in it, and throwing it all away."""

import os
import signal
import subprocess
import sys
import tempfile
from contextlib import ExitStack, closing
from pathlib import Path

import tomlkit
from rich.console import Console
from rich.markup import escape
from rich.panel import Panel

from gateway.contracts.errors import PatchbayError, Unavailable
from gateway.toolkit.programs import find
from tests.demo import backstage, project
from tests.demo.tour import TOUR, improvise
from tests.support.forge_programs import GITEA
from tests.support.model import ScriptedModel
from tests.support.opencode import offline_environment
from tests.support.repository import make_sample_repository

TERMINAL_VARIABLES = ("TERM", "TERMINFO", "COLORTERM", "NO_COLOR", "PROMPT_TOOLKIT_NO_CPR")
ENDING_SIGNALS = (signal.SIGINT, signal.SIGHUP, signal.SIGTERM)
NO_GITEA = "Pull requests need Gitea: install it or micromamba, and run this again."
ROAD = f"""\
Or take a project with two repositories through a red check, a review
and a conflict to its merge. Each message says what to type next:

  [cyan]{project.START:24}[/][dim]then open, fix, merge, yes, clean up[/]

Gitea is real, and runs on this machine. [bold]The demo plays CI[/], which runs
the real tests, one pull request at a time, [bold]and Kim[/], a colleague who
reviews once and pushes to main once."""


def introduce(road):
    suggestions = "\n".join(f"  [cyan]{phrase:24}[/][dim]{shows}[/]" for phrase, shows, *_ in TOUR)
    text = "Patchbay, OpenCode and git are real. [bold]The model is scripted[/], and\n"
    text += f"everything is deleted when you leave. Try typing:\n\n{suggestions}\n\n{road}"
    Console().print(Panel(text, title="Demo", title_align="left", expand=False))


def start_forge(cleanup, folder, workspace):
    """The settings that it adds, and what the introduction says of it."""
    if not find(GITEA):
        return {}, NO_GITEA
    print("Starting Gitea…", flush=True)
    project.add_to(workspace)
    try:
        gitea = cleanup.enter_context(backstage.running(folder, workspace, folder / "state"))
    except Unavailable as error:
        return {}, f"Pull requests are left out. {escape(str(error))}"
    return {"gitea": gitea, "projects": {"check_pulls_every": 1}}, ROAD


def run_patchbay(cleanup):
    folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="patchbay-demo-"))).resolve()
    workspace = make_sample_repository(folder / "calc")
    settings, road = start_forge(cleanup, folder, workspace)
    model = ScriptedModel(default=lambda prompt: (settings and project.play(prompt)) or improvise(prompt))
    cleanup.enter_context(closing(model.start()))
    environment = offline_environment(folder / "home", model.url)
    environment |= {name: os.environ[name] for name in TERMINAL_VARIABLES if name in os.environ}
    config, places = folder / "patchbay.toml", {"workspace": str(workspace), "state_dir": str(folder / "state")}
    config.write_text(tomlkit.dumps(places | {"http": {"port": 0}} | settings))
    introduce(road)
    patchbay = subprocess.Popen([sys.executable, "-m", "gateway", "--yes", "--config", config], env=environment)
    # Outlive it, whatever ends it, so that the folder is removed only once nothing writes there.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    for number in (signal.SIGHUP, signal.SIGTERM):
        signal.signal(number, lambda *_: patchbay.send_signal(signal.SIGHUP))
    return patchbay.wait()


def leave(number, _):
    for each in ENDING_SIGNALS:  # a second one must not cut the cleaning up short
        signal.signal(each, signal.SIG_IGN)
    sys.exit(128 + number)


def main():
    for number in ENDING_SIGNALS:
        signal.signal(number, leave)
    with ExitStack() as cleanup:
        try:
            return run_patchbay(cleanup)
        except PatchbayError as error:
            return str(error)


if __name__ == "__main__":
    sys.exit(main())
