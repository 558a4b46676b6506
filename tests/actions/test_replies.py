"""A reply is not code until it is checked. `«»` marks the selection."""

import re

import pytest

from lsp_ai.actions.replies import check
from lsp_ai.actions.replies.place import Place
from lsp_ai.actions.target import Refused
from lsp_ai.text.documents import Document

FUNCTION = "def total(rows):\n    result = 0\n    for row in rows:\n        result += row.price\n    return result"
HALF = "def f(x):\n«    y = half(x)»\n    return y\n"


def outcome(name, marked, reply, task):
    head, selected, tail = re.split("[«»]", marked)
    document = Document.of(f"file:///{name}", head + selected + tail)
    start = document.point_at(0, 0, "utf-32").after(head)
    return head + check.replacement(reply, Place(document, start, start.after(selected), task)) + tail


def fenced(*blocks):
    return "Here is the fix:\n\n" + "\nAnd then:\n".join(f"```{name}\n{code}\n```" for name, code in blocks)


APPLIED = {
    "an import block first": (
        "a.py",
        "«def f():\n    return os.sep»\n",
        fenced(("python", "import os"), ("python", "def f():\n    return os.path.sep")),
        "def f():\n    return os.path.sep\n",
    ),
    "a command first": (
        "a.py",
        "«r = get(u)»\n",
        fenced(("bash", "pip install httpx"), ("python", "r = httpx.get(u)")),
        "r = httpx.get(u)\n",
    ),
    "the old code first": (
        "a.js",
        "«if (a = 1) go();»",
        fenced(("js", "if (a = 1) go();"), ("js", "if (a === 1) go();")),
        "if (a === 1) go();",
    ),
    "the whole function": (
        "a.py",
        "def f(b):\n    c = «bb» * 2\n    return c\n",
        "def f(b):\n    c = b * 2\n    return c",
        "def f(b):\n    c = b * 2\n    return c\n",
    ),
    "the whole line": ("a.js", "send(«usr», now);\n", "send(user, now);", "send(user, now);\n"),
    "the block around it, at the margin": (
        "a.rs",
        "impl A {\n    fn f(&self) -> u8 {\n«        self.siez»\n    }\n}\n",
        "fn f(&self) -> u8 {\n    self.size\n}",
        "impl A {\n    fn f(&self) -> u8 {\n        self.size\n    }\n}\n",
    ),
    "only the closer below": ("a.c", "void f() {\n«  go(1)»\n}\n", "  go(1);\n}", "void f() {\n  go(1);\n}\n"),
    "a closer of its own": (
        "a.c",
        "void f() {\n«  go(p);»\n}\n",
        "if (p) {\n  go(p);\n}",
        "void f() {\n  if (p) {\n    go(p);\n  }\n}\n",
    ),
    "an end of its own": (
        "a.lua",
        "function f()\n«  go(p)»\nend\n",
        "if p then\n  go(p)\nend",
        "function f()\n  if p then\n    go(p)\n  end\nend\n",
    ),
    "a bracket of its own": ("a.py", "print(«size»)\n", "int(size)", "print(int(size))\n"),
    "a selection with its line break": ("a.py", "«a=1\n»b = 2\n", "a = 1", "a = 1\nb = 2\n"),
    "a line break too many": ("a.py", "«a=1»\nb = 2\n", "a = 1\n", "a = 1\nb = 2\n"),
    "spaces among tabs": (
        "a.go",
        "func f() {\n«\tif a {\n\t\tb()\n\t}»\n}\n",
        "if a {\n    b(1)\n}",
        "func f() {\n\tif a {\n\t\tb(1)\n\t}\n}\n",
    ),
    "tabs among spaces": (
        "a.js",
        "function f() {\n«  if (a) {\n    b();\n  }»\n}\n",
        "\tif (a) {\n\t\tb(1);\n\t}",
        "function f() {\n  if (a) {\n    b(1);\n  }\n}\n",
    ),
    "a wider step": (
        "a.py",
        "def f():\n«  if a:\n    b()»\n",
        "if a:\n    b(1)",
        "def f():\n  if a:\n    b(1)\n",
    ),
    "only the first line lost its depth": (
        "a.py",
        "class A:\n«    def f(self):\n        return 1»\n",
        "def f(self) -> int:\n        return 1",
        "class A:\n    def f(self) -> int:\n        return 1\n",
    ),
    "the same, without a block": (
        "a.py",
        "def f():\n«    a = one\n    b = 2»\n",
        "a = one()\n    b = 2",
        "def f():\n    a = one()\n    b = 2\n",
    ),
    "a string keeps its value": (
        "a.py",
        'class A:\n«    def f(self):\n        return """a\nb"""»\n',
        'def f(self) -> str:\n    return """a\nb"""',
        'class A:\n    def f(self) -> str:\n        return """a\nb"""\n',
    ),
    "a string that was moved with the code": (
        "a.js",
        "function f() {\n«  const q = `a\n    b`»\n}\n",
        "const q = `a\n  b`;",
        "function f() {\n  const q = `a\n    b`;\n}\n",
    ),
    "wrong indentation is mended": ("a.py", "a = 1\n«    b = 2»\n", "b = 2", "a = 1\nb = 2\n"),
    "a placeholder that was there": (
        "a.py",
        "«f(1)  # ... rest of the code»\n",
        "f(2)  # ... rest of the code",
        "f(2)  # ... rest of the code\n",
    ),
    "prose takes sentences": ("a.md", "«This are a test.»\n", "This is a test.", "This is a test.\n"),
    "a sentence in a string": (
        "a.py",
        'print("«It are all done now.»")\n',
        "It is all done now.",
        'print("It is all done now.")\n',
    ),
    "SQL is no sentence": (
        "a.sql",
        "«SELECT a FORM b WHERE c»\n",
        "SELECT a FROM b WHERE c",
        "SELECT a FROM b WHERE c\n",
    ),
    "a file that was broken elsewhere": ("a.js", "«go(a b);»\nlet = ;\n", "go(a, b);", "go(a, b);\nlet = ;\n"),
}


