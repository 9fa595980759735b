"""What the writers of the generated pages share."""

import tomllib
from importlib.metadata import EntryPoint
from pathlib import Path

ROOT = Path(__file__).parents[2]
GUIDES, REFERENCE = ROOT / "docs/guides", ROOT / "docs/reference"
# Where a table's topic is not on the page of the same name.
TOPICS = {
    "budget": "spending.md",
    "acp": "agents.md",
    "opencode": "agents.md",
    "gitea": "pull-requests.md",
    "github": "pull-requests.md",
    "people": "access.md",
    "redis_tls": "operations.md#your-own-redis",
    "schedules": "digests.md#schedules",
    "transcription": "prompting.md",
}


def published(group):
    """From pyproject.toml, since what is installed may be older, or include other people's adapters."""
    entries = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["entry-points"][group]
    return {name: EntryPoint(name, target, group).load() for name, target in sorted(entries.items())}


def table(head, rows):
    lines = ["| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |" for row in (head, *rows)]
    return "\n".join([lines[0], "|---" * len(head) + "|", *lines[1:]])


def title(page):
    return page.read_text().partition("\n")[0].removeprefix("# ")


def see_also(name):
    page = TOPICS.get(name) or (f"{name}.md" if (GUIDES / f"{name}.md").exists() else "")
    if not page:
        return ""
    return f"See [{title(GUIDES / page.partition('#')[0])}](../guides/{page})."
