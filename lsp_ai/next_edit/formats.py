"""How each family of next-edit models is prompted. `templates` fills these in, and reads the replies.

In a template, `{name}` is a value, and text between `«` and `»` is one of the model's own tokens.
A last such token keeps the prompt's end from being healed.
"""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Format:
    lines_above: int  # of the cursor, in the region to rewrite
    lines_below: int
    prompt: str
    snippet: str
    diff: str
    cursor: str
    tags: tuple[str, ...]  # in the user's own text, these would be taken for ours
    context_lines: int = 15  # on each side of the region
    stops: tuple[str, ...] = ()
    snippet_gap: str = ""
    diff_gap: str = ""
    is_newest_diff_first: bool = False
    is_chat: bool = False
    system: str = ""
    no_edit: str | None = None  # the reply that means so
    has_markers: bool = False  # the region is cut into numbered blocks, and a reply rewrites only some


# As its model card has it.
_SWEEP = Format(
    lines_above=10,
    lines_below=10,
    prompt=(
        "{snippets}{diffs}"
        "«<|file_sep|>»original/{path}\n{original}"
        "«<|file_sep|>»current/{path}\n{region}"
        "«<|file_sep|>»updated/{path}«\n»"
    ),
    snippet="«<|file_sep|>»{path}\n{text}",
    diff="«<|file_sep|>»{path}.diff\noriginal:\n{before}\nupdated:\n{after}\n",
    cursor="<|cursor|>",
    tags=("<|file_sep|>", "<|cursor|>"),
    stops=("<|file_sep|>", "<|endoftext|>", "</s>"),
)

# As Sweep's own local server prompts it.
_SWEEP_SERVER = replace(
    _SWEEP,
    lines_above=2,
    lines_below=5,
    prompt=(
        "{snippets}{diffs}"
        "«<|file_sep|>»original/{path}:{first}:{last}\n{original}"
        "«<|file_sep|>»current/{path}:{first}:{last}\n{region_with_cursor}"
        "«<|file_sep|>»updated/{path}:{first}:{last}«\n»"
    ),
    diff="«<|file_sep|>»{path}:{first}:{last}\noriginal:\n{before}\nupdated:\n{after}\n",
)

_ZETA_HEAD = (
    "«<[fim-suffix]>»{below_or_newline}«<[fim-prefix]>»{snippets}"
    "«<filename>»edit_history\n{diffs}\n"
    "«<filename>»{path}\n{above}"
)
_ZETA_2 = Format(
    lines_above=8,
    lines_below=12,
    prompt=_ZETA_HEAD + "<<<<<<< CURRENT\n{region_with_cursor}=======\n«<[fim-middle]>»",
    snippet="«<filename>»{path}\n{text}\n",
    diff="--- a/{path}\n+++ b/{path}\n{unified}",
    cursor="<|user_cursor|>",
    tags=("<[fim-", "<filename>", "<|user_cursor|>", "<<<<<<< CURRENT", ">>>>>>> UPDATED", "<|marker_"),
    stops=(">>>>>>> UPDATED", "<[end▁of▁sentence]>"),
    no_edit="NO_EDITS",
)

_ZETA_2_1 = replace(
    _ZETA_2,
    prompt=_ZETA_HEAD + "{region_with_cursor}\n«<[fim-middle]>»",
    stops=("<[end▁of▁sentence]>",),
    has_markers=True,
)

_INSTINCT = Format(
    lines_above=1,
    lines_below=5,
    context_lines=22,
    is_chat=True,
    system=(
        "You are Instinct, which predicts a programmer's next edit. You get context, their recent edits, and an "
        "excerpt with an editable region and a cursor. Reply with that region as it will be after their next edit, "
        "and nothing else. Go on with what they were doing, and never undo it."
    ),
    prompt=(
        "Rewrite the editable region of the excerpt.\n\n"
        "### Context:\n{snippets}\n\n"
        "### User Edits:\n\n{diffs}\n\n"
        "### User Excerpt:\n{path}\n\n"
        "{above}<|editable_region_start|>\n{region_with_cursor}<|editable_region_end|>\n{below}```\n"
        "### Response:"
    ),
    snippet="<|context_file|>: {path}\n<|snippet|>\n{text}",
    snippet_gap="\n",
    diff='User edited file "{path}"\n\n```diff\n{unified}```',
    diff_gap="\n\n",
    is_newest_diff_first=True,
    cursor="<|user_cursor_is_here|>",
    tags=(
        "<|editable_region_start|>",
        "<|editable_region_end|>",
        "<|user_cursor_is_here|>",
        "<|context_file|>",
        "<|snippet|>",
    ),
    no_edit="None",
)

_MERCURY_SECTIONS = (
    "recently_viewed_code_snippets",
    "recently_viewed_code_snippet",
    "current_file_content",
    "code_to_edit",
    "edit_diff_history",
)
_MERCURY = Format(
    lines_above=5,
    lines_below=10,
    context_lines=60,
    is_chat=True,
    prompt=(
        "<|recently_viewed_code_snippets|>\n{snippets}<|/recently_viewed_code_snippets|>\n\n"
        "<|current_file_content|>\ncurrent_file_path: {path}\n"
        "{above}<|code_to_edit|>\n{region_with_cursor}<|/code_to_edit|>\n{below}"
        "<|/current_file_content|>\n\n"
        "<|edit_diff_history|>\n{diffs}<|/edit_diff_history|>\n"
    ),
    snippet=(
        "<|recently_viewed_code_snippet|>\ncode_snippet_file_path: {path}\n{text}<|/recently_viewed_code_snippet|>\n"
    ),
    diff="--- {path}\n+++ {path}\n{unified}",
    cursor="<|cursor|>",
    tags=("<|cursor|>", *(f"<|{slash}{name}|>" for name in _MERCURY_SECTIONS for slash in ("", "/"))),
    no_edit="None",
)

FORMATS = {
    "sweep": _SWEEP,
    "sweep_server": _SWEEP_SERVER,
    "zeta2": _ZETA_2,
    "zeta2.1": _ZETA_2_1,
    "instinct": _INSTINCT,
    "mercury": _MERCURY,
}
