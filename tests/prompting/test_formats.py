import pytest

from lsp_ai.base.model_io import Message, Snippet
from lsp_ai.prompting import formats, messages


def rendered(form, snippets=()):
    return formats.render(form, "P", "S", snippets, path="a.py", repo="r", language="python")


@pytest.mark.parametrize(
    ("name", "alone", "with_context"),
    [
        (
            "Qwen/Qwen2.5-Coder-7B",
            "<|fim_prefix|>P<|fim_suffix|>S<|fim_middle|>",
            "<|repo_name|>r\n<|file_sep|>b.py\nT\n<|file_sep|>a.py\n<|fim_prefix|>P<",
        ),
        (
            "starcoder2:3b",
            "<fim_prefix>P<fim_suffix>S<fim_middle>",
            "<repo_name>r<file_sep>b.py\nT\n<file_sep><fim_prefix>a.py\nP<",
        ),
        ("stable-code-3b", "<fim_prefix>P<fim_suffix>S<fim_middle>", "<fim_prefix># From b.py:\nT\n\n# a.py\nP<"),
        ("codellama:7b-code", " <PRE> P <SUF>S <MID>", " <PRE> # From b.py:"),
        ("deepseek-coder-v2", "<｜fim▁begin｜>P<｜fim▁hole｜>S<｜fim▁end｜>", "<｜fim▁begin｜># From b.py:"),
        ("codestral-22b", "[SUFFIX]S[PREFIX]P", "[SUFFIX]S[PREFIX]# From b.py:"),
        (
            "codegemma-2b",
            "<|fim_prefix|>P<|fim_suffix|>S<|fim_middle|>",
            "b.py\nT\n<|file_separator|>a.py\n<|fim_prefix|>",
        ),
        ("Mellum-4b", "<fim_suffix>S<fim_prefix>P<fim_middle>", "<filename>b.py\nT\n<filename>a.py\n<fim_suffix>"),
        ("Seed-Coder-8B", "<[fim-suffix]>S<[fim-prefix]>P<[fim-middle]>", "<[fim-suffix]>S<[fim-prefix]># From"),
    ],
)
def test_families(name, alone, with_context):
    form = formats.by_name(name)
    assert rendered(form).text == alone
    assert rendered(form, [Snippet("b.py", "T\n")]).text.startswith(with_context)
    assert formats.by_vocabulary(form.all_markers, name) is form


def test_shared_markers_are_told_apart_by_name():
    vocabulary = {"<fim_prefix>", "<fim_suffix>", "<fim_middle>", "<filename>"}
    assert formats.by_vocabulary(vocabulary, "renamed").name == "StarCoder"
    assert formats.by_vocabulary({"<file_sep>", "<filename>"}, "starcoder2") is None


def test_without_markers_the_suffix_is_left_out():
    assert rendered(formats.LEFT_TO_RIGHT).text == "P"


def test_substitution_is_one_pass():
    prompt = messages.substituted([Message("user", "{CODE} {FILE} {x} {OTHER}")], {"CODE": "f'{FILE}'", "FILE": "a.py"})
    assert prompt.messages[0].content == "f'{FILE}' a.py {x} {OTHER}"
