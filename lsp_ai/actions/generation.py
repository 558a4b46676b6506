"""Prompt any model at a place in a document, in whichever of the Rust server's three modes its parameters select."""

from collections.abc import AsyncGenerator, Mapping, Sequence
from contextlib import aclosing
from dataclasses import dataclass, field, replace
from typing import Literal

from lsp_ai import postprocess
from lsp_ai.accounting.stats import Stats
from lsp_ai.accounting.usage import Usage
from lsp_ai.actions.target import Refused
from lsp_ai.base.errors import BackendError, ContextOverflow, InputError
from lsp_ai.base.model_io import Finish, Message, Prompt
from lsp_ai.base.model_request import Request
from lsp_ai.config.parameters import Parameters, PostProcess
from lsp_ai.context.workspace import Workspace
from lsp_ai.git import commit_messages
from lsp_ai.models.model import Model
from lsp_ai.postprocess import unwrapping
from lsp_ai.prompting import messages
from lsp_ai.prompting.builder import MOST_CHARS_PER_TOKEN, USUAL_BUDGET_TOKENS, Gap, PromptBuilder
from lsp_ai.prompting.style import Style, style_of
from lsp_ai.text.documents import Document
from lsp_ai.text.edits import Point
from lsp_ai.text.sources import Sources
from lsp_ai.text.strings import before_any

MAX_TOKENS = 2048
_SHARES = (0.35, 0.3)
_SHARES_WITHOUT_CONTEXT = (0.5, 0.0)  # of the budget: for the suffix, and for context
_SHARES_WHEN_LOOKING_UP = (0.1, 0.75)
_LOOKING_UP_TOKENS = 4096
_SHRINKS = 3
_TEMPLATE_TOKENS = 160


@dataclass
class Generation:
    model: Model
    parameters: Parameters
    document: Document
    start: Point
    end: Point
    values: Mapping[str, str] = field(default_factory=dict)  # placeholders beyond the usual ones
    turns: Sequence[Message] = ()
    purpose: Literal["action", "rewrite", "talk"] = "action"
    pieces: list[str] = field(default_factory=list)  # of the reply
    finish: Finish | None = None
    usage: Usage = field(default_factory=Usage)
    style: Style = field(default_factory=lambda: Style("chat"))

    @property
    def reply(self) -> str:
        return before_any("".join(self.pieces), self.parameters.stop)

    @property
    def selected(self) -> str:
        return self.document.between(self.start, self.end)

    def answer(self) -> str:
        """The reply without control codes and reasoning."""
        own = self.selected
        language = self.document.language
        text = unwrapping.without_codes(self.reply, own or self.document.line(self.start.line))
        return unwrapping.without_reasoning(text, language, own, chat=self.style.kind == "chat")

    def spoken(self) -> str:
        """The answer so far, without an end that might yet turn out to be the start of reasoning."""
        text = self.answer()
        return "" if unwrapping.may_start_reasoning(text) else text.strip("\n").rstrip()

    def extracted(self, post: PostProcess) -> str | None:
        """The answer, or what the user's extractor takes from it. None if that finds nothing."""
        text = self.answer()
        if self.style.kind == "chat" or not self.style.sees_suffix:
            found = post.extract(text)
            if found is None:
                return None
            text = found
        if self.style.kind == "chat":
            return text
        return text[: postprocess.at_marker(text, self._cursor_context(post), self.selected)]

    def insertion(self, text: str, post: PostProcess) -> str:
        """Without what it repeats of the text on either side of the cursor."""
        return postprocess.without_overlap(text, replace(self._cursor_context(post), chat=self.style.kind == "chat"))

    def _cursor_context(self, post: PostProcess) -> postprocess.CursorContext:
        trims = post.remove_duplicate_start, post.remove_duplicate_end
        return postprocess.CursorContext.around(self.document, self.start, self.end, *trims)

    def check_is_whole(self, advice: str) -> None:
        """For a reply that is to replace something. `advice` is for one that was cut off."""
        if self.finish == "length":
            raise Refused(f"the reply was cut off, so nothing was changed; {advice}", self.reply)
        self.check_has_no_mask()

    def check_has_no_mask(self) -> None:
        if self.finish == "mask":
            raise Refused("the reply uses a key or password that the model was not shown, so nothing was changed")


async def _quoted_tokens(generation: Generation) -> int:
    """Of what no smaller prompt could leave out. Some servers would cut it off in silence."""
    if generation.purpose == "action":
        return 0
    document = generation.document
    start = generation.start
    end = generation.end
    redactor = generation.model.redactor
    selected = redactor.document(document, start, end, 0).between(start, end)
    others = [*generation.values.values(), *(turn.content for turn in generation.turns[-1:])]
    texts = [selected, *(redactor.uncut(text, "text") for text in others)]
    own, *rest = await generation.model.count(texts, Sources(document))
    reply = own if generation.purpose == "rewrite" else 0
    return own + sum(rest) + _TEMPLATE_TOKENS + reply


