"""Models by name: deadlines, rate limits, back-off and redaction."""
