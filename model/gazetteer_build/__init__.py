"""Makes the index of places when Dateline is built. It is not installed."""