class Generator:
    def __init__(self, workspace: Workspace, sources: Sequence[str], stats: Stats) -> None:
        self._workspace = workspace
        self._sources = sources
        self._stats = stats

    async def has_staged_changes(self, document: Document) -> bool:
        await self._workspace.checked(document)
        found = await self._workspace.snippets(document, document.end, range(0), self._sources)
        return any(snippet.path.endswith(".diff") and snippet.text for snippet in found)

    async def run(self, generation: Generation) -> AsyncGenerator[str, None]:
        """Yields each piece by which the generation's `reply` has grown."""
        await self._workspace.checked(generation.document)
        if reason := self._workspace.why_private(generation.document):
            raise InputError(f"this file is never sent to a model: {reason}")
        model = generation.model
        usage = generation.usage
        tail = ""
        reach = max(map(len, generation.parameters.stop), default=1)
        self._stats.add(model.name, "requests")
        try:
            for shrinks in range(_SHRINKS + 1):
                parameters = generation.parameters
                prompt, sources = await self._prompt(generation, shrinks)
                request = Request(prompt, parameters, parameters.max_tokens or MAX_TOKENS, background=True)
                stream = model.stream(request, sources, usage, may_quote_masks=generation.purpose == "talk")
                try:
                    async with aclosing(stream) as chunks:
                        async for chunk in chunks:
                            generation.pieces.append(chunk.text)
                            generation.finish = chunk.finish or generation.finish
                            tail = tail[-reach:] + chunk.text
                            if before_any(tail, parameters.stop) != tail:
                                generation.finish = "stop"
                                break
                            yield chunk.text
                    self._stats.answered(model.name, usage.total_s)
                    return
                except ContextOverflow:
                    if shrinks == _SHRINKS or generation.reply:
                        raise
        except BaseException as error:
            self._stats.add(model.name, "errors" if isinstance(error, BackendError) else "cancellations")
            raise
        finally:
            self._stats.used(usage)

    async def _prompt(self, generation: Generation, shrinks: int) -> tuple[Prompt, Sources]:
        model = generation.model
        parameters = generation.parameters
        info = await model.ready()
        is_chat = generation.turns or generation.purpose != "action"
        style = generation.style = Style("chat") if is_chat else style_of(info, parameters)
        if style.kind == "chat" and not info.chat:
            raise BackendError(f"{model.name} takes no messages; use another model for this")
        template = messages.configured(parameters) if generation.turns else messages.for_completion(parameters)
        question = generation.turns[-1].content if generation.purpose == "talk" else ""
        asked_about = await self._workspace.about(question, generation.document, self._sources) if question else []
        is_mostly_context = asked_about or commit_messages.is_one(generation.document)
        budget = parameters.max_context or (_LOOKING_UP_TOKENS if is_mostly_context else USUAL_BUDGET_TOKENS)
        room = info.context_tokens and info.context_tokens - await _quoted_tokens(generation)
        if room is not None and room < 0:
            raise ContextOverflow("the selection does not fit the model's context")
        budget = min(budget, (2 * budget if room is None else room) // 2) >> shrinks

        # A message holds the selection as part of the code; a FIM prompt leaves it out, as the gap to fill.
        end = generation.start if style.kind == "chat" else generation.end
        reach = MOST_CHARS_PER_TOKEN * budget
        document = model.redactor.document(generation.document, generation.start, generation.end, reach)
        selected = document.between(generation.start, generation.end)
        if generation.purpose != "talk" and model.redactor.text(selected) != generation.selected:
            # The reply would come back with the mask in the key's place.
            raise InputError("the selection holds a key or password, which is not sent to another host; leave it out")
        gap = Gap(document, generation.start, end, document.before(generation.start, reach), document.after(end, reach))
        has_context = style.kind != "chat" or any("{CONTEXT}" in message.content for message in template)
        builder = PromptBuilder(model, style, parameters, self._workspace, self._sources, asked_about)
        shares = _SHARES_WHEN_LOOKING_UP if asked_about else _SHARES
        frozen = await builder.build(gap, budget, *(shares if has_context else _SHARES_WITHOUT_CONTEXT))
        if style.kind != "chat":
            return frozen.prompt(), frozen.sources
        values = frozen.placeholders() | {
            name: model.redactor.uncut(text, "text") for name, text in generation.values.items()
        }
        values["SELECTED_TEXT"] = selected if generation.purpose == "action" else selected.removesuffix("\n")
        if self._workspace.vectors:  # as in the Rust server
            values["CODE"] = f"--{frozen.path}--\n{values['CODE']}"
        prompt = messages.substituted(template, values)
        # When a chat outgrows the context, its oldest exchanges go first.
        dropped = 2 * (len(generation.turns) // 2 - (len(generation.turns) // 2 >> shrinks))
        turns = [Message(role, model.redactor.uncut(content, "text")) for role, content in generation.turns[dropped:]]
        return replace(prompt, messages=(*prompt.messages, *turns)), frozen.sources
