"""Live statistics: running counts over the log, in tables of a fixed size. Start at `live`."""
