"""Choosing and starting what runs a local model."""

import os
import re
import sys
from importlib.metadata import distribution, version
from pathlib import Path
from unittest.mock import Mock

import psutil
import pytest

import lsp_ai
from lsp_ai.backends.llama_cpp import engines, model_file, process
from lsp_ai.backends.llama_cpp.engines import Gpu, listed_gpu
from lsp_ai.backends.llama_cpp.served import Served
from lsp_ai.base.errors import BackendError, Unavailable
from tests.support import real
from tests.support.local import local, shared_processes
from tests.support.waiting import has_ended, until


@pytest.mark.parametrize(
    ("device", "gpu"),
    [
        ("BLAS: OpenBLAS (0 MiB, 0 MiB free)", Gpu(False, False)),
        ("CUDA0: NVIDIA GeForce RTX 3060 (12037 MiB, 11800 MiB free)", Gpu(True, True)),
        ("MTL0: Apple M2 (10922 MiB, 10922 MiB free)", Gpu(True, True)),
        ("Vulkan0: AMD Radeon RX 6600 (RADV NAVI23) (8176 MiB, 8000 MiB free)", Gpu(True, True)),
        ("Vulkan0: AMD Radeon(TM) RX Vega 10 Graphics (2048 MiB, 2000 MiB free)", Gpu(True, False)),
        ("Vulkan0: Intel(R) Iris(R) Xe Graphics (7800 MiB, 7000 MiB free)", Gpu(True, False)),
        ("Vulkan0: Intel(R) Arc(TM) Graphics (15800 MiB, 15000 MiB free)", Gpu(True, False)),
    ],
)
def test_llama_servers_devices(device, gpu):
    assert listed_gpu(f"Available devices:\n  {device}\n") == gpu


@pytest.mark.parametrize(
    ("system", "machine", "gpu", "layers", "larger"),
    [
        ("linux", "x86_64", Gpu(True, True), 1000, True),
        ("linux", "x86_64", Gpu(True, True), 0, False),
        ("linux", "x86_64", Gpu(True, False), 1000, False),
        ("darwin", "arm64", Gpu(True, True), 1000, True),
        ("darwin", "x86_64", Gpu(True, True), 1000, False),
    ],
    ids=["a card", "a card that is not used", "integrated", "Apple silicon", "an Intel Mac"],
)
def test_only_a_fast_gpu_gets_the_larger_default(monkeypatch, system, machine, gpu, layers, larger):
    monkeypatch.setattr(model_file.sys, "platform", system)
    monkeypatch.setattr(model_file.platform, "machine", lambda: machine)
    assert model_file.suits_larger_model(gpu, layers) is larger


async def test_loading_has_a_deadline(tmp_path, monkeypatch, open_backend):
    (tmp_path / "m.gguf").touch()
    (hangs := tmp_path / "llama-server").write_text(
        '#!/bin/sh\n[ "$1" = --list-devices ] && exit\necho $$ > pid\nexec sleep 600\n'
    )
    hangs.chmod(0o755)
    monkeypatch.setenv("PATH", os.pathsep.join([str(tmp_path), os.environ["PATH"]]))
    monkeypatch.setattr(process, "LOAD_S", 0)
    with pytest.raises(Unavailable, match="did not load in 3 s"):
        await open_backend(tmp_path / "m.gguf", Served, timeout=3)
    pids = [int(each.read_text()) for each in tmp_path.glob("pid")]
    until(lambda: all(not psutil.pid_exists(pid) or has_ended(psutil.Process(pid)) for pid in pids))


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_no_thread_reads_descriptor_zero(start, models):
    """On Windows that would hang the import of numpy."""
    client = start(local(models["plain"], context=[], parameters={"max_tokens": 2}))
    assert client.complete("import os\nimport numpy a‸") == ["s np"]
    pids = [client.process.pid, *(each.pid for each in shared_processes())]
    assert [os.readlink(f"/proc/{pid}/fd/0") for pid in pids] == [os.devnull] * 2


def test_we_call_nothing_that_the_pinned_llama_cpp_has_deprecated():
    real.library()
    assert any(f"llama-cpp-python=={version('llama-cpp-python')}" in each for each in distribution("lsp-ai").requires)
    header = Path(distribution("llama-cpp-python").locate_file("include/llama.h")).read_text()
    deprecated = set(re.findall(r"DEPRECATED\([^;(]*?(llama_\w+)\s*\(", header))
    source = "".join(path.read_text() for path in Path(lsp_ai.__file__).parent.rglob("*.py"))
    assert "llama_decode" in deprecated
    assert deprecated & set(re.findall(r"llama_cpp\.(llama_\w+)", source)) == set()


@pytest.mark.parametrize(("flags", "repacks"), [("avx2 avx512f", True), ("avx2 amx_tile amx_int8 flush_l1d", False)])
def test_weights_are_repacked_except_for_amx(tmp_path, monkeypatch, models, flags, repacks):
    from lsp_ai.backends.llama_cpp.worker import launch, native

    monkeypatch.setattr(engines, "_CPU_INFO", tmp_path / "cpuinfo")
    engines._CPU_INFO.write_text(f"processor\t: 0\nflags\t\t: fpu {flags}\nbugs\t\t: spectre_v1\n")
    monkeypatch.setattr(native.llama_cpp, "llama_model_load_from_file", load := Mock(return_value=None))
    with pytest.raises(BackendError, match="cannot load"):
        native.Native(models["plain"], None, 0, None)
    assert load.call_args.args[1].use_extra_bufts is repacks
    assert ("LLAMA_ARG_NO_REPACK" not in launch._environment("", offloads=False)) is repacks
