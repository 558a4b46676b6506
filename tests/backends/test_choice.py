"""Which engine runs a local model, and what the user hears when the best one cannot."""

import os
import sys

import pytest
from packaging.requirements import Requirement

from lsp_ai.backends.llama_cpp import engines
from lsp_ai.base.errors import BackendError
from tests.support import real
from tests.support.local import local
from tests.support.workspace import write

NO_AVX2 = "from lsp_ai.backends.llama_cpp import cpu\ncpu._linux_flags = lambda: ['fpu', 'sse4_2', 'avx']\n"
NO_LIBGOMP = """
import ctypes
def refuse(*_):
    raise OSError("libgomp.so.1: cannot open shared object file: No such file or directory")
ctypes.CDLL = refuse
"""
CRASH = "import ctypes, signal\nctypes.CDLL = lambda *_: signal.raise_signal(signal.SIGILL)\n"
OLD_WHEEL = "import importlib.metadata\nimportlib.metadata.version = lambda _: '0.2.14'\n"
OBSTACLES = {
    "no AVX2": (NO_AVX2, "needs a CPU with AVX2; install lsp-ai with its `local` extra"),
    "no libgomp": (NO_LIBGOMP, "install your system's libgomp1"),
    "no wheel": ("sys.modules['xllamacpp'] = None\n", "has no wheel for this system; install lsp-ai with its `local`"),
    "a crash": (CRASH, "crashed on loading (Illegal instruction"),
    "another version": (OLD_WHEEL, "is at 0.2.14; install xllamacpp=="),
}


@pytest.fixture
def obstruct(home, monkeypatch):
    """In the process that tries the wheel."""

    def obstruct(code):
        body = code.replace("\n", "\n    ")
        hook = f"import sys\nsys.modules['llama_cpp'] = None\nif sys.argv[-1] == 'xllamacpp':\n    {body}"
        write(home / "site", {"sitecustomize.py": hook})
        monkeypatch.setenv("PYTHONPATH", str(home / "site"))

    return obstruct


@pytest.mark.parametrize("obstacle", OBSTACLES)
def test_where_the_wheel_cannot_load_a_llama_server_runs_and_one_line_says_why(start, models, obstruct, obstacle):
    real.program("llama-server")
    code, advice = OBSTACLES[obstacle]
    obstruct(code)
    client = start(local(models["fim"], context=[], parameters={"max_tokens": 2}))
    for name in ("a.py", "b.py"):
        assert client.complete("import os\nimport numpy a‸", name)
    (message,) = client.messages()
    assert "using the `llama-server` on the PATH" in message
    assert advice in message


def test_with_no_server_either_the_predictor_answers_and_one_line_says_why(start, obstruct, monkeypatch):
    obstruct(NO_LIBGOMP)
    monkeypatch.setenv("PATH", os.path.dirname(sys.executable))
    client = start()
    assert client.complete("total = measure(crates)\n" * 3 + "total = mea‸") == ["sure(crates)"]
    (message,) = client.messages()
    assert "libgomp1" in message
    assert "`llama-server` on the PATH" in message


def test_another_version_of_llama_cpp_python_hides_nothing(home, monkeypatch):
    metadata = "Metadata-Version: 2.1\nName: llama_cpp_python\nVersion: 0.3.35\n"
    write(home / "site", {"llama_cpp/__init__.py": "", "llama_cpp_python-0.3.35.dist-info/METADATA": metadata})
    monkeypatch.setenv("PYTHONPATH", str(home / "site"))
    monkeypatch.syspath_prepend(home / "site")
    engine, notice = engines.choose(None, 0)
    assert engine.name == "xllamacpp"
    assert "llama-cpp-python is at 0.3.35; install llama-cpp-python==" in notice


@pytest.mark.parametrize(
    ("device", "layers", "name"),
    [
        ("CUDA0: NVIDIA GeForce RTX 3060 (12037 MiB, 11800 MiB free)", 1000, "llama-server"),
        ("CUDA0: NVIDIA GeForce RTX 3060 (12037 MiB, 11800 MiB free)", 0, "xllamacpp"),
        ("BLAS: OpenBLAS (0 MiB, 0 MiB free)", 1000, "xllamacpp"),
    ],
)
def test_a_llama_server_goes_before_the_wheel_only_for_its_graphics_card(tmp_path, monkeypatch, device, layers, name):
    write(tmp_path, {"llama-server": f"#!/bin/sh\necho 'Available devices:\n  {device}'\n"})
    (tmp_path / "llama-server").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setitem(sys.modules, "llama_cpp", None)
    engine, notice = engines.choose(None, layers)
    assert (engine.name, notice) == (name, None)


def test_an_engine_that_was_asked_for_is_never_swapped_for_another(monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(BackendError, match="no `llama-server` on the PATH; or remove `engine`"):
        engines.choose("llama-server", 0)


@pytest.mark.parametrize(
    ("system", "machine", "version", "has_wheel"),
    [
        ("linux", "x86_64", "#1 SMP PREEMPT_DYNAMIC Debian 6.1.140-1", True),
        ("linux", "aarch64", "#1 SMP", True),
        ("linux", "riscv64", "#1 SMP", False),
        ("darwin", "arm64", "Darwin Kernel Version 24.5.0: Tue Apr 22", True),
        ("darwin", "x86_64", "Darwin Kernel Version 22.6.0: Wed Jul  5", True),
        ("darwin", "x86_64", "Darwin Kernel Version 21.6.0: Mon Jun 24", False),
        ("win32", "AMD64", "10.0.22631", True),
        ("win32", "ARM64", "10.0.22631", False),
        ("freebsd14", "amd64", "FreeBSD 14.1", False),
    ],
)
def test_the_wheel_is_required_only_where_it_exists(system, machine, version, has_wheel):
    """Elsewhere pip would try to compile it."""
    from importlib.metadata import requires

    environment = {"sys_platform": system, "platform_machine": machine, "platform_version": version, "extra": ""}
    wheels = [each for each in map(Requirement, requires("lsp-ai")) if each.name == "xllamacpp"]
    assert any(each.marker.evaluate(environment) for each in wheels) is has_wheel
