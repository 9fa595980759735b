"""Real processes under faults, audited from outside. See docs/design/measurements.md.

The seed fixes the prompts and the order of the faults, but not how the processes interleave.
The gateways attach to OpenCode, so adopting one that a gateway started is tested elsewhere.
"""
