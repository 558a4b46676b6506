"""The FIM formats of each model family, and how to tell which one a model has."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from lsp_ai.base.model_io import Part, RawPrompt, Snippet
from lsp_ai.config.parameters import Fim
from lsp_ai.text.languages import line_comment

_FIELD = re.compile(r"«(.*?)»|\{(\w+)\}")


@dataclass(frozen=True)
class Format:
    """Templates put markers between « and », and fields between braces."""

    name: str
    fim: str
    ends: tuple[str, ...] = ()
    opening: str = ""  # starts a prompt that has snippets
    snippet: str = ""  # without one, snippets are comments at the head of the prefix
    current: str = ""  # replaces `fim` in a prompt that has snippets
    names: str = "$^"  # matches the names of models in this family
    only_by_name: bool = False  # its markers are those of another family too

    @property
    def markers(self) -> list[str]:
        return _markers(self.fim)

    @property
    def all_markers(self) -> list[str]:
        return _markers(self.fim + self.opening + self.snippet + self.current)

    @property
    def stops(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys((*self.ends, *self.all_markers)))


def _markers(template: str) -> list[str]:
    return list(dict.fromkeys(marker for marker, _ in _FIELD.findall(template) if marker))


_QWEN = "«<|fim_prefix|>»{prefix}«<|fim_suffix|>»{suffix}«<|fim_middle|>»"
_STAR = "«<fim_prefix>»{prefix}«<fim_suffix>»{suffix}«<fim_middle>»"
_MELLUM = "«<fim_suffix>»{suffix}«<fim_prefix>»{prefix}«<fim_middle>»"
_GEEX = (
    "###PATH:{path}\n###LANGUAGE:{language}\n###MODE:BLOCK\n"
    "«<|code_suffix|>»{suffix}«<|code_prefix|>»{prefix}«<|code_middle|>»«<|assistant|>»\n"
)

LEFT_TO_RIGHT = Format("left to right", "{prefix}")
# A family stands before any other whose markers it includes.
FAMILIES = (
    Format(
        "Qwen2.5-Coder",
        _QWEN,
        ("<|endoftext|>", "<|file_sep|>", "<|fim_pad|>", "<|im_end|>"),
        opening="«<|repo_name|>»{repo}\n",
        snippet="«<|file_sep|>»{path}\n{text}",
        current="«<|file_sep|>»{path}\n" + _QWEN,
        names=r"qwen[\d._-]*coder",
    ),
    Format(
        "CodeGemma",
        _QWEN,
        ("<|file_separator|>", "<eos>", "<end_of_turn>"),
        snippet="{path}\n{text}«<|file_separator|>»",
        current="{path}\n" + _QWEN,
        names="codegemma",
    ),
    Format(
        "Granite 4",
        "«<|start_of_role|>»user«<|end_of_role|>»"
        + _QWEN
        + "«<|end_of_text|>»\n«<|start_of_role|>»assistant«<|end_of_role|>»",
        ("<|end_of_text|>",),
        names=r"granite-?4",
    ),
    Format("Qwen markers", _QWEN, ("<|endoftext|>", "<|im_end|>")),
    Format(
        "Mellum",
        _MELLUM,
        ("<|endoftext|>",),
        snippet="«<filename>»{path}\n{text}",
        current="«<filename>»{path}\n" + _MELLUM,
        names="mellum",
        only_by_name=True,
    ),
    Format(
        "StarCoder2",
        _STAR,
        ("<|endoftext|>",),
        opening="«<repo_name>»{repo}",
        snippet="«<file_sep>»{path}\n{text}",
        current="«<file_sep>»" + _STAR.replace("{prefix}", "{path}\n{prefix}"),
        names=r"starcoder-?2",
    ),
    Format("StarCoder", _STAR, ("<|endoftext|>",), names=r"starcoder|stable-?code|granite.*code"),
    Format("SantaCoder", _STAR.replace("_", "-"), ("<|endoftext|>",), names="santacoder"),
    Format("CodeLlama", "« <PRE>» {prefix}« <SUF>»{suffix}« <MID>»", (" <EOT>", "<EOT>"), names=r"code-?llama"),
    Format(
        "DeepSeek-Coder",
        "«<｜fim▁begin｜>»{prefix}«<｜fim▁hole｜>»{suffix}«<｜fim▁end｜>»",
        ("<｜end▁of▁sentence｜>", "<|EOT|>"),
        names=r"deepseek-?coder",
    ),
    Format("Codestral", "«[SUFFIX]»{suffix}«[PREFIX]»{prefix}", ("</s>",), names="codestral"),
    Format(
        "Seed-Coder",
        "«<[fim-suffix]>»{suffix}«<[fim-prefix]>»{prefix}«<[fim-middle]>»",
        names=r"seed-?coder",
    ),
    Format(
        "CodeGeeX4",
        "«<|user|>»\n" + _GEEX,
        ("<|endoftext|>",),
        opening="«<|user|>»\n",
        snippet="###REFERENCE:\n###PATH:{path}\n{text}\n",
        current=_GEEX,
        names="codegeex",
    ),
)
MARKERS = tuple(dict.fromkeys(marker for family in FAMILIES for marker in family.all_markers))


def by_name(model: str) -> Format | None:
    return next((family for family in FAMILIES if re.search(family.names, model, re.IGNORECASE)), None)


def by_vocabulary(vocabulary: Collection[str], model: str) -> Format | None:
    fitting = [family for family in FAMILIES if all(marker in vocabulary for marker in family.all_markers)]
    named = by_name(model)
    return named if named in fitting else next((family for family in fitting if not family.only_by_name), None)


def from_setting(fim: Fim, detected: Format | None) -> Format:
    """The user's markers win. If they are the detected family's, its multi-file layout comes with them."""
    start, middle, end = (f"«{marker}»" if marker else "" for marker in (fim.start, fim.middle, fim.end))
    template = f"{start}{{prefix}}{middle}{{suffix}}{end}"
    if detected and detected.fim == template and detected.current.endswith(template):
        return replace(detected, name=f"{detected.name}, from the settings")
    ends = next((family.ends for family in FAMILIES if family.fim == template), ())
    return Format("from the settings", template, ends)


def as_comments(snippets: Sequence[Snippet], language: str) -> str:
    comment = line_comment(language)
    return "".join(f"{comment} From {snippet.path}:\n{snippet.text}\n" for snippet in snippets)


def render(
    form: Format, prefix: str, suffix: str, snippets: Sequence[Snippet], *, path: str, repo: str, language: str
) -> RawPrompt:
    def fill(template: str, **fields: str) -> list[Part]:
        parts = []
        done = 0
        for match in _FIELD.finditer(template):
            parts.append(Part(template[done : match.start()]))
            parts.append(Part(fields[match[2]]) if match[2] else Part(match[1], marker=True))
            done = match.end()
        return [*parts, Part(template[done:])]

    parts: list[Part] = []
    template = form.fim
    if snippets and form.snippet:
        template = form.current
        parts = fill(form.opening, repo=repo)
        parts += [part for snippet in snippets for part in fill(form.snippet, path=snippet.path, text=snippet.text)]
    elif snippets:
        prefix = f"{as_comments(snippets, language)}{line_comment(language)} {path}\n{prefix}"
    parts += fill(template, prefix=prefix, suffix=suffix, path=path, language=language.capitalize())
    return followed_by(RawPrompt((), form.stops), *parts)


def followed_by(prompt: RawPrompt, *more: Part) -> RawPrompt:
    """Neighbouring text joins into one part, so that it is tokenized as it would be in a file."""
    parts = list(prompt.parts)
    for part in more:
        if parts and not part.marker and not parts[-1].marker:
            parts[-1] = Part(parts[-1].text + part.text)
        elif part.text:
            parts.append(part)
    return RawPrompt(tuple(parts), prompt.stops)
