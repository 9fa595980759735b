"""Projects and builders. Everything on the agent's disk is done by a script, run through the orchestrator."""
