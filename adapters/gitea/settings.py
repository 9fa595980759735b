"""The `[gitea]` section."""

from pydantic import Field

from gateway.contracts.settings import Section, Token, Url


class GiteaSettings(Section):
    url: Url = Field(description="Its address in a browser, such as `https://git.example.com`.")
    token: Token = Field(
        description="An access token with the scopes `write:repository`, `read:issue`, `read:user` and "
        "`read:organization`."
    )

    @property
    def site(self) -> str:
        return self.url.rstrip("/").removesuffix("/api/v1")
