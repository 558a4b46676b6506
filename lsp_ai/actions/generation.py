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
from lsp_ai.base.model_io import Finish, Message, Prompt, Snippet
from lsp_ai.cleanup import wrapping
from lsp_ai.completion.anchor import Frame
from lsp_ai.completion.framing import USUAL_BUDGET_TOKENS, Framer, fit
from lsp_ai.config.parameters import Parameters, PostProcess
from lsp_ai.context.index import key_of
from lsp_ai.context.workspace import Workspace
from lsp_ai.models.model import Model, Style, style_of
from lsp_ai.prompting import messages
from lsp_ai.text.documents import Document
from lsp_ai.text.edits import Point
from lsp_ai.text.strings import before_any, to_lf

MAX_TOKENS = 2048
_CONTEXT_SHARE = 0.3
_SHRINKS = 3
_NEAR_LINES = 20  # never quoted as context, since the prompt holds them anyway
_SITE_CHARS = 2000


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
        """None if the extractor finds nothing. Overlap is judged against the text around the selection, never in it."""
        document, chat = self.document, self.style.kind == "chat"
        text = to_lf(wrapping.without_reasoning(self.reply))
        if chat or not self.style.sees_suffix:
            if (extracted := post.extract(text)) is None:
                return None
            text = extracted
        site = cleanup.Site(
            document.before(self.start, _SITE_CHARS),
            document.after(self.end, _SITE_CHARS),
            document.language,
            chat=chat,
            remove_duplicate_start=post.remove_duplicate_start,
            remove_duplicate_end=post.remove_duplicate_end,
        )
        return cleanup.without_overlap(text, site)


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
        document = model.sees(generation.document, generation.start)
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
        after = document.after(end, 6 * budget) if style.sees_suffix else ""
        path, snippets = self._workspace.label(key_of(document)), list[Snippet]()
        if style.kind != "chat" or any("{CONTEXT}" in message.content for message in template):
            await self._workspace.settled(1.5)
            last = end.line + _NEAR_LINES if style.sees_suffix else len(document.lines)
            shown = range(max(0, generation.start.line - _NEAR_LINES), min(len(document.lines), last))
            found = await self._workspace.snippets(document, generation.start, shown, self._sources)
            snippets, used = await Framer.within(model, found, int(budget * _CONTEXT_SHARE), path)
            budget -= used
        _, suffix_tokens = await fit(model, after, budget // 2, keep_end=False)
        prefix, used = await fit(
            model, document.before(generation.start, 6 * budget), budget - suffix_tokens, keep_end=True
        )
        suffix, _ = await fit(model, after, budget - used, keep_end=False)
        if style.kind != "chat":
            return Frame(
                style,
                parameters,
                prefix,
                suffix,
                tuple(snippets),
                generation.start,
                path,
                self._workspace.name,
                document.language,
            ).prompt("")

        code = prefix + messages.CURSOR + suffix
        values = messages.values(
            f"--{path}--\n{code}" if self._workspace.vectors else code, snippets, path, document.language
        )
        prompt = messages.substituted(template, values | dict(generation.values))
        # When a chat outgrows the context, its oldest exchanges go first.
        dropped = 2 * (len(generation.turns) // 2 - (len(generation.turns) // 2 >> shrinks))
        return replace(prompt, messages=(*prompt.messages, *generation.turns[dropped:]))
