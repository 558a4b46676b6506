"""Documents, the places in them, and edits."""
