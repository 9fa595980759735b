"""A project's spec, plan and rules: having them drafted, and showing them for approval."""
