"""A reply is not code until it is checked. `check.replacement` is the one step that turns it into some."""
