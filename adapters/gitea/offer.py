"""What the Gitea adapter offers."""

from adapters.gitea.settings import GiteaSettings
from gateway.contracts.adapter import Adapter
from gateway.toolkit.lazy_imports import lazy

adapter = Adapter(
    GiteaSettings,
    lazy("adapters.gitea.forge:offer"),
    checks=lazy("adapters.gitea.checks:findings"),
    guide=lazy("adapters.gitea.guide:guide"),
)
