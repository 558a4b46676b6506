"""A suggestion that breaks the parse is dropped, and none that could be right."""

from pathlib import Path

import pytest

import lsp_ai
from lsp_ai.postprocess import CursorContext
from lsp_ai.postprocess.syntax import breaks_parse


def breaks(language, marked, finishes_line=True):
    before, text, after = marked.replace("»", "«").split("«")
    return breaks_parse(text, CursorContext("\n" + before, after, language), finishes_line)


@pytest.mark.parametrize(
    ("language", "marked"),
    [
        ("python", "def f():\n    total = «measure(a b)»\n"),
        ("python", "total = «size size»\n"),
        ("python", "total = measure(«a,, b»)\n"),
        ("javascript", "function f() {\n  const «= 3;»\n}"),
        ("typescript", "class A {\n  f() {\n    let «x: = 3;»\n  }\n}"),
        ("rust", "fn f() {\n    let «x = = 3;»\n}"),
        ("go", "func f() {\n\tx := «1 + / 2»\n}"),
        ("java", "class A {\n  void f() {\n    int «= = 3;»\n  }\n}"),
    ],
)
def test_a_line_that_is_no_statement_breaks_it_once_it_is_finished(language, marked):
    assert (breaks(language, marked), breaks(language, marked, finishes_line=False)) == (True, False)


def test_a_closer_of_the_wrong_kind_breaks_it_at_once():
    assert breaks("python", "total = measure(«crates].size»", finishes_line=False)
    assert not breaks("python", "total = measure(crates] + «size»", finishes_line=False)


@pytest.mark.parametrize(
    ("language", "marked"),
    [
        ("python", "def f(:\n    total = «measure(a)»\n"),
        ("python", "if «ready:»\n"),
        ("rust", "impl A {\n    fn eq(&self) -> { s«elf.a == other.a »};\n}"),
        ("rust", "fn f() {\n    size -= o«ffset;» as u8;\n}"),
        ("python", "total = «measure(»\n"),
        ("python", "# in «the range (0, 1]»\n"),
        ("python", 'def f():\n    """Words.\n\n    More «words and so on»\n    """'),
        ("python", "call(\n    first,\n    key«=value»\n)"),
        ("python", "table = {\n    key«: value»\n}"),
        ("python", "total = [\n    x\n    for «x in xs»\n]"),
        ("typescript", "function f() {\n  return «<b>bold</b>;»\n}"),
        ("javascript", "function f(a«: number) {}»"),
        ("rust", "fn f() {\n    let «x = items»\n}"),
        ("rust", "fn f() {\n    match x {\n        Some«(y) => y»\n    }\n}"),
        ("python", "call(\n    first,\n    *«rest, **more»\n)"),
        ("python", "call(\n    first,\n    key «async for key in keys»\n)"),
        ("javascript", "class A {\n  f(\n    a,\n  ) {\n    const «b = 1;»\n  }\n}"),
        ("javascript", "class A {\n  f() {\n  } g() {\n    let «b = a ? 1 : 2;»\n  }\n}"),
        ("c", "void f() {\n    SWAP«(int, a, b) now;»\n}"),
    ],
)
def test_what_may_be_right_is_let_through(language, marked):
    assert not breaks(language, marked)


def test_no_line_of_our_own_source_breaks_it():
    broken = []
    for path in sorted(Path(lsp_ai.__file__).parent.glob("[cp]*/*.py")):
        text = path.read_text(encoding="utf-8")
        start = 0
        for line in text.split("\n"):
            cursor = start + len(line) - len(line.lstrip())
            if breaks_parse(line.lstrip(), CursorContext(text[max(0, cursor - 2000) : cursor], "\n", "python"), True):
                broken.append(line)
            start += len(line) + 1
    assert broken == []
