"""Where text for a model comes from. No text reaches a model without this, so that its files can be judged."""

from collections.abc import Collection
from typing import NamedTuple

from lsp_ai.text.documents import Document


class Sources(NamedTuple):
    document: Document | None  # None for text that is in no file, such as a question
    quoted: Collection[str] = ()  # the keys of other files
