"""Everything that waits for a person: permissions, questions and confirmations."""
