"""Trying the branches of builders together before any is merged, and telling the owners alone what clashes."""
