"""Which actions are on offer at a place."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from lsp_ai.actions.replies.place import Task
from lsp_ai.config.parameters import ChatMessage, Parameters, PostProcess
from lsp_ai.config.settings import DEFAULT_CHAT_MODEL, Action, Chat, Settings
from lsp_ai.git import commit_messages
from lsp_ai.prompting import messages
from lsp_ai.text.definitions import defined_names
from lsp_ai.text.documents import Document
from lsp_ai.text.edits import Point
from lsp_ai.text.languages import PROSE, line_comment
from lsp_ai.text.strings import indent_of

COMPLETE_HERE = "Complete here"
FIX = "Fix this diagnostic"
DOCUMENT = "Write the docstring"
OBEY = "Do what this comment says"
COMMIT = "Write the commit message"
NO_CHAT_MODEL = "no chat model is set up; run `lsp-ai setup chat --write`"

EDITS_CODE = (
    "You edit {LANGUAGE} code in the file {FILE}. Reply with code only, in one fenced block, indented as it must "
    "be in the file. Do not explain."
)
AROUND = "{CONTEXT}The file, with <CURSOR> marking the place:\n```\n{CODE}\n```\n\n"
_INSTRUCTIONS = {
    FIX: "These lines:\n```\n{SELECTED_TEXT}\n```\nhave this problem:\n{DIAGNOSTICS}\n\nReply with those lines, fixed.",
    DOCUMENT: "Reply with only the docstring or doc comment for the definition at <CURSOR>. Do not repeat the code.",
    OBEY: "Reply with only the new code that the comment above <CURSOR> asks for. Do not repeat the comment.",
}
_WRITES_COMMITS = (
    "You write git commit messages. Reply with the message only, in no fence: a subject of at most 72 characters, in "
    "the style of the recent subjects. Add a blank line and a short body only if the subject cannot say it all."
)
_STAGED = "{CONTEXT}Write the commit message for these staged changes."
_TASKS: dict[str, Task] = {FIX: "fix", DOCUMENT: "docstring", OBEY: "new code", COMMIT: "own"}
_LONGEST_SIGNATURE_LINES = 30


@dataclass(frozen=True)
class Diagnostic:
    start: Point
    end: Point
    message: str


@dataclass(frozen=True)
class Job:
    """One action at one place."""

    title: str
    kind: Literal["complete", "chat", "configured", "built_in"]
    start: Point
    end: Point
    model: str = ""
    parameters: Parameters = field(default_factory=Parameters)
    post_process: PostProcess = field(default_factory=PostProcess)
    trigger: str = ""
    diagnostics: Sequence[Diagnostic] = ()
    indent: str = ""  # of the lines that a built-in action writes

    @property
    def task(self) -> Task:
        return _TASKS[self.title] if self.kind == "built_in" else "own"

    @property
    def needs_selection(self) -> bool:
        quotes_it = any("{SELECTED_TEXT}" in message.content for message in messages.configured(self.parameters))
        return self.kind == "configured" and quotes_it

    def place(self, document: Document, keeps_final_newline: bool) -> tuple[Point, Point]:
        """Where its result goes."""
        if self.kind != "chat":
            return self.end if self.kind == "complete" else self.start, self.end
        end = document.end
        if keeps_final_newline and end.line and not end.column:
            end = document.start_of("\n", end)
        return end, end


def chat_model(settings: Settings) -> tuple[str, Parameters] | None:
    """The model for the built-in actions, with the parameters that it is used with elsewhere."""
    uses: list[Action | Chat] = [*settings.chats, *(each for each in settings.actions if each.parameters.has_messages)]
    candidates = [(use.model, use.parameters) for use in uses]
    if settings.completion.parameters.has_messages:
        candidates += [(name, settings.completion.parameters) for name in settings.completion_models[:1]]
    for name, model in settings.general_models.items():
        only_chats = getattr(model, "chat_endpoint", None) or model.type in ("anthropic", "gemini")
        candidates += [(name, Parameters())] if only_chats else []
    if chosen := settings.chat_model or (DEFAULT_CHAT_MODEL in settings.models and DEFAULT_CHAT_MODEL):
        return next((each for each in candidates if each[0] == chosen), (chosen, Parameters()))
    return next(iter(candidates), None)


def with_prompt(parameters: Parameters, system: str, *asked: str) -> Parameters:
    """The user's way to sample, with a prompt of ours."""
    prompt = {"system": system, "messages": [ChatMessage(role="user", content=each) for each in asked]}
    unset = dict.fromkeys(("max_tokens", "fim", "contents", "systemInstruction"))
    return parameters.model_copy(update=prompt | unset)


