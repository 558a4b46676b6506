"""One adapter for each API. An adapter builds request bodies; `http` sends them and `replies` reads them."""
