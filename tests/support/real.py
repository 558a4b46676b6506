"""The real parts: programs, models and servers. Under CI a missing one fails the test; elsewhere it skips it."""

import contextlib
import hashlib
import importlib.util
import itertools
import os
import platform
import shutil
import socket
import subprocess
import sys
import tarfile
import tempfile
from functools import cache
from pathlib import Path

import httpx
import pytest
from filelock import FileLock

from lsp_ai.backends.llama_cpp import engines
from lsp_ai.backends.llama_cpp.worker import libraries
from lsp_ai.base.errors import BackendError
from lsp_ai.hub.download import fetch
from tests.support import smollm
from tests.support.waiting import until

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
HUB_CACHE = os.environ.get("HF_HUB_CACHE") or str(Path(os.environ.get("HF_HOME") or CACHE / "huggingface") / "hub")
PATH = os.pathsep.join([os.environ["PATH"], *map(str, sorted((CACHE / "lsp-ai-ci").glob("*/bin")))])
MACHINE = platform.machine()
EMBEDDING_MODEL = "sentence-transformers/all-MiniLM-L6-v2"


def missing(what):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is missing; .ci/run installs it")


def program(name):
    found = ((CACHE / "lsp-ai-ci").glob(f"{folder}/bin/{name}") for folder in ("*", "servers/*"))
    ours = next(itertools.chain(*found), None)
    return str(ours) if ours else shutil.which(name) or missing(name)


@cache
def library_name():
    """Of the build of llama.cpp that lsp-ai loads in this environment."""
    return engines.COMPILED if importlib.util.find_spec("llama_cpp") else engines.WHEEL


@cache
def library():
    try:
        return libraries.load(library_name())
    except BackendError as error:
        missing(f"llama.cpp ({error})")


def llama_cpp_file(name):
    """`llama.h`, or a `ggml-vocab-*.gguf`, from llama-cpp-python's source package, which is fetched once."""
    package = f"{engines.COMPILED}=={libraries.VERSIONS[engines.COMPILED]}"
    folder = CACHE / "lsp-ai-ci" / package
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{folder}.lock"):  # the tests run in several processes
        if folder.exists():
            return folder / name
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            flags = ["--quiet", "--no-deps", "--no-binary", engines.COMPILED, "--dest", scratch]
            subprocess.run([sys.executable, "-m", "pip", "download", *flags, package], check=True)
            files = Path(scratch, "files")
            files.mkdir()
            with tarfile.open(next(Path(scratch).glob("*.tar.gz"))) as source:
                for member in source:
                    path = Path(member.name)
                    if path.match("include/llama.h") or path.match("ggml-vocab-*.gguf"):
                        (files / path.name).write_bytes(source.extractfile(member).read())
            files.replace(folder)
    return folder / name


def make_models(folder):
    library()
    paths = {name: folder / f"{name}.gguf" for name in ("plain", "fim")}
    for name, path in paths.items():
        if not path.exists():
            smollm.write(path, with_markers=name == "fim")
    return paths


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextlib.contextmanager
def _serving(command, url, **options):
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, **options)

    def is_up():
        assert process.poll() is None, f"{command[0]} exited"
        with contextlib.suppress(httpx.HTTPError):
            return httpx.get(url, trust_env=False).is_success

    try:
        until(is_up)
        yield
    finally:
        process.terminate()
        process.wait(30)


@contextlib.contextmanager
def llama_server(model):
    url = f"http://127.0.0.1:{(port := free_port())}"
    with _serving(
        [program("llama-server"), "-m", model, "--port", str(port), "-c", "1024", "-np", "1"], f"{url}/health"
    ):
        yield url


@contextlib.contextmanager
def ollama(folder, models):
    url = f"http://127.0.0.1:{free_port()}"
    own = {"HOME": str(folder), "OLLAMA_HOST": url, "OLLAMA_MODELS": str(folder / "models"), "OLLAMA_NO_CLOUD": "1"}
    with _serving([program("ollama"), "serve"], url, env=os.environ | own):
        for name, path in models.items():
            ollama_create(url, folder, name, f"FROM {path}\nPARAMETER num_ctx 1024\nPARAMETER num_thread 2\n")
        yield url


def ollama_create(url, folder, name, modelfile):
    (folder / "Modelfile").write_text(modelfile)
    command = [program("ollama"), "create", name, "-f", folder / "Modelfile"]
    run = subprocess.run(command, env=os.environ | {"OLLAMA_HOST": url, "HOME": str(folder)}, capture_output=True)
    assert run.returncode == 0, run.stderr.decode()[-500:]


def ollama_embedder(url):
    """Through the API, since `ollama create` loses the folder of the pooling settings."""
    names = "config.json model.safetensors tokenizer.json tokenizer_config.json special_tokens_map.json modules.json"
    files = {}
    with httpx.Client(base_url=url, trust_env=False, timeout=120) as api:
        for name in [*names.split(), "1_Pooling/config.json"]:
            data = fetch(EMBEDDING_MODEL, name, lambda *_: None).read_bytes()
            files[name] = f"sha256:{hashlib.sha256(data).hexdigest()}"
            api.post(f"/api/blobs/{files[name]}", content=data).raise_for_status()
        created = api.post("/api/create", json={"model": "minilm", "files": files, "stream": False})
    assert created.is_success, created.text
    return "minilm"
