"""No secret reaches a model on another host, wherever the text is cut."""

import base64
import random
import textwrap

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from lsp_ai.base.masking import mask
from tests.support.fake import FakeModel
from tests.support.scripted import as_json, says
from tests.support.waiting import until
from tests.support.workspace import indexed, write

TOKEN = "ghp_" + "aB3" * 12
BODY = textwrap.wrap(base64.b64encode(random.Random(1).randbytes(48 * 50 + 8)).decode(), 64)
BEGIN, END = (f"-----{word} RSA PRIVATE KEY-----" for word in ("BEGIN", "END"))
LINES = [BEGIN, *BODY, END]
FORMS = {
    "plain": "\n".join(LINES),
    "indented": "pem: |\n" + "\n".join(f"  {line}" for line in LINES),
    "commented": "\n".join(f"# {line}" for line in LINES),
    "added up": "\n".join(f'key.append("{line}\\n");' for line in LINES),
    "on one line": 'key = "' + "\\n".join(LINES) + '"',
    "encrypted": "\n".join([BEGIN, "Proc-Type: 4,ENCRYPTED", "DEK-Info: AES-128-CBC,0A1B", "", *BODY, END]),
    "double spaced": "\n\n".join(LINES),
    "without its end": "\n".join(LINES[:-1]),
    "without labels": "\n".join(BODY),
}


def filler(count):
    return "".join(f"setting{number:03}: enabled\n" for number in range(count))


def leaked(text):
    return [line for line in BODY if line[:10] in text or line[-10:] in text]


@pytest.mark.parametrize("form", FORMS)
def test_only_the_key_is_masked(form):
    masked = mask(f"{filler(2)}{FORMS[form]}\n{filler(3)}")
    assert not leaked(masked)
    assert masked.startswith(filler(2)) and masked.endswith(f"\n{filler(3)}")


def test_code_about_keys_is_not_masked():
    code = f'HEADER = "{BEGIN}"\nif line == HEADER:\n    pass\nFOOTER = "{END}"\n'
    certificate = "\n".join(LINES).replace("RSA PRIVATE KEY", "CERTIFICATE")
    assert mask(code + certificate) == code + certificate


@pytest.mark.parametrize("max_context", [None, 100, 4000])
def test_no_line_of_a_key_is_sent_wherever_the_prompt_is_cut(simulate, max_context):
    fake_model = FakeModel(remote=True, takes_hints=True)
    client = simulate(fake_model.settings(predictor=True, parameters={"max_context": max_context}))

    @settings(max_examples=60)
    @given(st.sampled_from(list(FORMS)), st.integers(0, 200), st.integers(0, 200), st.floats(0, 1), st.booleans())
    @example("without labels", 1, 68, 0.0, False)  # the text that is masked for the cursor ends in the key's first line
    def check(form, above, below, place, explicit):
        text, fake_model.sent = f"{filler(above)}{FORMS[form]}\n{filler(below)}", ""
        uri = client.open("a.yaml", text)
        for cursor in (int(place * len(text)), len(text)):
            client.suggest(uri, cursor, explicit)
            client.wait(1)
        client.complete("pem = key.app‸", "other.yaml")
        assert not leaked(fake_model.sent)

    check()
    assert fake_model.streams and fake_model.prefilled


@pytest.mark.parametrize("above", range(0, 16, 3))
def test_a_key_without_labels_is_not_quoted_a_line_at_a_time(simulate, tmp_path, above):
    write(tmp_path, {"a.yaml": f"{filler(above)}{FORMS['without labels']}\n"})
    fake_model = FakeModel(remote=True, prefills=False)
    client = simulate(fake_model.settings())
    client.open("b.yaml", "")
    client.wait(1)
    client.complete(f"{filler(above + 1)}‸", "c.yaml")
    assert not leaked(fake_model.sent)


@pytest.mark.parametrize("lines", [40, 60, 80])
@pytest.mark.parametrize("form", ["plain", "indented"])
def test_the_lines_below_a_key_are_still_sent(simulate, form, lines):
    client = simulate((fake_model := FakeModel(remote=True, prefills=False)).settings())
    client.complete(f"{FORMS[form]}\n{filler(lines)}‸", "a.yaml")
    assert not leaked(fake_model.sent) and f"setting{lines - 1:03}: enabled" in fake_model.sent


def test_a_draft_stays_at_home(simulate):
    for remote in (False, True):
        client = simulate((fake_model := FakeModel(remote=remote, prefills=False)).settings(predictor=True))
        client.complete(f"login(user, '{TOKEN}')\n" * 2 + "login(user, 'ghp_‸")
        assert (TOKEN[4:] in fake_model.sent) == (not remote)


@pytest.mark.parametrize(("name", "is_sent"), [("gpt-oss:20b-cloud", False), ("glm:cloud", False), ("cloudy:7b", True)])
@pytest.mark.parametrize("kind", ["ollama", "open_ai"])
def test_ollamas_cloud_models_are_on_another_host(start, scripted, kind, name, is_sent):
    scripted.reply = says("1")
    model = {"type": kind, "model": name, "chat_endpoint": f"{scripted.url}/api/chat"}
    start({"models": {"m": model}}).complete(f'key = "{TOKEN}"\nf(‸)')
    assert (TOKEN in str(scripted.seen[-1].body)) == is_sent


def test_embeddings_are_masked_before_they_are_cut(start, scripted, tmp_path):
    write(tmp_path, {"a.py": f'first = 1; second = "{TOKEN}"; last = 2\n'})
    scripted.reply = lambda seen: as_json({"embedding": [1, 2]}) if "embed" in seen.path else says("1")
    model = {"model": "e:cloud", "endpoint": f"{scripted.url}/api/embeddings"}
    store = {"embedding_model": model, "splitter": {"chunk_size": 30}}
    indexed(start(scripted.settings() | {"memory": {"vector_store": store}}), f'x = "{TOKEN}"\n{"#" * 480}‸')

    def embedded():
        return "".join(seen.body["prompt"] for seen in scripted.seen if "embed" in seen.path)

    until(lambda: "last" in embedded())
    assert "aB3" not in embedded()
