"""The adapter's entry point."""

from adapters.slack.settings import SlackSettings
from gateway.contracts.adapter import Adapter
from gateway.toolkit.lazy_imports import lazy

adapter = Adapter(
    SlackSettings,
    lazy("adapters.slack.wiring:wire"),
    checks=lazy("adapters.slack.checks:checks"),
    guide=lazy("adapters.slack.guide:guide"),
)
