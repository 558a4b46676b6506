"""Inline completion, menu completion, and ghost text through inlay hints."""

import math
from collections.abc import Coroutine
from functools import partial
from typing import Any, NamedTuple

from lsp_ai.base.clock import now_s
from lsp_ai.base.errors import Superseded
from lsp_ai.controller.options import RequestOptions
from lsp_ai.server import items
from lsp_ai.server.params import INVOKED, optional, position
from lsp_ai.server.relay import relay_of
from lsp_ai.server.session import Json, Session
from lsp_ai.suggestions.suggestion import Suggestion
from lsp_ai.text.buffers import Typing
from lsp_ai.text.documents import Document
from lsp_ai.text.edits import Point, Replacement
from lsp_ai.text.strings import PAIRS, trailing_word

_FIRST_WORDS_S = 0.03  # for a plugin that takes the rest later; a fast model has finished by then
_WORD_CHARS = 2  # enough to tell whether an editor takes the cursor to follow a word
_AFTER_A_WORD_S = 1.0
_AFTER_A_SIGN_S = 0.1  # an editor opens its menu by itself within this time of a key
_AFTER_ANY_KEY_S = 0.35  # or within this, if it is set to ask after every character


class _Found(NamedTuple):
    """For the document as it is now."""

    document: Document
    point: Point
    suggestion: Suggestion | None


class _Asked:
    """It takes its place in the document at once, before a later message can change that."""

    def __init__(self, session: Session, document: Document, point: Point, explicit: bool, channel: str) -> None:
        self.document = document
        self.point = point
        self._session = session
        self.explicit = explicit
        self._channel = channel
        self._typing = Typing(session.engine.buffers, document, point) if session.client.waits_while_typing else None
        session.latest_requests[channel] = self

    def repeats(self, other: object) -> bool:
        return isinstance(other, _Asked) and other.document.lines is self.document.lines and other.point == self.point

    async def answer(self, *, wants_others: bool = False, selected: Json | None = None) -> _Found | None:
        """None if the request was superseded. `selected` is the row of the editor's menu that an item must extend."""
        session = self._session
        document = self.document
        cursor = self.point
        client = session.client
        is_inline = self._channel == "inline"
        unasked_patience_s = _FIRST_WORDS_S if client.takes_revisions else None
        options = RequestOptions(
            self.explicit,
            self._channel,
            patience_s=client.explicit_patience_s if self.explicit else unasked_patience_s,
            may_dedent=is_inline and client.honours_ranges,
            takes_edits=is_inline and client.takes_edits,
            wants_others=wants_others,
            relay=relay_of(session),
            can_show=partial(items.extending, session, selected=selected) if selected else None,
            push=partial(_push, session) if is_inline and client.takes_revisions else None,
        )
        while True:
            try:
                result = await session.engine.controller.complete(document, cursor, options)
                return _Found(document, cursor, result.suggestion)
            except Superseded:
                is_latest = session.latest_requests[self._channel] is self
                has_changed = not session.engine.buffers.is_current(document)
                if not (is_latest and has_changed and self._typing and self._typing.text):
                    return None
                document = self._typing.document
                cursor = self.point.after(self._typing.text)


def _push(session: Session, document: Document, point: Point, suggestion: Suggestion) -> None:
    params = {
        "uri": document.uri,
        "version": document.version,
        "position": session.position(document, point),
        "items": items.inline(session, document, point, suggestion),
    }
    session.window.notify("lspAi/refresh", params)


def _asked(session: Session, params: Any, channel: str) -> _Asked | None:
    document = session.document(params)
    at = position(params, "position")
    explicit = (optional(params, "context.triggerKind", int) or INVOKED) == INVOKED
    return (
        _Asked(session, document, document.point_at(*at, session.client.encoding), explicit, channel)
        if document
        else None
    )


def inline_completion(session: Session, params: Any) -> Coroutine[Any, Any, Json | None] | Json:
    async def answer(asked: _Asked) -> Json | None:
        selected = optional(params, "context.selectedCompletionInfo", dict)
        # Null leaves Neovim's ghost text alone, where an empty list would clear a newer one.
        found = await asked.answer(selected=selected)
        if not found:
            return None
        if selected:
            return {"items": items.extending(session, *found, selected)}
        return {"items": items.inline(session, *found)}

    session.uses_inline = True
    asked = _asked(session, params, "inline")
    return answer(asked) if asked else {"items": []}


