"""What the cursor's place and the last keys say about any word there."""

import math
import re
from typing import NamedTuple

from lsp_ai.predictor.recent import RecentKeys
from lsp_ai.text.documents import Document
from lsp_ai.text.edits import Point
from lsp_ai.text.languages import PROSE
from lsp_ai.text.lexer import open_at_end
from lsp_ai.text.strings import is_word

_LINE_CHARS = 400
_CLOSERS = re.compile(r"""[)\]}>"'`;, ]+""")
_SENTENCE = re.compile(r"\w \w+ \w+ ?$")


class Place(NamedTuple):
    line_is_blank: float
    line_length: float
    after_space: float
    in_comment: float
    in_string: float
    in_sentence: float
    before_closers: float
    before_word: float
    before_other_text: float
    after_jump: float
    typed_here: float
    has_replaced: float
    after_deletion: float
    deletions_in_a_row: float
    deleted_much: float
    recent_deletions: float

    @classmethod
    def of(cls, document: Document, point: Point, recent: RecentKeys) -> "Place":
        whole = document.lines[point.line]
        line = whole[max(0, point.column - _LINE_CHARS) : point.column].lstrip()
        rest = whole[point.column : point.column + _LINE_CHARS].rstrip()
        token = open_at_end(line, document.language)
        before_closers = bool(_CLOSERS.fullmatch(rest))
        keys = recent if recent.is_at(point) else RecentKeys()
        return cls(
            line_is_blank=not line,
            line_length=math.log1p(len(line)),
            after_space=line[-1:].isspace(),
            in_comment=document.language in PROSE or bool(token and token.kind == "comment"),
            in_string=bool(token and token.kind == "string"),
            in_sentence=bool(_SENTENCE.search(line[-30:])),
            before_closers=before_closers,
            before_word=is_word(rest[:1]),
            before_other_text=bool(rest) and not before_closers,
            after_jump=len(keys.were_deletions) <= 1,
            typed_here=math.log1p(min(keys.typed_chars, 60)),
            has_replaced=keys.has_replaced,
            after_deletion=keys.deletions > 0,
            deletions_in_a_row=math.log1p(min(keys.deletions, 10)),
            deleted_much=keys.deletions > 0 and len(keys.deleted) > keys.deletions,
            recent_deletions=math.log1p(sum(keys.were_deletions)),
        )
