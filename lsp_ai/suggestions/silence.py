"""Why nothing is shown. The names are public: the log, `lspAi/status` and `lsp-ai complete` give them."""

from enum import Enum
from typing import NamedTuple


class Reason(Enum):
    # Nothing was asked.
    PRIVATE_FILE = "the file is private"
    DISABLED_LANGUAGE = "`completion.disabled_languages` lists its language"
    TURNED_OFF = "it is turned off"
    NOT_AUTOMATIC = "`completion.automatic` is false"
    NEXT_EDITS_OFF = "`next_edit.enabled` is false"
    SUPERSEDED = "the text changed before the answer came"
    # No source had anything.
    MODEL_FAILED = "the model failed"
    NO_PREDICTION = "no model is in use, and the predictor has seen nothing like this"
    EMPTY_REPLY = "the model had nothing to add"
    OUT_OF_PLACE = "what the model wrote is there already, or does not belong here"
    NO_EDIT = "your last edits lead to no other"
    # One had, and it was held back.
    LOW_CONFIDENCE = "it was not likely enough"
    TOO_SHORT = "it was too short to save a key"
    BREAKS_PARSE = "it would break the syntax"
    DELETING = "it would put back what you have just deleted"
    REJECTED = "you have rejected it"
    UNDOES_EDIT = "it would undo an edit of yours"
    EDITOR_CANNOT_SHOW = "the editor cannot show it there"


class Silence(NamedTuple):
    reason: Reason
    detail: str = ""  # says more than the reason's own words

    @property
    def name(self) -> str:
        return self.reason.name.lower()

    @property
    def message(self) -> str:
        return self.detail or self.reason.value

    def as_json(self) -> dict[str, str]:
        return {"reason": self.name, "message": self.message}
