"""Check a rule's guess against what the names in it mean."""

import re
from collections.abc import Iterator
from functools import cached_property

from lsp_ai.next_edit.refactorings import swaps
from lsp_ai.next_edit.refactorings.base import EditContext
from lsp_ai.next_edit.refactorings.renames import Respelling
from lsp_ai.next_edit.refactorings.signatures import Signature
from lsp_ai.next_edit.refactorings.tags import TAG
from lsp_ai.next_edit.refactorings.unparsed import UnparsedRename
from lsp_ai.next_edit.rules import calls
from lsp_ai.next_edit.rules.examples import Example
from lsp_ai.next_edit.rules.search import Candidate
from lsp_ai.symbols.files import Occurrence, SourceFile
from lsp_ai.symbols.modules import Module
from lsp_ai.symbols.names import Unknown
from lsp_ai.symbols.occurrences import Role, Span
from lsp_ai.symbols.references import Certainty
from lsp_ai.text.languages import COMMENT_SIGNS
from lsp_ai.text.spellings import differing

_CODE = (Role.VARIABLE, Role.MEMBER, Role.KEYWORD)
_CODE_SIGN = re.compile(r"[={};]|\w\(")
_WORD = re.compile(r"\w+")


class Vetting:
    """A guess is invited if the user has gone to its line, and has not just edited that."""

    def __init__(
        self,
        context: EditContext,
        respellings: list[Respelling],
        signatures: list[Signature],
        unparsed: list[UnparsedRename],
    ) -> None:
        self._context = context
        self._respellings = {each.words: each for each in respellings}
        self._signatures = signatures
        self._unparsed = {each.words for each in unparsed}

    def allows(self, candidate: Candidate, *, is_at_cursor: bool) -> bool:
        last = self._context.edits[-1]
        is_just_edited = last.uri == candidate.document.uri and candidate.replacement.start.line in last.lines
        is_invited = is_at_cursor and not is_just_edited
        if not is_invited and all(self._is_not_meant_for(each, candidate) for each in candidate.examples):
            return False
        if self._splits_a_pair_of_tags(candidate, is_invited):
            return False
        made = (swap[:2] for example in candidate.examples for swap in swaps.swaps_in(example.rewrite))
        if not (is_invited or self._unparsed.isdisjoint(made)):
            return False
        file = self._context.project.file(candidate.document)
        if not file:
            return True
        respellings = {each for example in candidate.examples for each in self._respellings_of(example)}
        return (
            all(self._suits(each, candidate, file, is_invited) for each in respellings)
            and self._suits_the_calls(candidate, file, is_invited)
            and not file.is_broken_by(candidate.replacement)
        )

    def _is_not_meant_for(self, example: Example, candidate: Candidate) -> bool:
        line = candidate.document.line(candidate.replacement.start.line).strip()
        return (
            _stays_in_its_paste(example, candidate)
            or self._tells_twins_apart(example, line)
            or _is_commented_out(example, line, candidate.document.language)
        )

    def _tells_twins_apart(self, example: Example, line: str) -> bool:
        """Whoever duplicates a line and changes one of the two wants them to differ."""
        return line == example.rewrite.before.strip() and any(edit.has_written(line) for edit in self._context.edits)

    def _splits_a_pair_of_tags(self, candidate: Candidate, is_invited: bool) -> bool:
        """An opener is offered where the user is, or has changed several. Its closer then follows as a refactoring."""
        replacement = candidate.replacement
        head = candidate.document.line(replacement.start.line)[: replacement.start.column]
        lead = re.search(r"</?[\w.:-]*$|$", head)
        old, new = (
            TAG.findall((lead[0] if lead else "") + text) for text in (replacement.removed, replacement.inserted)
        )
        is_markup = "</" in candidate.document.text if old != new and len(old) == len(new) == 1 else False
        if not is_markup:
            return False
        is_a_habit = any(why["times done"] > 1 for _, why in candidate.reasons)
        return head.endswith("</") or not (is_invited or is_a_habit)

    # A name for another.

    def _respellings_of(self, example: Example) -> Iterator[Respelling]:
        for swap in swaps.swaps_in(example.rewrite):
            if respelling := self._respellings.get((swap.old, swap.new)):
                yield respelling
        for respelling in self._respellings.values():  # a shorthand that was spelt out
            old, new = respelling.words
            if {f"{old}: {new}", f"{new}: {old}"} & set(re.findall(r"\w+: \w+", example.rewrite.after)):
                yield respelling

    def _suits(self, respelling: Respelling, candidate: Candidate, file: SourceFile, is_invited: bool) -> bool:
        replacement = candidate.replacement
        span = Span(file.offset(replacement.start), file.offset(replacement.old_end))
        is_gone = _WORD.findall(replacement.inserted).count(respelling.words[0]) == 0
        touched = [file.at(each) for each in file.spans_of(respelling.old) if is_gone and _overlap(each, span)]
        is_wanted = is_invited or self._is_a_habit(respelling)
        if not respelling.declarations:
            return all(self._is_like_a_use(respelling, each, is_wanted) for each in touched)
        if not touched:
            changes_only_names = all(_only_swaps(each, respelling) for each in candidate.examples)
            return not changes_only_names or (is_wanted and self._starts_a_rename(file.name_around(span)))
        return all(self._may_follow(respelling, each, is_invited, is_wanted) for each in touched)

    def _is_a_habit(self, respelling: Respelling) -> bool:
        """The user has made this change to more than one declaration."""
        parts = differing(*respelling.words)
        alike = (each for each in self._respellings.values() if differing(*each.words) == parts)
        own = [each for other in alike for each in other.declarations if each.declaration.syntax.declares != "import"]
        imports = [each for each in respelling.declarations if each.declaration.syntax.declares == "import"]
        return len(own) > 1 or (not own and len(imports) > 1)

    def _may_follow(self, respelling: Respelling, use: Occurrence, is_invited: bool, is_wanted: bool) -> bool:
        certainty = max(each.certainty(use) for each in respelling.declarations)
        if certainty is Certainty.SURE:  # a plain rename offers it itself, and knows how
            splits_a_variable = all(each.declaration.syntax.declares != "outer" for each in respelling.declarations)
            return not (respelling.renames or use.has("shorthand")) and (splits_a_variable or is_invited)
        if use.role is Role.COMMENT:
            return True
        if all(each.declaration.syntax.declares == "import" for each in respelling.declarations):
            return self._is_like_a_use(respelling, use, is_wanted)
        if certainty > Certainty.OTHER:
            return is_invited
        return is_wanted and self._starts_a_rename(use)

    @staticmethod
    def _starts_a_rename(occurrence: Occurrence) -> bool:
        """Or is no name at all. To change a use of something else would only break it."""
        return occurrence.role not in (Role.VARIABLE, Role.MEMBER) or bool(occurrence.syntax.declares)

    def _is_like_a_use(self, respelling: Respelling, use: Occurrence, is_wanted: bool) -> bool:
        done = [each.occurrence for each in respelling.done]
        if use.has("shorthand") and not any(each.has("shorthand") for each in done):
            return False
        if use.role not in _CODE or any(each.role not in _CODE for each in done):
            return True
        if use.syntax.declares:
            return True
        if all(each.role is not use.role for each in done):
            return is_wanted
        if use.role is Role.MEMBER:
            return self._has_a_like_owner(use, done)
        return True

    def _has_a_like_owner(self, member: Occurrence, done: list[Occurrence]) -> bool:
        owner = self._context.owners.of(member)
        if not isinstance(owner, Module):
            return True
        return any(each.related_text("owner") == member.related_text("owner") for each in done)

    # Arguments.

    @cached_property
    def _changed_functions(self) -> dict[str, Signature]:
        return {each.callers.name.text: each for each in self._signatures}

    def _suits_the_calls(self, candidate: Candidate, file: SourceFile, is_invited: bool) -> bool:
        for example in candidate.examples:
            change = calls.change_in(example)
            if not change:
                continue
            callee = calls.callee_at(file.document, candidate.replacement.start)
            use = file.at(file.words(Span(file.offset(callee), len(file.source)))[0]) if callee else None
            if signature := self._changed_functions.get(change.name):
                if not self._may_follow_signature(signature, candidate, use, is_invited):
                    return False
            elif use and use.text == change.name and not self._calls_the_same(example, change, use):
                return False
        return True

    def _may_follow_signature(
        self, signature: Signature, candidate: Candidate, use: Occurrence | None, is_invited: bool
    ) -> bool:
        if all(kind in ("sibling", "leftover") for kind, _ in candidate.reasons):
            return True
        is_a_definition = bool(use and use.syntax.declares)
        if not use or use.text != signature.callers.name.text:
            is_a_habit = len(self._signatures) > 1
            return is_invited or (is_a_habit and is_a_definition) or self._is_repeated(candidate)
        certainty = signature.callers.certainty(use)
        if certainty is Certainty.OTHER or (is_a_definition and use.file.language.has_overloads):
            is_a_habit = sum(each.change.name == signature.change.name for each in self._signatures) > 1
            return is_a_definition and (is_invited or is_a_habit)
        if any(kind == "call" and why["from its definition"] for kind, why in candidate.reasons):
            return is_invited and certainty is Certainty.UNSURE
        return is_a_definition or is_invited or certainty >= Certainty.LIKELY

    @staticmethod
    def _is_repeated(candidate: Candidate) -> bool:
        return any(kind in ("addition", "removal") and why["done twice"] for kind, why in candidate.reasons)

    def _calls_the_same(self, example: Example, change: calls.Change, use: Occurrence) -> bool:
        file = self._context.project.file(example.window.document)
        if not file or use.syntax.declares:
            return True
        words = file.words(file.lines(change.bracket.line, change.bracket.line))
        own = file.at([word for word in words if word.end <= file.offset(change.bracket)][-1])
        if own.role is not use.role:
            return False
        if use.role is Role.MEMBER:
            return self._has_a_like_owner(use, [own])
        name = self._context.owners.name(use.text, file)
        one, other = name.definition(own), name.definition(use)
        return one is other or Unknown.AMBIGUOUS in (one, other)


def _stays_in_its_paste(example: Example, candidate: Candidate) -> bool:
    """Whoever adapts a copy does not want the original changed."""
    row = candidate.replacement.start.line - example.window.top
    is_outside = candidate.document.uri != example.window.document.uri or row not in (example.paste or ())
    return bool(example.paste) and is_outside


def _is_commented_out(example: Example, line: str, language: str) -> bool:
    """Code in a comment is kept as it was, while the code in use changes."""
    signs = ("<!--", COMMENT_SIGNS.get(language, "<!--"))
    texts = example.rewrite.before, example.rewrite.after
    is_live = not any(text.lstrip().startswith(signs) for text in texts)
    return is_live and line.startswith(signs) and bool(_CODE_SIGN.search(line))


def _overlap(one: Span, other: Span) -> bool:
    return one.start < other.end and other.start < one.end


def _only_swaps(example: Example, respelling: Respelling) -> bool:
    """Or spells out a shorthand."""
    old, new = respelling.words
    after = example.rewrite.after
    for spelt_out in (f"{old}: {new}", f"{new}: {old}"):
        after = after.replace(spelt_out, old)
    return after.replace(new, old) == example.rewrite.before.replace(new, old)
