"""`make demo`: all of Patchbay, on a throwaway repository, with a scripted model in place of a real one."""

import os
import re
import signal
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from rich.console import Console
from rich.panel import Panel

from gateway.contracts.errors import PatchbayError
from tests.support.model import SCRIPTS, ScriptedModel
from tests.support.opencode import offline_environment
from tests.support.repository import make_sample_repository

# What to type, what it shows, the words that choose it, and the script that it plays.
TOUR = [
    ("fix the failing test", "edits, tests and a permission", r"fix|fail\w*|bugs?|tests?", "fix"),
    ("ask me a question", "questions with options", r"ask|questions?", "question"),
    ("run a slow job", "something to stop with Ctrl-C", r"slow|long", "slow"),
    ("delegate the cleanup", "a request from a sub-agent", r"delegate|sub-?agent|clean\w*", "subagent"),
    ("describe this project", "a plain answer", r"describe|explain|project", "plain"),
]
TERMINAL_VARIABLES = ("TERM", "TERMINFO", "COLORTERM", "NO_COLOR", "PROMPT_TOOLKIT_NO_CPR")


def improvise(prompt):
    for _, _, words, name in TOUR:
        if re.search(rf"\b({words})\b", prompt, re.IGNORECASE):
            return SCRIPTS[name]
    known = "\n".join(f"- {phrase}" for phrase, *_ in TOUR)
    return [{"text": f"This demo's model is scripted, and knows only these:\n\n{known}\n\n`make run` uses a real one."}]


def introduce():
    suggestions = "\n".join(f"  [cyan]{phrase:24}[/][dim]{shows}[/]" for phrase, shows, *_ in TOUR)
    text = "Patchbay and OpenCode are real. [bold]The model is scripted[/], and the\n"
    text += f"repository is deleted when you leave. Try typing:\n\n{suggestions}"
    Console().print(Panel(text, title="Demo", title_align="left", expand=False))


def run_patchbay(folder, model):
    environment = offline_environment(folder / "home", model.url)
    environment |= {name: os.environ[name] for name in TERMINAL_VARIABLES if name in os.environ}
    workspace = make_sample_repository(folder / "calc")
    config = folder / "patchbay.toml"
    config.write_text(f"workspace = '{workspace}'\nstate_dir = '{folder / 'state'}'\n\n[http]\nport = 0\n")
    introduce()
    patchbay = subprocess.Popen([sys.executable, "-m", "gateway", "--yes", "--config", config], env=environment)
    # Outlive it, whatever ends it, so that the folder is removed only once nothing writes there.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    for number in (signal.SIGHUP, signal.SIGTERM):
        signal.signal(number, lambda *_: patchbay.send_signal(signal.SIGHUP))
    return patchbay.wait()


def main():
    model = ScriptedModel(default=improvise).start()
    with closing(model), tempfile.TemporaryDirectory(prefix="patchbay-demo-") as folder:
        try:
            return run_patchbay(Path(folder).resolve(), model)
        except PatchbayError as error:
            return str(error)


if __name__ == "__main__":
    sys.exit(main())
