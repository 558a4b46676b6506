"""Settings. `sources` reads and merges them without pydantic, so that `initialize` can use it."""
