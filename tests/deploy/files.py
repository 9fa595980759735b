"""Reading what is in deploy/."""

import re
import shlex
from pathlib import Path

import yaml

ROOT = Path(__file__).parents[2]
DEPLOY = ROOT / "deploy"
KEEP_PASSWORD = ROOT / "adapters/opencode/keep_password.sh"


def text(path):
    return (DEPLOY / path).read_text()


def manifest(path, kind, name="patchbay"):
    documents = yaml.safe_load_all(text(f"kubernetes/{path}"))
    return next(found for found in documents if (found["kind"], found["metadata"]["name"]) == (kind, name))


def pod(path, name="patchbay"):
    return manifest(path, "StatefulSet", name)["spec"]["template"]


def container(path, name="patchbay"):
    (only,) = pod(path, name)["spec"]["containers"]
    return only


def services():
    return yaml.safe_load(text("compose/compose.yaml"))["services"]


def stages():
    """Each of the Dockerfile's, as (instruction, arguments), with those that it inherits first."""
    found = {}
    for instruction, arguments in re.findall(r"^([A-Z]+) (.*)", text("Dockerfile").replace("\\\n", ""), re.MULTILINE):
        if instruction == "FROM":
            base, _, name = arguments.split()
            steps = found[name] = list(found.get(base, [("FROM", base)]))
        else:
            steps.append((instruction, arguments))
    return found


def given(stage, instruction):
    return [arguments for name, arguments in stages()[stage] if name == instruction]


def image_environment(stage="gateway"):
    return dict(pair.split("=", 1) for line in given(stage, "ENV") for pair in shlex.split(line))


def with_examples(settings):
    """With the tables and keys that are commented out switched on."""
    return re.sub(r"^# (?=\[|\w+ ?=)", "", settings, flags=re.MULTILINE)
