"""Next edits with no model."""

import re

import pytest

from tests.support.editing import NEXT_EDIT, Editing
from tests.support.workspace import PREDICTOR

# «old|new» is a change. The user makes the first, and the others must follow.
CASES = {
    "a parameter's name.py": (
        "def f(«total|amount»):\n    print(«total|amount»)\n"
        "    return «total|amount» + 1\n\n\ndef g(total):\n    return total\n"
    ),
    "a function's name.js": (
        "function «load|fetchAll»(a) {\n  return a;\n}\n\n"
        "const x = «load|fetchAll»(1);\nshow(«load|fetchAll»(2), loader);\n"
    ),
    "an added parameter.py": (
        "def area(width«|, unit»):\n    return 1\n\n\na = area(3«|, unit»)\nb = area(f(1, 2)«|, unit»)\n"
    ),
    "a removed parameter.py": (
        "def area(width, «debug, |»height):\n    return 1\n\n\n"
        "a = area(3, «True, |»4)\nb = area(1, height=2«, debug=x|»)\n"
    ),
    "a moved parameter.py": (
        "def move(«x, y|y, x»):\n    return 1\n\n\nmove(«1, g(2, 3)|g(2, 3), 1»)\nmove(«'a,b', c|c, 'a,b'»)\n"
    ),
    "a method's parameter.ts": (
        "class A {\n  transmit(text: string«|, urgent: boolean»): void {\n  }\n}\na.transmit('hi'«|, urgent»);\n"
    ),
    "a shape.py": (
        "if «d.has_key(k)|k in d»:\n    pass\nwhile «self.seen.has_key(name[0])|name[0] in self.seen»:\n    pass\n"
    ),
    "parallel lines.py": (
        "self.width = «width|int(width)»\nself.height = «height|int(height)»\nself.depth = «depth|int(depth)»\n"
    ),
    "two names at once.ts": (
        "function f(«opt: Options|init: Init») {\n  const root = «opt|init».root;\n  return «opt|init»;\n}\n"
    ),
    "lines with nothing but their signs in common.py": (
        'd = {\n    "username": username«| or ""»,\n    "port": port«| or ""»,\n    "key": key«| or ""»,\n}\n'
    ),
    "other words.py": "«größe|maß» = '😀'\r\nprint('😀', «größe|maß»)\r\n",
}


def side(marked, number):
    return re.sub(r"«(.*?)\|(.*?)»", lambda change: change[number], marked)


@pytest.mark.parametrize("name", CASES)
def test_one_change_by_hand_brings_the_others(editing, name):
    marked = CASES[name]
    first = re.search(r"«(.*?)\|(.*?)»", marked)
    editing.open(side(marked, 1), name)
    editing.retype(*(marked[: first.start()] + first[number] for number in (1, 2)))
    assert editing.take_all() == side(marked, 2)


def test_an_argument_that_was_added_twice_is_offered_at_the_next_call(editing):
    editing.open("get(url)\nx = 1\nget(home)\ny = 2\nget(other, verify=False)\n")
    for call in ("get(url", "get(home"):
        editing.retype(call, f"{call}, timeout=5")
    editing.cursor = editing.text.index("get(other")
    assert editing.take_all().endswith("get(other, verify=False, timeout=5)\n")


INIT = "class A:\n    def __init__(self, width{}):\n        self.width = width\n{}        self.draw()\n"


def test_a_new_parameter_is_stored_as_its_neighbour_is(editing):
    editing.open(INIT.format("", ""))
    editing.retype("width", "width, depth=1")
    assert editing.take_all() == INIT.format(", depth=1", "        self.depth = depth\n")


def test_a_removed_parameter_is_no_longer_stored(editing):
    editing.open(INIT.format(", depth=1", "        self.depth = depth\n"))
    editing.retype("width, depth=1", "width")
    assert editing.take_all() == INIT.format("", "")


def test_an_older_change_is_offered_where_the_cursor_goes_and_only_there(editing):
    editing.open(
        "assert.equal(one, 1)\n" + "".join(f"x{n} = 0\n" for n in range(30)) + "assert.equal(two, 1)\n", "a.js"
    )
    editing.retype("equal(one", "strictEqual(one")
    for n in range(25):
        editing.retype(f"x{n} = 0", f"y{n}({n})")
    editing.retype("x29 = 0", "break")
    assert editing.ask() == []
    editing.cursor = editing.text.index("assert.equal")
    assert [edit["text"] for edit in editing.ask()] == ["strictEqual"]


def test_the_cursor_s_line_comes_before_a_likelier_edit_elsewhere(editing):
    editing.open("log.warn(a)\n\ndef f(total):\n    return total\n\nreturn hook(logger.warn, level=2)\n")
    editing.retype("warn(a", "warning(a")
    editing.retype("(total", "(amount")
    editing.cursor = editing.text.index("return hook")
    assert [edit["text"] for edit in editing.ask()] == ["warning"]


