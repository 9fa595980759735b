"""Real processes under faults, audited from outside. See docs/design/measurements.md."""
