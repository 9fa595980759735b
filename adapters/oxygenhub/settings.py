"""The `[oxygenhub]` section."""

import re
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, ValidationInfo, field_validator

from gateway.contracts.settings import Section, Token, Url

REPO_PATH = r"\w[\w.-]*/[.-]*\w[\w.-]*"


class HubSettings(Section):
    url: Url = Field(description="The hub's front page.")
    token: Token = Field(description="A token from the hub's Settings › Tokens.")
    repos: tuple[str, ...] = Field(
        (), max_length=50, description="Up to 50 repositories to watch and list, each as `owner/name`."
    )

    @field_validator("url")
    @classmethod
    def _is_the_front_page(cls, url: str) -> str:
        if not re.fullmatch(r"(?i)https?://(?:[\w.-]+|\[[\da-f:]+\])(?::\d{1,5})?(?:/[\w./~-]*)?", url):
            raise ValueError("must be the hub's address alone, such as https://hub.example.com")
        return url.rstrip("/").removesuffix("/api/v1")

    @field_validator("repos", mode="before")
    @classmethod
    def _as_paths(cls, written: object, info: ValidationInfo) -> tuple[str, ...]:
        names = written if isinstance(written, list | tuple) else re.findall(r"""[^\s,"'\[\]]+""", str(written))
        paths = [str(name).strip().removeprefix(info.data.get("url", "")).strip("/") for name in names]
        for path in paths:
            if not re.fullmatch(REPO_PATH, path):
                raise ValueError(f'"{path}" must be written as owner/name')
        return tuple({path.lower(): path for path in paths}.values())


class OxygenHubSettings(Section):
    hubs: dict[str, HubSettings] = Field(description="One table for each hub, with a one-word name.")
    poll_every: float = Field(60, gt=0, description="Seconds between polls.")
    notifications: bool = Field(True, description="Whether the hub's notifications become notices.")
    failing_checks: Annotated[
        Literal["mine", "all", "none"], BeforeValidator(lambda value: str(value).strip().lower())
    ] = Field("mine", description="Whose proposals' failures become notices: `mine`, `all` or `none`.")

    @field_validator("hubs")
    @classmethod
    def _can_be_typed(cls, hubs: dict[str, HubSettings]) -> dict[str, HubSettings]:
        if not hubs or not all(re.fullmatch(r"\w+", name) for name in hubs):
            raise ValueError("needs a table with a one-word name for each hub, such as [oxygenhub.hubs.work]")
        return hubs