RENAMED = "def f(total):\n    a = total\n    b = 1\n    c = total\n    return total\n"


@pytest.mark.parametrize(
    ("text", "old", "new"),
    [
        ("a = 1\nb = compute(x)\nprint(b, 1)\n", "1", "2"),
        ("# Add the rows.\nrows = 1\nprint('the end')\n", "the", "all"),
        ("def area(width):\n    pass\n\n\narea(3)\n", "(width", "(width, unit='m'"),
        ("import os\nx = 1\n", "import os", "import os\nimport sys"),
    ],
    ids=["a number", "prose", "an optional parameter", "a new line"],
)
def test_thin_evidence_gives_no_offer(editing, text, old, new):
    editing.open(text)
    editing.retype(old, new)
    assert editing.ask() == []


def lines(edits):
    return [edit["range"]["start"]["line"] for edit in edits]


def test_the_nearest_comes_first_and_then_other_files_but_never_private_ones(editing):
    others = [editing.open("from a import compute\n", name) for name in ("b.py", "x.key", "c.md")]
    editing.open("compute(0)\n" + "\n" * 9 + "def compute(n):\n    return compute(n - 1)\n")
    editing.retype("def compute", "def measure")
    assert lines(editing.ask()) == [11]
    editing.take_all()
    assert ["measure" in editing.client.texts[uri] for uri in others] == [True, False, False]


def test_what_the_user_has_just_done_is_not_undone(editing):
    editing.open("first = 1\nsecond = 2\nprint(first, second)\n")
    editing.retype("second = ", "third = ")
    editing.retype("first = ", "second = ")
    assert editing.take_all().startswith("second = 1\nthird = 2\n")


@pytest.mark.parametrize("how", ["dismissed", "undone"])
def test_a_refused_edit_does_not_come_back(editing, how):
    editing.open(RENAMED + "x = 1\n")
    editing.retype("total", "amount")
    (edit,) = edits = editing.ask()
    assert editing.ask() == edits
    if how == "dismissed":
        editing.client.call("workspace/executeCommand", edit["command"] | {"command": "lsp-ai.dismissNextEdit"})
    else:
        editing.take(edits)
        editing.ask()
        editing.retype("a = amount", "a = total")
    editing.retype("x = 1", "y()")
    editing.client.edit(editing.uri, 0, "# top\n")
    editing.cursor = editing.text.index("a = total")
    assert "    a = total\n" in editing.take_all()


def test_a_stale_edit_is_neither_offered_nor_applied(editing):
    client, uri = editing.client, editing.open(RENAMED)
    editing.retype("total", "amount")
    (edit,) = editing.ask()
    assert client.call(NEXT_EDIT, client.at(uri, 0) | {"textDocument": {"uri": uri, "version": 1}}) == {"edits": []}
    client.edit(uri, 0, "\n")
    text = editing.text
    client.call("workspace/executeCommand", edit["command"] | {"command": "lsp-ai.applyNextEdit"})
    assert editing.text == text


def test_all_edits_of_a_kind_come_in_one_step(editing):
    editing.open("def f(total):\n" + "".join(f"    step{n}(total, {'x' * n})\n" for n in range(30)))
    editing.retype("total", "amount")
    editing.client.call(
        "workspace/executeCommand", editing.ask()[0]["command"] | {"command": "lsp-ai.applyAllNextEdits"}
    )
    (request,) = (each for each in editing.client.received if each["method"] == "workspace/applyEdit")
    assert len(request["params"]["edit"]["documentChanges"][0]["edits"]) == 30


@pytest.mark.parametrize(
    "off", [{"next_edit": {"enabled": False}}, {"completion": {"predictor": "only", "disabled_languages": ["python"]}}]
)
def test_settings_turn_it_off(simulate, off):
    editing = Editing(simulate(PREDICTOR | off))
    editing.open(RENAMED)
    editing.retype("total", "amount")
    assert editing.ask() == []


def test_with_automatic_suggestions_off_an_edit_comes_only_on_request(simulate):
    editing = Editing(simulate({"completion": PREDICTOR["completion"] | {"automatic": False}}))
    editing.open("def f(total):\n    return total + 1\n")
    editing.retype("total", "amount")
    assert editing.ask() == []
    invoked = editing.client.at(editing.uri, editing.cursor, explicit=True)
    assert [edit["text"] for edit in editing.client.call(NEXT_EDIT, invoked)["edits"]] == ["amount"]


def test_each_rejection_makes_its_rule_quieter(editing):
    editing.open("def f(total):\n" + "".join(f"    step{n}(total, {'x' * n})\n" for n in range(30)))
    editing.retype("total", "amount")
    dismissed = 0
    while edits := editing.ask():
        editing.client.call("workspace/executeCommand", edits[0]["command"] | {"command": "lsp-ai.dismissNextEdit"})
        dismissed += 1
    assert 1 <= dismissed < 4
