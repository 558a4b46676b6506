"""Prompt any model at a place in a document, in whichever of the Rust server's three modes its parameters select."""

from collections.abc import AsyncGenerator, Mapping, Sequence
from contextlib import aclosing
from dataclasses import dataclass, field, replace

from lsp_ai import cleanup
from lsp_ai.accounting.stats import Stats
from lsp_ai.accounting.usage import Usage
from lsp_ai.backends.base import Request
from lsp_ai.base.errors import BackendError, ContextOverflow, InputError
from lsp_ai.base.masking import mask
from lsp_ai.base.model_io import Finish, Message, Prompt
from lsp_ai.cleanup import wrapping
from lsp_ai.config.parameters import Parameters, PostProcess
from lsp_ai.context.workspace import Workspace
from lsp_ai.models.model import Model
from lsp_ai.prompting import messages
from lsp_ai.prompting.builder import MOST_CHARS_PER_TOKEN, USUAL_BUDGET_TOKENS, Gap, PromptBuilder
from lsp_ai.prompting.style import Style, style_of
from lsp_ai.text.documents import Document
from lsp_ai.text.edits import Point
from lsp_ai.text.strings import before_any, to_lf

MAX_TOKENS = 2048
_SHARES, _SHARES_WITHOUT_CONTEXT = (0.35, 0.3), (0.5, 0.0)  # of the budget: for the suffix, and for context
_SHRINKS = 3


@dataclass
class Generation:
    model: Model
    parameters: Parameters
    document: Document
    start: Point
    end: Point
    values: Mapping[str, str] = field(default_factory=dict)  # placeholders beyond the usual ones
    turns: Sequence[Message] = ()
    reply: str = ""
    finish: Finish | None = None
    usage: Usage = field(default_factory=Usage)
    style: Style = field(default_factory=lambda: Style("chat"))

    def processed(self, post: PostProcess) -> str | None:
        """None if the extractor finds nothing."""
        document, chat = self.document, self.style.kind == "chat"
        text = to_lf(wrapping.without_reasoning(self.reply))
        if chat or not self.style.sees_suffix:
            if (extracted := post.extract(text)) is None:
                return None
            text = extracted
        if self.start != self.end:  # a rewrite may well repeat what stands around it
            return text if chat else text[: cleanup.at_marker(text, cleanup.Site("", "", document.language))]
        site = cleanup.Site.around(
            document, self.start, self.end, post.remove_duplicate_start, post.remove_duplicate_end
        )
        return cleanup.without_overlap(text, replace(site, chat=chat))


class Generator:
    def __init__(self, workspace: Workspace, sources: Sequence[str], stats: Stats) -> None:
        self._workspace, self._sources, self._stats = workspace, sources, stats

    async def run(self, generation: Generation) -> AsyncGenerator[None, None]:
        """Yields each time that the generation's `reply` has grown."""
        if reason := self._workspace.why_private(generation.document):
            raise InputError(f"this file is never sent to a model: {reason}")
        model, usage = generation.model, generation.usage
        self._stats.add(model.name, "requests")
        try:
            for shrinks in range(_SHRINKS + 1):
                parameters = generation.parameters
                request = Request(
                    await self._prompt(generation, shrinks), parameters, parameters.max_tokens or MAX_TOKENS, True
                )
                try:
                    async with aclosing(model.stream(request, usage)) as chunks:
                        async for chunk in chunks:
                            whole = generation.reply + chunk.text
                            generation.reply, generation.finish = (
                                before_any(whole, parameters.stop),
                                chunk.finish or generation.finish,
                            )
                            if generation.reply != whole:
                                generation.finish = "stop"
                                break
                            yield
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

    async def _prompt(self, generation: Generation, shrinks: int) -> Prompt:
        model, parameters = generation.model, generation.parameters
        info = await model.ready()
        document = model.redacted(generation.document, generation.start)
        selected = generation.document.between(generation.start, generation.end)
        if model.backend.remote and mask(document.between(generation.start, generation.end)) != selected:
            # The reply would come back with the mask in the key's place.
            raise InputError("the selection holds a key or password, which is not sent to another host; leave it out")
        style = generation.style = Style("chat") if generation.turns else style_of(info, parameters)
        if style.kind == "chat" and not info.chat:
            raise BackendError(f"{model.name} takes no messages; use another model for this")
        template = messages.configured(parameters) if generation.turns else messages.for_completion(parameters)
        budget = parameters.max_context or USUAL_BUDGET_TOKENS
        budget = min(budget, (info.context_tokens or 2 * budget) // 2) >> shrinks

        # A message holds the selection as part of the code; a FIM prompt leaves it out, as the gap to fill.
        end = generation.start if style.kind == "chat" else generation.end
        reach = MOST_CHARS_PER_TOKEN * budget
        gap = Gap(document, generation.start, end, document.before(generation.start, reach), document.after(end, reach))
        has_context = style.kind != "chat" or any("{CONTEXT}" in message.content for message in template)
        builder = PromptBuilder(model, style, parameters, self._workspace, self._sources)
        frozen = await builder.build(gap, budget, *(_SHARES if has_context else _SHARES_WITHOUT_CONTEXT))
        if style.kind != "chat":
            return frozen.prompt()
        values = frozen.placeholders() | dict(generation.values)
        if self._workspace.vectors:  # as in the Rust server
            values["CODE"] = f"--{frozen.path}--\n{values['CODE']}"
        prompt = messages.substituted(template, values)
        # When a chat outgrows the context, its oldest exchanges go first.
        dropped = 2 * (len(generation.turns) // 2 - (len(generation.turns) // 2 >> shrinks))
        return replace(prompt, messages=(*prompt.messages, *generation.turns[dropped:]))
