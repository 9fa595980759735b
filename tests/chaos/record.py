"""What a run is to do, and all that was seen of it from outside. Times are `time.monotonic()`."""

import re
from collections import defaultdict
from dataclasses import dataclass, field

REPEAT_LABEL = "Sent again"
ENDINGS = {"answered": r"Answer \d+\.", "denied": "stopped after the refusal", "interrupted": "Interrupted: the agent"}
ENDINGS["failed"] = "❌ (?!Failed)"


@dataclass(frozen=True)
class Plan:
    prompts: int = 1000
    faults: int = 100
    seed: int = 1
    quick: bool = False
    """A short lease and short outages, in place of the product's own timing."""
    without: str = ""
    patience: float = 120
    """The run is given up after this many seconds with no new ending."""


@dataclass
class Job:
    """A numbered prompt."""

    number: int
    kind: str
    written: float = 0
    acknowledged: float = 0

    @property
    def text(self):
        return f"Job {self.number} {self.kind}"


@dataclass
class Post:
    """A message of ours that a platform accepted."""

    id: str
    """The id that the gateway attached to it."""
    message: object
    """The stand-in's, with its `text` and `buttons` as they are now."""
    gateway: int
    began: float
    landed: float
    versions: list[str]
    deleted: bool = False

    @property
    def text(self):
        return self.message.text

    @property
    def ending(self):
        return next((kind for kind, words in ENDINGS.items() if re.search(words, self.text)), None)


@dataclass
class Talk:
    """One conversation."""

    platform: str
    place: str
    allower: str
    denier: str
    jobs: list[Job]
    thread: str | None = None
    skips: list[float] = field(default_factory=list)
    """When its person said to run the prompts that were on hold."""


@dataclass
class Outage:
    kind: str
    began: float
    ended: float = float("inf")
    gateway: int | None = None


@dataclass
class Record:
    talks: list[Talk] = field(default_factory=list)
    posts: dict = field(default_factory=lambda: defaultdict(list))
    """By place and thread, in the order shown."""
    deliveries: list[tuple[float, float, bool, bool]] = field(default_factory=list)
    """When each began and ended, whether it was acknowledged, and whether it was a press."""
    outages: list[Outage] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)
    takeovers: list[float] = field(default_factory=list)
    presses: int = 0
    spoiled_calls: int = 0
    sessions: list[list[tuple[str, str]]] = field(default_factory=list)
    """The role and text of each message that OpenCode has stored."""
    model_prompts: list[str] = field(default_factory=list)
    commands_run: list[int] = field(default_factory=list)
    mishaps: list[str] = field(default_factory=list)

    def posts_in(self, talk):
        return self.posts[talk.place, talk.thread]

    def ended_in(self, talk):
        return len({post.id for post in self.posts_in(talk) if post.ending})

    def during(self, *kinds):
        return [outage for outage in self.outages if outage.kind in kinds]
