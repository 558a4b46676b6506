"""Secrets stay here, and the mask that stands for them never enters the user's text."""

import pytest

from lsp_ai.base.masking import MASK
from tests.actions.test_actions import CHAT, listed, run
from tests.support.editing import Editing
from tests.support.fake import FakeModel
from tests.support.scripted import FIM, says
from tests.support.workspace import indexed, write

V = "Zq7mK2pX9vLr4TbN"


@pytest.fixture
def remote(start, scripted, monkeypatch):
    """The other host is a name that only our own proxy is ever asked for."""
    monkeypatch.setenv("http_proxy", scripted.url)
    model = {
        "type": "open_ai",
        "model": "m",
        "completions_endpoint": "http://models.invalid/v1/completions",
        "chat_endpoint": "http://models.invalid/v1/chat/completions",
    }
    completion = {"model": "m", "predictor": False, "parameters": {"fim": FIM}}
    return lambda **more: start({"models": {"m": model}, "completion": completion, "chat_model": "m"} | more)


@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("a.yaml", "password: V"),
        ("a.sh", "export API_KEY=V"),
        ("a.ini", "password = V"),
        ("a.py", "url = 'redis://:V@cache:6379'"),
        ("a.java", 'String url = "jdbc:mysql://db/x?user=a&password=V";'),
        ("a.py", 'os.environ["API_KEY"] = "V"'),
        ("a.toml", 'password         = "V"'),
        ("a.php", "define('DB_PASSWORD', 'V');"),
        ("a.yaml", "- name: DB_PASSWORD\n  value: V"),
    ],
)
@pytest.mark.parametrize("secret", [V, "marmalade"])
def test_a_secret_is_masked_in_its_file_and_where_it_is_quoted(simulate, name, line, secret):
    fake_model = FakeModel(remote=True, prefills=False)
    client = simulate(fake_model.settings())
    client.complete(f"{line.replace('V', secret)}\nharbour_master: berth\n‸", name)
    client.complete("harbour_master: ‸", f"other{name[1:]}")
    assert secret not in fake_model.sent
    assert fake_model.sent.count(MASK) >= 2


@pytest.mark.parametrize("pieces", [[f"'{MASK}')"], ["'[", "mas", "ked]", "')"]])
def test_a_completion_ends_before_a_mask(remote, scripted, pieces):
    scripted.reply = says("user, ", *pieces)
    assert remote().complete(f"token = '{V}'\nconnect(‸") == ["user, '"]


def test_a_bracket_is_no_mask(remote, scripted):
    scripted.reply = says("rows[", "mask", "]")
    assert remote().complete(f"token = '{V}'\nfirst = ‸") == ["rows[mask]"]


def test_a_local_model_is_held_to_it_too_for_a_mask_in_quoted_code(start, scripted, tmp_path):
    write(tmp_path, {"lib.py": f"harbour.connect(password='{V}')\n"})
    scripted.reply = says(f"password='{MASK}')")
    assert indexed(start(scripted.settings()), "harbour.connect(‸") == ["password='"]


def test_an_action_and_a_rewrite_are_refused_and_a_chat_in_a_file_stops(remote, scripted):
    client = remote(chats=[CHAT | {"parameters": {"system": "{CODE}"}}])
    text = f"token = '{V}'\nconnect()\n# !C which token?\n"
    uri = client.open("a.py", text)
    span = text.index("connect"), text.index("\n#")
    scripted.reply = says(f"connect('{MASK}')", chat=True)
    actions = listed(client, uri, span, [{"range": client.span(uri, *span), "message": "needs a token"}])
    run(client, actions["Fix this diagnostic"]).result(60)
    assert client.texts[uri] == text
    assert "was not shown" in client.messages()[0]
    rewrite = {"textDocument": {"uri": uri}, "range": client.span(uri, *span), "instruction": "pass the token"}
    assert "was not shown" in client.request("lspAi/rewrite", rewrite).result(60)["error"]["message"]
    run(client, actions["Chat"]).result(60)
    assert "connect('" in client.texts[uri]
    assert MASK not in client.texts[uri]
    assert V not in str([seen.body for seen in scripted.seen])


def test_a_next_edit_with_a_mask_is_not_offered(remote, scripted):
    editing = Editing(remote(next_edit={"model": "m", "format": "sweep"}))
    editing.open(f"token = '{V}'\n" + "pass\n" * 30 + "a = 1\nconnect()\n")
    editing.retype(V, "")
    editing.retype("a = 1", "a = 2")
    scripted.reply = lambda seen: says("pass\n" * 10 + f"a = 2\nconnect('{MASK}')\n")
    assert editing.ask() == []
    assert MASK in scripted.seen[-1].body["prompt"]
    assert V not in str([seen.body for seen in scripted.seen])
