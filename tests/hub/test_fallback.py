"""Granite, where the hub refuses Qwen2.5-Coder."""

import subprocess
from pathlib import Path

from tests.support.workspace import write


def test_granite_fills_in_the_middle_with_no_settings(default_model, spawn):
    client = spawn({"completion": {"predictor": False, "parameters": {"max_tokens": 6}}})
    (text,) = client.complete("import ‸\n\nnow = datetime.datetime.now()\n")
    assert text.startswith("datetime")  # only the text after the cursor says so
    assert ["using the weaker Granite" in message for message in client.messages()] == [True]


def test_granite_answers_for_the_chat_model_that_setup_wrote(default_model, spawn):
    subprocess.run(["lsp-ai", "setup", "chat", "--write"], check=True)
    client = spawn({"completion": {"predictor": "only"}})
    question = {"role": "user", "content": "What is the capital of France? Answer in one word."}
    assert "Paris" in client.call("lspAi/chat", {"messages": [question]})["text"]


def test_granite_goes_before_a_smollm2_that_the_user_has(default_model, home, granite):
    write(home / "cache" / "lsp-ai" / "models", {"smollm2-135m-instruct-q8_0.v1.gguf": b"converted"})
    assert Path(subprocess.check_output(["lsp-ai", "download"], text=True).strip()).samefile(granite)


def test_a_model_that_the_user_named_has_no_fallback(default_model, user_settings):
    user_settings({"models": {"m": {"repository": "a/b", "name": "m.gguf"}}})
    run = subprocess.run(["lsp-ai", "download"], capture_output=True, text=True)
    assert (run.returncode, run.stdout) == (1, "")
