"""The `[github]` section."""

from urllib.parse import urlsplit

from pydantic import Field

from gateway.contracts.settings import Section, Token, Url

PUBLIC_API = "https://api.github.com"


def addresses(api_url: str) -> tuple[str, str]:
    """Those of the API and of the site, given either."""
    given = urlsplit(api_url)
    host, path = given.netloc.lower().rpartition("@")[2], given.path.rstrip("/")
    site = host.removeprefix("api.")
    if not path and (site == "github.com" or site.endswith(".ghe.com")):
        return f"{given.scheme}://api.{site}", f"{given.scheme}://{site}"
    site = f"{given.scheme}://{host}{path.removesuffix('/api/v3')}"
    return f"{site}/api/v3", site


class GitHubSettings(Section):
    token: Token = Field(description="A classic token with the scope `repo`, or the one that `gh auth token` prints.")
    api_url: Url = Field(PUBLIC_API, description="For GitHub Enterprise Server, `https://HOST/api/v3`.")
