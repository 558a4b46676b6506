"""Token counts, stats and the trace."""
