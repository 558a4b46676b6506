"""Where the user has turned automatic suggestions off."""


class Switches:
    def __init__(self) -> None:
        self.all_off = False
        self._exceptions: set[str] = set()  # the documents that are switched the other way

    def is_off(self, uri: str) -> bool:
        return self.all_off != (uri in self._exceptions)

    def turn(self, uri: str | None, *, off: bool) -> None:
        """None means all documents, whatever was set for each."""
        if uri is None:
            self.all_off = off
            self._exceptions = set()
        elif off == self.all_off:
            self.forget(uri)
        else:
            self._exceptions.add(uri)

    def forget(self, uri: str) -> None:
        self._exceptions.discard(uri)
