"""A named model: how to prompt it, and when it may be asked."""
