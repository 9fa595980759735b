"""The adapter's entry point."""

from adapters.slack.settings import SlackSettings
from gateway.contracts.adapter import Adapter
from gateway.toolkit.deferred import deferred

adapter = Adapter(
    SlackSettings,
    deferred("adapters.slack.wiring:wire"),
    checks=deferred("adapters.slack.checks:checks"),
    guide=deferred("adapters.slack.guide:guide"),
)
