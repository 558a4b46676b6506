import json
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lsp_ai.postprocess import CursorContext, trim, unwrap
from tests.support.scripted import says

CASES = [
    json.loads(line)
    for line in (Path(__file__).parent.parent / "data" / "cleanup.jsonl").read_text().split("\n")
    if line
]


@pytest.mark.parametrize("mode", ["fim", "chat"])
@pytest.mark.parametrize("piece", [3, 10_000], ids=["streamed", "whole"])
def test_labelled_cases_through_the_server(start, scripted, mode, piece):
    client = start(scripted.settings(chat=mode == "chat", predictor=True))
    for case in (case for case in CASES if case["mode"] == mode):
        output = case["model_output"]
        scripted.reply = says(*(output[n : n + piece] for n in range(0, len(output), piece)), chat=mode == "chat")
        texts = client.complete(f"{case['before']}‸{case['after']}", case["id"], language=case["language"])
        assert case["before"] + "".join(texts[:1]) + case["after"] in case["accept"], case["id"]


def cleaned(marked, reply, language, chat=False, **more):
    """Fed a character at a time, and stopped when the rules say so."""
    site = CursorContext(*marked.split("‸"), language, chat=chat, **more)
    for size in range(0 if chat else len(reply)):
        partial = replace(site, finish=None)
        text, stopped = trim(unwrap(reply[:size], partial), partial)
        if stopped:
            return text
    return trim(unwrap(reply, site), site)[0]


KEEP = object()


