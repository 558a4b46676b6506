import contextlib
import io
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from filelock import FileLock
from hypothesis import settings

from lsp_ai.base import masking
from lsp_ai.cli import main
from lsp_ai.hub import default
from tests.support import fake, real
from tests.support.client import Client
from tests.support.hub import Hub
from tests.support.isolation import isolate
from tests.support.scripted import Scripted
from tests.support.simulated import Simulated
from tests.support.threaded import Threaded

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=200)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--library", help="fail unless this is the build of llama.cpp that lsp-ai loads")


def pytest_configure(config):
    if config.getoption("library") not in (None, real.library_name()):
        raise pytest.UsageError(f"lsp-ai loads {real.library_name()} here")


_REAL_FIXTURES = {"models", "granite", "launch", "browser", "engine"}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if _REAL_FIXTURES.intersection(item.fixturenames) or item.get_closest_marker("library"):
            item.add_marker("real")


@pytest.fixture(autouse=True)
def home(request, tmp_path_factory, monkeypatch):
    """Every test has user folders of its own. Those with real parts share the hub's cache, and only they reach it."""
    folder = tmp_path_factory.mktemp("home")
    if request.node.get_closest_marker("real"):
        monkeypatch.setenv("HF_HUB_CACHE", real.HUB_CACHE)
    else:
        monkeypatch.setenv("HF_HUB_CACHE", str(folder / "hub"))
        monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    isolate(folder, monkeypatch)
    monkeypatch.setattr(masking, "_own_keys", set())
    monkeypatch.setenv("PATH", os.pathsep.join([os.path.dirname(sys.executable), real.PATH]))
    # A socket's path must be short. A shared model process that lingers ends when the folder has gone.
    monkeypatch.setenv("XDG_RUNTIME_DIR", runtime := tempfile.mkdtemp())
    yield folder
    shutil.rmtree(runtime, ignore_errors=True)


@pytest.fixture
def user_settings(home):
    def write(table):
        path = home / "config" / "lsp-ai" / "config.json"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(table))
        return path

    return write


@pytest.fixture
def scripted():
    with Scripted() as server:
        yield server


@pytest.fixture
def hub(home, monkeypatch):
    """With an empty cache, and the hub library as users have it."""
    for name in [name for name in os.environ if name.startswith("HF_")]:
        monkeypatch.delenv(name)
    with Hub() as server:
        server.cache = home / "hub" / "hub"
        monkeypatch.setenv("HF_ENDPOINT", server.url)
        monkeypatch.setenv("HF_HOME", str(server.cache.parent))
        yield server


@pytest.fixture
def without_library(home, monkeypatch):
    """A system that has no wheel, for the programs that the test starts."""
    (home / "hidden").mkdir()
    (home / "hidden" / "sitecustomize.py").write_text(
        "import sys\nsys.modules.update(llama_cpp=None, xllamacpp=None)\n"
    )
    monkeypatch.setenv("PYTHONPATH", str(home / "hidden"))


@pytest.fixture(params=["in process", "our llama-server"])
def engine(request):
    """Each of the two things that can run a `llama_cpp` model."""
    if request.param == "in process":
        real.library()
    else:
        real.program("llama-server")
        request.getfixturevalue("without_library")
    return request.param


@contextlib.contextmanager
def _clients(kind, root):
    with contextlib.ExitStack() as stack:
        yield lambda options=None, **more: stack.enter_context(contextlib.closing(kind(root, options, **more)))


@pytest.fixture
def start(tmp_path, monkeypatch):
    """Starts the real server in this process, with `tmp_path` as its workspace."""
    monkeypatch.chdir(tmp_path)
    with _clients(Threaded, tmp_path) as start:
        yield start


@pytest.fixture
def spawn(tmp_path):
    """Like `start`, as a process over stdio. It is for pipes, signals, flags and sharing."""
    with _clients(Client, tmp_path) as spawn:
        yield spawn


@pytest.fixture
def simulate(tmp_path, home, monkeypatch):
    """Like `start`, on a virtual clock, and with the backend type `fake`."""
    monkeypatch.syspath_prepend(fake.install(home / "site", "fake", "tests.support.fake:Fake"))
    with _clients(Simulated, tmp_path) as simulate:
        yield simulate


@contextlib.contextmanager
def _made_once(tmp_path_factory, name):
    """A folder that the run's workers share, and enter in turn."""
    own = tmp_path_factory.getbasetemp()
    folder = (own.parent if "PYTEST_XDIST_WORKER" in os.environ else own) / name
    with FileLock(f"{folder}.lock"):
        folder.mkdir(exist_ok=True)
        yield folder


@pytest.fixture(scope="session")
def models(tmp_path_factory) -> dict[str, Path]:
    with _made_once(tmp_path_factory, "models") as folder:
        return real.make_models(folder)


@pytest.fixture(scope="session")
def granite(tmp_path_factory) -> Path:
    with _made_once(tmp_path_factory, "granite") as folder, pytest.MonkeyPatch.context() as monkeypatch:
        isolate(folder, monkeypatch)
        return default.granite(lambda *_: None)


@pytest.fixture
def default_model(granite, home, monkeypatch):
    """With no settings, and a hub that has only what is cached: Granite, which is converted already."""
    real.library()
    folder = home / "cache" / "lsp-ai" / "models"
    folder.mkdir(parents=True)
    (folder / granite.name).symlink_to(granite)
    monkeypatch.setenv("HF_HUB_CACHE", str(home / "hub"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")


@pytest.fixture(scope="session")
def llama_servers(models):
    with real.llama_server(models["plain"]) as plain, real.llama_server(models["fim"]) as fim:
        yield {"plain": plain, "fim": fim}


@pytest.fixture(scope="session")
def ollama(models, tmp_path_factory):
    with real.ollama(tmp_path_factory.mktemp("ollama"), models) as url:
        yield url


@pytest.fixture
def launch(tmp_path, home):
    editors = []

    def launch(kind, install=True):
        editors.append(kind(tmp_path, home))
        if install:
            editors[-1].install()
        return editors[-1]

    yield launch
    for editor in editors:
        editor.close()


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """Runs a command in this process."""
    (tmp_path / "my file.py").write_text("total = add()\n")
    monkeypatch.chdir(tmp_path)

    def cli(*args):
        with contextlib.redirect_stdout(io.StringIO()) as stdout, contextlib.redirect_stderr(io.StringIO()) as stderr:
            try:
                code = main([str(arg) for arg in args])
            except SystemExit as exit:
                code = exit.code
        return subprocess.CompletedProcess(args, code, stdout.getvalue(), stderr.getvalue())

    return cli
