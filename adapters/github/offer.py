"""What the GitHub adapter offers."""

from adapters.github.settings import GitHubSettings
from gateway.contracts.adapter import Adapter
from gateway.toolkit.lazy_imports import lazy

adapter = Adapter(
    GitHubSettings,
    lazy("adapters.github.forge:offer"),
    checks=lazy("adapters.github.checks:findings"),
    guide=lazy("adapters.github.guide:guide"),
)