@pytest.mark.parametrize(
    ("language", "marked", "reply", "text"),
    [
        ("python", "f(g(‸)\n", "x), y)", "x), y"),
        ("python", "f(g(‸))\n", "x))", "x"),
        ("python", "f(‸)\n", "x], y", "x], y"),
        ("javascript", "f(‸)\n", "/a)/, b)", "/a)/, b"),
        ("python", "    100‸\n", "100", "100"),
        ("javascript", "‸\n}\n", "if (a) {\n  b()\n}\n", "if (a) {\n  b()\n}"),
        ("markdown", "- one\n  two\n  ‸\n", "  three", "  three"),
        ("python", 'x = """\n  one\n  ‸\n"""', "  two", "  two"),
        ("markdown", "  - one‸\n", " more\n\nNext", " more\n\nNext"),
        ("python", "round(‸, 2)\n", "price, 2)", "price"),
        ("python", "f(‸, x)\n", "a, max)", "a, max"),
        ("javascript", "at[‸ + 1];\n", "row + 1];", "row"),
        ("html", "{% if ‸ %}\n", "user %}", "user"),
        ("html", "{{ ‸ }}\n", "user.name }}", "user.name"),
        ("javascript", "throw new Error(`bad ${‸}`)\n", "username}`)", "username"),
        ("python", 'print(f"Hello {‸}")\n', 'name}!")', "name"),
        ("python", "# read it (‸)\n", "once) only", "once"),
        ("c", "// see a[‸]\n", "f(i)] above", "f(i)"),
        ("python", "f(\n    a=g(‸\n)\n", "1),", KEEP),
        ("python", "d['‸']\n", "key']", "key"),
        ("python", 'print(f"‸")\n', '{a["b"]} and \\" too', '{a["b"]} and \\" too'),
        ("python", 'x = "‸"\n', "it's (fine", KEEP),
        ("python", "f(‸)  # note\n", "a)  # note", "a"),
        ("python", "def f(‸):\n    pass\n", "a, b):\n    return a", "a, b"),
        ("python", "if ‸:\n    pass\n", "x[1:]:", "x[1:]"),
        ("python", "x = ‸ + 1\n", "y + 1", "y"),
        ("python", "n = 1‸0\n", "00", KEEP),
        ("python", "f(‸)\n", "f(x)", KEEP),
        ("python", "x = max(a, ‸)\n", "a, b", KEEP),
        ("python", "eos = ‸\n", '"<|endoftext|>"', KEEP),
        ("python", "class A:\n    ‸\n    @property\n    def b(self): ...\n", "@property\n    def a(self): ...", KEEP),
        (
            "python",
            "def f(xs):\n    for x in xs:\n        ‸\n",
            "n += x\n    return n\n\ndef g():\n    pass",
            "n += x\n    return n",
        ),
        ("python", "def f(x):\n    if x:\n        ‸\n    return 2\n", "a()\n    else:\n        b()", KEEP),
        ("python", "def f():\n    ‸\n", 'return """\nflush left\n"""', KEEP),
        ("python", "def f():\n    ‸\n", "a = 1\n\n    return a", KEEP),
        ("python", "‸\n", "def a():\n    pass\n\ndef b():\n    pass", "def a():\n    pass"),
        ("python", "m = [\n    ‸\n]\n", "[0, 0],\n    [0, 0],\n    [0, 0],\n    [0, 0],", KEEP),
        ("python", "def f():\n    ‸\n", "if a:\n\t\tb()", "if a:\n        b()"),
        ("python", "‸x = 1\n", "import os\n", KEEP),
        ("python", "x = ‸load()\n", "await ", KEEP),
        ("javascript", "function f() {‸}\n", "\n  return 1;\n}", "\n  return 1;\n"),
        ("javascript", "function f() {\n  ‸\n", "return 1;\n}\n\nfunction g() {", "return 1;\n}"),
        ("javascript", "if (a) {‸\n}\n", "\n  b();\n} else {\n  c();\n}", "\n  b();\n} else {\n  c();"),
        ("javascript", "xs.map((x) => {\n  ‸\n});\n", "return x;\n});", "return x;"),
        ("javascript", "function f() {\n  ‸\n}\n", "if (a) {\n    b();\n  }\n}", "if (a) {\n    b();\n  }"),
        ("javascript", "f(‸);\n", "() => {\n  g();\n}", KEEP),
        ("javascript", "f(‸);\n", "() => {\n  g();\n});", "() => {\n  g();\n}"),
        ("javascript", "let n = ‸;\n", "5;\nlet m = 6;", "5"),
        ("c", "for (‸) {\n}\n", "i = 0; i < n; i++", KEEP),
        ("rust", "fn f<'a>(x: &'a ‸) {}\n", "str) {}", "str"),
        ("rust", "let v: Vec<‸> = g();\n", "Option<u8>", KEEP),
        ("lua", "function f()\n  ‸\nend\n", "if a then\n    b()\n  end\nend", "if a then\n    b()\n  end"),
        ("html", "<p>‸</p>\n", "Hello</p>", "Hello"),
        ("html", "<div>‸</div>\n", "<div>a</div>", KEEP),
        ("html", "<ul>\n  ‸\n</ul>\n", "<li>a</li>\n</ul>\n<p>", "<li>a</li>"),
        ("javascript", "s.replace(/'/g, ‸)\n", "escape(x)", KEEP),
        ("javascript", "s.replace(/'/g, ‸)\n", "escape(x))", "escape(x)"),
        ("javascript", "f(‸)\n", '/[)"]\\//.test(s))', '/[)"]\\//.test(s)'),
        ("javascript", "f(‸)\n", "g(a / b) / c)", "g(a / b) / c"),
        ("clojure", "(map inc ‸)\n", "'(1 2 3))", "'(1 2 3)"),
        ("clojure", "(str ‸)\n", "\\) `(a ~b))", "\\) `(a ~b)"),
        ("haskell", "f (‸)\n", "g x' (y'))", "g x' (y')"),
        ("ocaml", "let f (x : ‸) = x\n", "'a list)", "'a list"),
        ("cpp", "f(‸);\n", "1'000, ')', g(2))", "1'000, ')', g(2)"),
        ("shell", "n=$((‸))\n", "${#names} + 1))", "${#names} + 1"),
        ("shell", "echo $(‸)\n", "tr '\\' x)", "tr '\\' x"),
        ("css", "a { b: url(‸) }\n", "//c.d/e)", "//c.d/e"),
        ("elm", "f (‸)\n", "a // 2)", "a // 2"),
        ("go", "f(‸)\n", "`C:\\`)", "`C:\\`"),
        ("rust", "f(‸)\n", 'r#"")"#)', 'r#"")"#'),
        ("text", "config['‸']\n", "key']", "key"),
        ("python", "class A:\n    ‸\n", "    @property", "@property"),
        ("python", "if a:  # why\n    ‸\n", "    [x] = b", "[x] = b"),
        ("python", "def f():\n    x = (a\n    ‸\n", "    + b)", KEEP),
        ("python", "def f():\n    x = a + \\\n    ‸\n", "    b", KEEP),
        ("c", "void f() {\n    if (a)\n    ‸\n}\n", "    b();", KEEP),
        ("lua", "do\n  if a then\n  ‸\nend\n", "  b()", KEEP),
        ("python", "a = ‸\n", "\x1b[4mname\x07", "name"),
        ("python", "a = ‸\n", "\x1b]0;title\x07'é\u200b'\t# \x9b1m合", "'é\u200b'\t# 合"),
        ("python", "a = ‸\n", "'<\u200b|fim_prefix|>'", "'<|fim_prefix|>'"),
        ("markdown", "Title\n\n‸\n", "=" * 80, KEEP),
    ],
)
def test_continuations(language, marked, reply, text):
    assert cleaned(marked, reply, language) == (reply if text is KEEP else text)


