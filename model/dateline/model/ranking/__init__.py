"""The default feed. Start at `pipeline.rank`."""
