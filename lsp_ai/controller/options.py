"""How a client asks, and what it can take."""

from collections.abc import Callable
from typing import NamedTuple

from lsp_ai.next_edit.other_servers import Relay
from lsp_ai.suggestions.suggestion import Suggestion
from lsp_ai.text.documents import Document
from lsp_ai.text.edits import Point


class RequestOptions(NamedTuple):
    explicit: bool = False
    channel: str = ""  # a newer request on it supersedes the last
    # After this, a local model's words so far are the answer, or its whole lines if the request is explicit.
    # Without it, that moment is just before the next key is due.
    patience_s: float | None = None
    may_dedent: bool = False
    takes_edits: bool = False
    wants_others: bool = False  # than the suggestion on show
    relay: Relay | None = None  # to the user's other language server
    can_show: Callable[[Document, Point, Suggestion], object] | None = None
    push: Callable[[Document, Point, Suggestion], None] | None = None  # takes a longer or better one that comes later


class EditOptions(NamedTuple):
    explicit: bool = False
    elsewhere: bool = True  # it may lie in another file
    can_show: Callable[[Suggestion], bool] | None = None
    asks_the_model: bool = True
    relay: Relay | None = None  # to the user's other language server
