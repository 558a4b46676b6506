"""From a cursor to a suggestion. `completer` is the way in."""
