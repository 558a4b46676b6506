"""From a cursor to a suggestion. `pipeline` is the way in."""
