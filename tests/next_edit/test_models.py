"""Next edits from a model. None of the real ones is at hand, so a scripted server or a table plays it."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lsp_ai.next_edit.rewriting import rejoined, smallest_edits
from lsp_ai.text.documents import Document
from lsp_ai.text.edits import Point
from tests.models.test_redactor import BODY, FORMS, leaked
from tests.support import tables
from tests.support.editing import NEXT_EDIT, Editing
from tests.support.scripted import Reply, as_json, continues, says, sse
from tests.support.waiting import until

OLD, NOW, NEXT = "n = 1\nshow(n)\nend()\n", "n = []\nshow(n)\nend()\n", "n = []\nshow(len(n))\nend()\n"
CURSOR = "n = []{}\nshow(n)\nend()\n"
DIFF = "@@ -1,1 +1,1 @@\n-n = 1\n+n = []\n"
ZETA = f"<[fim-suffix]>\n<[fim-prefix]><filename>edit_history\n--- a/a.py\n+++ b/a.py\n{DIFF}\n<filename>a.py\n"
# The end of the prompt, and the reply.
FORMATS = {
    "sweep": (
        f"<|file_sep|>a.py.diff\noriginal:\nn = 1\nupdated:\nn = []\n<|file_sep|>original/a.py\n{OLD}"
        f"<|file_sep|>current/a.py\n{NOW}<|file_sep|>updated/a.py\n",
        f"{NEXT}<|file_sep|>more",
    ),
    "sweep_server": (f"current/a.py:1:4\n{CURSOR.format('<|cursor|>')}<|file_sep|>updated/a.py:1:4\n", NEXT),
    "zeta2": (
        f"{ZETA}<<<<<<< CURRENT\n{CURSOR.format('<|user_cursor|>')}=======\n<[fim-middle]>",
        NEXT.replace("))", "))<|user_cursor|>") + ">>>>>>> UPDATED",
    ),
    "zeta2.1": (
        f"{ZETA}<|marker_1|>{CURSOR.format('<|user_cursor|>')}<|marker_2|>\n<[fim-middle]>",
        f"<|marker_1|>{NEXT}<|marker_2|>",
    ),
    "instinct": (
        f"{DIFF}```\n\n### User Excerpt:\na.py\n\n<|editable_region_start|>\n"
        f"{CURSOR.format('<|user_cursor_is_here|>')}<|editable_region_end|>\n```\n### Response:",
        NEXT,
    ),
    "mercury": (
        f"<|code_to_edit|>\n{CURSOR.format('<|cursor|>')}<|/code_to_edit|>\n<|/current_file_content|>\n\n"
        f"<|edit_diff_history|>\n--- a.py\n+++ a.py\n{DIFF}<|/edit_diff_history|>\n",
        f"```\n{NEXT}```",
    ),
}


@pytest.fixture
def edited(start, scripted):
    def edited(name="sweep", text=OLD, models=None, model=()):
        models = models or scripted.settings(chat=name in ("instinct", "mercury"), model=model)["models"]
        settings = {"models": models, "completion": {"predictor": "only"}, "next_edit": {"model": "m", "format": name}}
        (editing := Editing(start(settings))).open(text)
        editing.retype("n = 1", "n = []")
        return editing

    return edited


@pytest.mark.parametrize("name", FORMATS)
def test_each_format(edited, scripted, name):
    (prompt, reply), editing = FORMATS[name], edited(name)
    scripted.reply = says(reply)
    (edit,) = editing.ask()
    (seen,) = scripted.seen
    assert (seen.body.get("prompt") or seen.body["messages"][-1]["content"]).endswith(prompt)
    editing.take([edit])
    assert (editing.text, "show" in edit["text"]) == (NEXT, False)


def weighed(logprob):
    pieces = [("n = []\nshow(", -3.0), ("len(n)", logprob), (")\nend()\n", -3.0)]
    frames = (
        {"choices": [{"text": text, "logprobs": {"token_logprobs": [probability]}}]} for text, probability in pieces
    )
    return Reply([*sse(*frames), *says("").pieces])


@pytest.mark.parametrize(
    ("name", "reply", "count"),
    [
        ("sweep", weighed(-0.2), 1),
        ("sweep", weighed(-2.0), 0),
        ("sweep", says(NEXT, finish="length"), 0),
        ("sweep", says(OLD), 0),
        ("sweep", says(NOW), 0),
        ("sweep", says(""), 0),
        ("zeta2", says("NO_EDITS"), 0),
        ("zeta2.1", says("<|marker_1|><|marker_1|>"), 0),
        ("zeta2.1", says(f"<|marker_1|>{NEXT}"), 0),
        ("zeta2.1", says(f"<|marker_1|>{NEXT}<|marker_9|>"), 0),
        ("zeta2.1", says(f"<|marker_2|>{NEXT}<|marker_1|>"), 0),
        ("mercury", says("None"), 0),
        ("sweep", says(NOW.replace("end()", "end()  ")), 0),
        ("zeta2", says(NEXT.replace("end()", "end(<filename>)")), 0),
    ],
)
def test_an_unsure_cut_or_undoing_reply_is_no_edit(edited, scripted, name, reply, count):
    scripted.reply = reply
    assert (len(edited(name).ask()), len(scripted.seen)) == (count, 1)


def test_a_client_that_takes_only_the_first_edit_gets_the_rest_without_another_request(edited, scripted):
    scripted.reply = says(NEXT.replace("end()", "end(n)"))
    editing = edited()
    editing.take(editing.ask()[:1])
    editing.take(editing.ask())
    assert (editing.text, len(scripted.seen)) == (NEXT.replace("end()", "end(n)"), 1)


def test_the_history_holds_nothing_private(edited, scripted):
    editing = edited(text=OLD + "\n" * 40 + FORMS["indented"], model={"model": "m:cloud"})
    editing.retype(BODY[9], BODY[9] + " ")
    own = editing.uri
    editing.open("hidden = 1\n", ".env")
    editing.retype("1", "2")
    editing.uri, editing.cursor = own, 0
    editing.ask()
    prompt = scripted.seen[-1].body["prompt"]
    assert "updated:\nn = []" in prompt and "hidden" not in prompt and not leaked(prompt)


@pytest.mark.parametrize(
    "line",
    ["password = 'Zq7mK2pX9vLr4TbN'", "tag = '<|file_sep|>'", "long = " + "x + " * 2000],
    ids=["a secret", "one of the format's tags", "too much text"],
)
def test_the_model_is_not_asked_to_rewrite_lines_with(edited, scripted, line):
    editing = edited(text=f"{OLD}{line}\n", model={"model": "m:cloud"})
    assert (editing.ask(), scripted.seen) == ([], [])


def test_the_model_is_not_asked_before_an_edit(edited, scripted):
    editing = edited()
    editing.client.notify("textDocument/didClose", {"textDocument": {"uri": editing.uri}})
    editing.open(OLD, "b.py")
    assert (editing.ask(), scripted.seen) == ([], [])


def test_a_models_edit_that_was_dismissed_stays_away(edited, scripted):
    scripted.reply = says(NEXT)
    editing = edited()
    assert editing.ask()
    editing.client.call("workspace/executeCommand", {"command": "lsp-ai.dismissNextEdit"})
    assert editing.ask() == []


def test_a_failure_is_the_reason_for_no_edit(edited, scripted):
    scripted.reply = as_json({"error": "out of memory"}, 400)
    editing = edited()
    assert editing.ask() == []
    status = editing.client.call("lspAi/status", {"textDocument": {"uri": editing.uri}})
    assert status["nextEditSilence"]["reason"] == "model_failed"


def test_a_model_that_cannot_take_the_format_is_named(edited, scripted):
    editing = edited("sweep", models=scripted.settings(chat=True)["models"])
    assert editing.ask() == []
    assert ["give it a `completions_endpoint`" in message for message in editing.client.messages()] == [True]


@pytest.mark.library
def test_a_model_in_process(edited, tmp_path):
    """It looks one token back, so it writes the one line that it knows."""
    path = tables.write("qwen2", {"n = []": 1}, tmp_path / "table.gguf", after_a_line="n")
    editing = edited(text="n = 1", models={"m": {"type": "llama_cpp", "file_path": str(path)}})
    editing.retype("n = []", "n")
    editing.take(editing.ask())
    assert (editing.text, editing.client.messages()) == ("n = []", [])


@pytest.mark.parametrize(
    ("start", "whole"),
    [
        ("a\nB\nc\nd\n", "a\nB\nc\nd\ne\n"),
        ("a\nx\nb\nc\n", "a\nx\nb\nc\nd\ne\n"),
        ("a\nB\nc\nd", None),
        ("a\nb\nc\n", None),
        ("a\nB\n", None),
    ],
)
def test_a_reply_is_whole_once_it_has_rejoined_the_region(start, whole):
    assert rejoined(start, "a\nb\nc\nd\ne\n") == whole


TEXTS = st.lists(st.sampled_from(["a", "bc", " ", "(", ")", "\n", "\n", "é"]), max_size=12).map("".join)


@given(TEXTS, TEXTS)
def test_the_smallest_edits_give_the_new_text(old, new):
    document = Document.of("file:///a.py", "top\n" + old)
    for each in reversed(list(smallest_edits(Point(1, 0), old, new))):
        assert document.between(each.start, each.old_end) == each.removed
        document = document.edited(each.start, each.old_end, each.inserted)[0]
    assert document.text == "top\n" + new


def test_closers_alone_do_not_show_that_a_reply_has_rejoined():
    assert rejoined("a\nB\n)\n}\n", "a\nb\n)\n}\ne\n") is None


def test_a_model_that_has_just_failed_is_left_alone(edited, scripted):
    scripted.reply = as_json({"error": "slow down"}, 429, **{"Retry-After": "60"})
    editing = edited()
    editing.ask()
    asked = len(scripted.seen)
    editing.retype("end()", "end(1)")
    assert (editing.ask(), len(scripted.seen)) == ([], asked)


def test_the_model_is_not_asked_if_no_edit_fits_the_prompt(edited, scripted):
    editing = edited(text=OLD.replace("n = 1", "n = 1  # <|file_sep|>") + "\n" * 60 + "x\n")
    editing.cursor = len(editing.text)
    assert (editing.ask(), scripted.seen) == ([], [])


def test_an_edit_of_another_file_is_not_undone_by_one_in_this(edited, scripted):
    editing = edited()
    editing.ask()
    editing.open(NOW, "b.py")
    scripted.reply = says(OLD)
    editing.take(editing.ask())
    assert editing.text == OLD


def test_a_key_ends_the_wait_for_the_model(edited, scripted):
    scripted.reply = continues("", hold=True)
    editing = edited()
    params = editing.client.at(editing.uri, editing.cursor, False)
    reply = editing.client.request(NEXT_EDIT, params)
    until(lambda: scripted.seen)
    editing.client.edit(editing.uri, editing.cursor, "x")
    assert editing.client.reply_to(reply)["result"] == {"edits": []}