def offered(
    settings: Settings, document: Document, start: Point, end: Point, diagnostics: Sequence[Diagnostic]
) -> list[Job]:
    text = document.text if settings.chats else ""
    jobs = [
        Job(chat.action_display_name, "chat", start, end, chat.model, chat.parameters, trigger=chat.trigger)
        for chat in settings.chats
        if chat.trigger in text
    ]
    jobs += [
        Job(
            each.action_display_name,
            "configured",
            start,
            end,
            each.model,
            each.parameters,
            each.post_process,
            "",
            diagnostics,
        )
        for each in settings.actions
    ]
    jobs += filter(None, [commit_job(settings, document)])
    if chatting := chat_model(settings):
        jobs += _built_in(*chatting, document, start, end, diagnostics)
    return [*jobs, Job(COMPLETE_HERE, "complete", start, end)]


def commit_job(settings: Settings, document: Document) -> Job | None:
    """Its result goes above all that the message has, so that nothing is lost."""
    chatting = chat_model(settings)
    if not (chatting and commit_messages.is_one(document)):
        return None
    model, parameters = chatting
    top = Point(0, 0)
    return Job(COMMIT, "built_in", top, top, model, with_prompt(parameters, _WRITES_COMMITS, _STAGED))


def _built_in(
    model: str, parameters: Parameters, document: Document, start: Point, end: Point, diagnostics: Sequence[Diagnostic]
) -> list[Job]:
    def job(title: str, first: Point, last: Point, indent: str) -> Job:
        own = with_prompt(parameters, EDITS_CODE, AROUND + _INSTRUCTIONS[title])
        return Job(title, "built_in", first, last, model, own, diagnostics=diagnostics, indent=indent)

    def end_of(row: int) -> Point:
        return Point(row, len(document.line(row)))

    def indent(row: int) -> str:
        return indent_of(document.line(row))

    jobs = []
    row = start.line
    line = document.line(start.line)
    if diagnostics:
        first = min(start.line, *(each.start.line for each in diagnostics))
        last = max(
            each.line - (each.column == 0 and each.line > first) for each in (end, *(d.end for d in diagnostics))
        )
        jobs.append(job(FIX, Point(first, 0), end_of(last), indent(first)))
    if document.language in PROSE:
        return jobs
    if line.lstrip().startswith(line_comment(document.language)):
        jobs.append(job(OBEY, end_of(row), end_of(row), indent(row)))
    elif next(defined_names(line[:500]), None):
        if document.language != "python":
            jobs.append(job(DOCUMENT, Point(row, 0), Point(row, 0), indent(row)))
        elif (colon := _end_of_signature(document, row)) is not None:
            below = indent(colon + 1) if colon + 1 < len(document.lines) else ""
            body = below if len(below) > len(indent(row)) else indent(row) + "    "
            jobs.append(job(DOCUMENT, end_of(colon), end_of(colon), body))
    return jobs


def _end_of_signature(document: Document, first: int) -> int | None:
    """In Python, the line with the colon."""
    for row in range(first, min(len(document.lines), first + _LONGEST_SIGNATURE_LINES)):
        code = document.line(row).partition("#")[0]
        if code.rstrip().endswith(":"):
            return row
    return None