@pytest.mark.parametrize(
    ("marked", "reply", "text"),
    [
        (
            "def f(xs):\n    ‸\n",
            "```python\nfor x in xs:\n    g(x)\nreturn 1\n```",
            "for x in xs:\n        g(x)\n    return 1",
        ),
        ("def f(xs):\n    ‸\n", "```python\n    for x in xs:\n        g(x)\n```", "for x in xs:\n        g(x)"),
        ("x = ‸\n", "Here is the code:\nf(1)", "f(1)"),
        ("x = ‸\n", "`f(1)`", "f(1)"),
        ("x = ‸\n", '```python title="a.py" {1}\nf(1)\n```', "f(1)"),
        ("x = ‸\n", "```f(1)```", "f(1)"),
        ("x = ‸\n", "```python f(1)```", "f(1)"),
        ("x = ‸\n", "~~~py\nf(1)\n~~~", "f(1)"),
        ("x = ‸\n", "```py\nf(1)```", "f(1)"),
        ("x = ‸\n", "[THINK]Call it.[/THINK]f(1)", "f(1)"),
        ("x = ‸\n", "Let's call it.\n</think>\n\nf(1)", "f(1)"),
        ("x = ‸\n", "'</think>'", "'</think>'"),
        ("x = self.‸\n", "self.y", "y"),
        ("x = ‸\n", "<think>\n```py\nwrong\n```\n</think>\n```py\nx = right\n```", "right"),
    ],
)
def test_chat_replies(marked, reply, text):
    assert cleaned(marked, reply, "python", chat=True) == text


@pytest.mark.parametrize(
    ("marked", "reply", "text"),
    [
        ("class A:\n    ‸", "    @property", "@property"),
        ("total = ‸", " sum(prices)", "sum(prices)"),
        ("total = 1 ‸", " # in cents", " # in cents"),
        ("name = 'a ‸'", " b", " b"),
    ],
)
def test_an_apis_own_infilling_repeats_no_space(start, scripted, marked, reply, text):
    scripted.reply = says(reply, chat=True)
    model = {"type": "mistral_fim", "fim_endpoint": f"{scripted.url}/v1/fim/completions"}
    assert start({"models": {"m": model}, "completion": {"predictor": False}}).complete(marked) == [text]


def test_the_rust_servers_switches():
    assert cleaned("f(‸)\n", "a)", "python", remove_duplicate_end=False) == "a)"
    assert cleaned("x = ‸\n", "x = 1", "python", chat=True, remove_duplicate_start=False) == "x = 1"


def test_half_a_line_is_dropped_after_whole_ones():
    assert cleaned("‸\n", "a = 1\nb = f(", "python", finish="length") == "a = 1"


PIECES = [
    "a",
    "if x",
    ":",
    " ",
    "    ",
    "\t",
    "\n",
    "(",
    ")",
    "{",
    "}",
    '"',
    "'",
    '"""',
    "```",
    "#",
    "<think>",
    "<|endoftext|>",
    "😀",
    "end",
    "\\",
]
CODE = st.lists(st.sampled_from(PIECES), max_size=14).map("".join)


@given(
    CODE,
    CODE,
    CODE,
    st.sampled_from(["python", "rust", "markdown"]),
    st.booleans(),
    st.sampled_from(["stop", "length", None]),
)
def test_trimming_only_ever_shortens(before, after, reply, language, chat, finish):
    site = CursorContext(before, after, language, chat=chat, finish=finish)
    text = unwrap(reply, site)
    assert text.startswith(trim(text, site)[0])


def test_accepting_never_removes_or_reorders_what_the_user_wrote(start, scripted):
    client = start(scripted.settings(predictor=True))

    @given(CODE, CODE, CODE, st.booleans())
    def check(before, after, reply, crlf):
        before, after = (text.replace("\n", "\r\n" if crlf else "\n") for text in (before, after))
        scripted.reply = says(reply)
        uri = client.open("main.py", before + after)
        inline = [
            {"range": client.span(uri, len(before), len(before)), "newText": text}
            for text in client.suggest(uri, len(before))
        ]
        menu = [
            item["textEdit"] for item in client.call("textDocument/completion", client.at(uri, len(before)))["items"]
        ]
        for edit in inline + menu:
            client.open("main.py", before + after)
            client.apply({"changes": {uri: [edit]}})
            result = client.texts[uri]
            assert result.startswith(before) and result[len(before) :].endswith(after) and result != before + after

    check()