@pytest.mark.parametrize("task", ["fix", "rewrite", "own"])
@pytest.mark.parametrize("case", APPLIED)
def test_what_is_applied(case, task):
    name, marked, reply, result = APPLIED[case]
    assert outcome(name, marked, reply, task) == result


REFUSED = {
    "an apology": ("a.py", "«total = a + b»\n", "I'm sorry, but I need more context to fix this.", "says: I'm sorry"),
    "an apology in prose": ("a.md", "«Teh end.»\n", "I'm sorry, I cannot help with that.", "says: I'm sorry"),
    "no change needed": ("a.py", HALF, "The code is already correct. No changes are needed.", "says: The code"),
    "talk with no parser": (
        "a.hs",
        "«y = half x»\n",
        "This line doesn't need `half` to be changed.",
        "says: This line",
    ),
    "talk in a broken file": ("a.py", "«y = half(x»\n", "No changes needed.", "says: No changes"),
    "talk in German": ("a.rb", "«y = half x»\n", "Der Code ist bereits korrekt", "says: Der Code"),
    "talk that parses": ("a.py", HALF, "LGTM", "says: LGTM"),
    "talk in Chinese": ("a.py", HALF, "代码已经正确", "says: 代码"),
    "talk in a shell script": ("a.sh", "«cp $a $b»\n", "You should quote both of the variables.", "says: You should"),
    "talk in a fence": ("a.yaml", "«port: eighty»\n", "```\nThe port must be a number.\n```", "says: The port"),
    "an introduction without a fence": ("a.kt", "«val a = 1»\n", "Here is the fixed code:\nval a = 2", "says: Here"),
    "only a command": (
        "a.py",
        "«r = get(u)»\n",
        fenced(("bash", "pip install httpx")),
        "no code in this file's language",
    ),
    "a diff": (
        "a.py",
        "«r = get(u)»\n",
        fenced(("diff", "-r = get(u)\n+r = fetch(u)")),
        "no code in this file's language",
    ),
    "a bare command": ("a.py", "«r = get(u)»\n", "pip install httpx", "nothing was changed"),
    "the rest unchanged": (
        "a.py",
        f"«{FUNCTION}»\n",
        "def total(rows):\n    # ... rest of the code unchanged ...",
        "placeholder",
    ),
    "existing code": (
        "a.js",
        "«function f() {\n  a();\n  b();\n}»",
        "function f(x) {\n  a(x);\n  // existing code here\n}",
        "placeholder",
    ),
    "a placeholder in French": (
        "a.js",
        "«function f() {\n  a();\n  b();\n}»",
        "function f(x) {\n  /* le reste ne change pas */\n}",
        "placeholder",
    ),
    "an ellipsis": (
        "a.py",
        f"«{FUNCTION}»\n",
        "def total(rows: list):\n    result = 0\n    ...\n    return result",
        "placeholder",
    ),
    "the function around it, changed": (
        "a.py",
        "def f(b):\n«    c = bb * 2»\n    return c\n",
        "def f(b: int):\n    c = b * 2\n    return c",
        "around the selection",
    ),
    "the line around it, changed": ("a.py", "c = «bb» * 2\n", "c = b * 3", "around the selection"),
    "an open bracket": ("a.ts", "«go(a, b);»\n", "go(a, b, {;", "no longer parse"),
    "a block without a body": ("a.py", "def f(x):\n«    go(x)»\n", "if go(x):", "no longer parse"),
    "broken JSON": ("a.json", '{\n«  "a": 1,»\n  "b": 2\n}\n', '"a": 2', "no longer parse"),
    "broken TOML": ("a.toml", "«a = 1»\n", "a = one", "no longer parse"),
    "JSX in TypeScript": ("a.tsx", "«const a = <b>x</b>;»\n", "const a = <b>x;", "no longer parse"),
}


@pytest.mark.parametrize("task", ["fix", "rewrite", "own"])
@pytest.mark.parametrize("case", REFUSED)
def test_what_is_refused(case, task):
    name, marked, reply, message = REFUSED[case]
    with pytest.raises(Refused, match=re.escape(message)):
        outcome(name, marked, reply, task)


@pytest.mark.parametrize("reply", ["import os", "def total(rows):\n    result = 0", "def total(rows):\n    return 0"])
def test_a_fix_may_not_drop_code_but_a_rewrite_may(reply):
    with pytest.raises(Refused, match="leaves out much"):
        outcome("a.py", f"«{FUNCTION}»\n", reply, "fix")
    assert outcome("a.py", f"«{FUNCTION}»\n", reply, "rewrite") == reply + "\n"


def test_a_rewrite_may_comment_code_out_and_change_only_spacing():
    assert outcome("a.py", "«a()\nb()»\n", "# a()\n# b()", "rewrite") == "# a()\n# b()\n"
    tabbed = "func f() {\n«\tb()»\n}\n"
    assert outcome("a.go", tabbed, "    b()", "rewrite") == "func f() {\n    b()\n}\n"


def test_a_fix_that_only_lost_its_depth_does_not_leave_its_block():
    assert outcome("a.py", "if a:\n    b()\n«    c()»\n", "c()", "fix") == "if a:\n    b()\n    c()\n"
