"""The predictor of one document: it follows the user's keys, and gathers the evidence for a cursor."""

from collections.abc import Collection, Sequence
from functools import cache
from pathlib import Path

from lsp_ai.predictor.evidence import FEATURES, Evidence
from lsp_ai.predictor.lexicon import Lexicon
from lsp_ai.predictor.matches import Match
from lsp_ai.predictor.nearby import NEAR_LINES, Nearby
from lsp_ai.predictor.network import Network
from lsp_ai.predictor.place import Place
from lsp_ai.predictor.recent import RecentKeys
from lsp_ai.text.documents import Document
from lsp_ai.text.edits import Point

WEIGHTS_FILE = Path(__file__).with_name("weights.json")

_REST_CHARS = 200


@cache
def network() -> Network:
    return Network.load(WEIGHTS_FILE, FEATURES)


def near_lines(point: Point) -> range:
    """These are read from the document, so their matches in the index would count twice."""
    return range(point.line - NEAR_LINES, point.line + NEAR_LINES + 1)


class Predictor:
    def __init__(self) -> None:
        self.keys = RecentKeys()
        self._lexicon = Lexicon()

    def evidence(
        self, document: Document, point: Point, matches: Sequence[Match], edited_files: Collection[str]
    ) -> Evidence:
        if self._lexicon.is_full:
            self._lexicon = Lexicon()
        return Evidence(
            Nearby(self._lexicon, document, point, self.keys),
            matches,
            edited_files,
            Place.of(document, point, self.keys),
            rest_of_line=document.lines[point.line][point.column : point.column + _REST_CHARS],
            deleted=self.keys.deleted_at(point),
        )