def candidates(session: Session, params: Any) -> Coroutine[Any, Any, Json | None] | Json:
    async def answer(asked: _Asked) -> Json | None:
        found = await asked.answer(wants_others=True)
        return {"items": items.inline(session, *found)} if found else None

    document = session.document(params)
    if not document:
        return {"items": []}
    return answer(_Asked(session, document, session.point(document, params, "position"), True, "inline"))


def completion(session: Session, params: Any) -> Coroutine[Any, Any, Any] | None:
    async def answer(asked: _Asked) -> Any:
        is_asked_again = session.client.has_no_plugin and asked.explicit and asked.repeats(last)
        found = await asked.answer(wants_others=is_asked_again)
        if not found:
            return None
        if texts := items.texts(found.suggestion, found.point):
            session.last_offer = found.document, found.point, texts[0]
        return items.menu(session, asked.document, asked.point, found.document.between(asked.point, found.point), texts)

    is_in_step = session.client.reports_our_insertions or _catch_up(session, params)
    ghost_text_is_enough = session.uses_inline and session.client.menu_waits_for_all_servers
    last = session.latest_requests.get("menu")
    asked = _asked(session, params, "menu")
    if not asked:
        return None
    since_key_s = _since_key_s(session)
    word = trailing_word(asked.document.before(asked.point, _WORD_CHARS))
    # Editors mark a menu that typing opens as invoked, like one that the user asks for.
    follows_a_key = since_key_s < (_AFTER_A_WORD_S if word else _AFTER_A_SIGN_S)
    may_be_the_editors = 0 < session.client.asks_after_word_chars <= len(word) and not asked.repeats(last)
    is_unprompted = follows_a_key or since_key_s < _AFTER_ANY_KEY_S or may_be_the_editors
    is_by_hand = asked.explicit and not is_unprompted
    uri = asked.document.uri
    would_cover_a_hint = uri in session.inlay_uris and session.engine.settings.completion.inlay_hints
    is_unwanted = (follows_a_key and not session.engine.settings.completion.automatic) or (
        not is_by_hand and (session.engine.controller.switches.is_off(uri) or would_cover_a_hint)
    )
    return answer(asked) if is_in_step and not (ghost_text_is_enough or is_unwanted) else None


def _since_key_s(session: Session) -> float:
    """Infinite if a menu has been asked for since the last key, or the editor opens none by itself."""
    changed_at_s = session.unanswered_change_at_s
    session.unanswered_change_at_s = None
    return math.inf if session.client.only_menu or changed_at_s is None else now_s() - changed_at_s


def _catch_up(session: Session, params: Any) -> bool:
    """Make the insertion that the editor did not report. False if our copy is stale in some other way."""
    document = session.document(params)
    (line, column) = position(params, "position")
    if not document:
        return False
    asked = {"line": line, "character": column}
    if session.last_offer and session.engine.buffers.is_current(session.last_offer[0]):
        _, point, text = session.last_offer
        inserted, change = document.edited(point, point, text)
        if session.position(inserted, point.after(text)) == asked:
            session.engine.edit(inserted, change)
            return True
    return session.position(document, session.point(document, params, "position")) == asked


def inlay_hint(session: Session, params: Any) -> Coroutine[Any, Any, list[Json]] | list[Json]:
    """The request has no cursor, so the end of the last change stands for it."""
    if document := session.document(params):
        session.inlay_uris.add(document.uri)
    change = document and session.engine.controller.last_changes.get(document.uri)
    if not (document and change and session.engine.settings.completion.inlay_hints):
        return []
    point = change.start.after(change.inserted[:-1] if change.inserted in PAIRS else change.inserted)
    asked = _Asked(session, document, point, False, "hint")

    async def answer() -> list[Json]:
        found = await asked.answer()
        session.last_hint = None  # the editor has shown it until now
        if not (found and (texts := items.texts(found.suggestion, found.point))):
            return []
        session.last_hint = Typing(session.engine.buffers, found.document, found.point), texts[0]
        return [{"position": session.position(found.document, found.point), "label": texts[0]}]

    return answer()


async def accept_hint(session: Session) -> None:
    """Insert what is left of the hint, if the user has only typed along with it."""
    if session.last_hint:
        (typing, text) = session.last_hint
        session.last_hint = None
        typed = typing.text
        if typed is not None and text.startswith(typed) and text != typed:
            await session.apply(typing.document, Replacement(typing.start, typed, text).trimmed())
