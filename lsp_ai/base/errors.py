"""Our exceptions. The message of each is one line, fit to show: what went wrong, then what to do."""


class LspAiError(Exception):
    """The root of the tree."""

    just_shown = False  # the user has had a message about this very error


class SettingsError(LspAiError):
    """The settings cannot be read or make no sense."""

    may_hide_a_guard = False  # what could not be read may keep files from a model, so nothing may be sent


class InputError(LspAiError):
    """A file, position or request cannot be used."""


class Superseded(LspAiError):
    """An edit or a newer request made this one pointless."""


class BackendError(LspAiError):
    """A model gave no usable answer."""


class Unavailable(BackendError):
    """The model is down or busy, and may come back."""

    def __init__(self, message: str, retry_after_s: float | None = None) -> None:
        super().__init__(message)
        self.retry_after_s = retry_after_s


class Unloaded(Unavailable):
    """The model was put away for being idle, just as it was wanted. That is no failure."""


class Withheld(BackendError):
    """A text was not sent, since its file is private. That is no failure of the model."""


class ContextOverflow(BackendError):
    """The prompt does not fit the model's context."""


class Rejected(BackendError):
    """The server refused the request as it was written."""

    def __init__(self, message: str, status: int, body: object) -> None:
        super().__init__(message)
        self.status = status
        self.body = body
