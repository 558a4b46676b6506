"""Starting what runs a local model."""

import os
import sys
from unittest.mock import Mock

import psutil
import pytest

from lsp_ai.backends.llama_cpp import cpu, engines, model_file, process
from lsp_ai.backends.llama_cpp.engines import Gpu, listed_gpu
from lsp_ai.backends.llama_cpp.worker import launch, main
from lsp_ai.backends.llama_cpp.worker.load_errors import CannotLoad
from lsp_ai.backends.llama_cpp.worker.native import Native
from lsp_ai.base.errors import BackendError, Unavailable
from lsp_ai.config.models import LlamaCpp
from tests.support import real
from tests.support.local import local, run, shared_processes
from tests.support.waiting import has_ended, until
from tests.support.workspace import write

FULL_GPU = "llama_model_load: error loading model: unable to allocate CUDA0 buffer"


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
    monkeypatch.setattr(engines.sys, "platform", system)
    monkeypatch.setattr(engines.platform, "machine", lambda: machine)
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
        await open_backend(tmp_path / "m.gguf", engine="llama-server", timeout=3)
    pids = [int(each.read_text()) for each in tmp_path.glob("pid")]
    until(lambda: all(not psutil.pid_exists(pid) or has_ended(psutil.Process(pid)) for pid in pids))


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_no_thread_reads_descriptor_zero(spawn, models):
    """On Windows that would hang the import of numpy."""
    client = spawn(local(models["plain"], context=[], parameters={"max_tokens": 2}))
    assert client.complete("import os\nimport numpy a‸") == ["s np"]
    pids = [client.process.pid, *(each.pid for each in shared_processes())]
    assert [os.readlink(f"/proc/{pid}/fd/0") for pid in pids] == [os.devnull] * 2


@pytest.mark.parametrize(
    ("system", "machine", "setting", "layers"),
    [("darwin", "x86_64", None, 0), ("darwin", "x86_64", 20, 20), ("darwin", "arm64", None, 1000)],
)
def test_an_intel_mac_uses_its_gpu_only_if_asked(monkeypatch, system, machine, setting, layers):
    monkeypatch.setattr(engines.sys, "platform", system)
    monkeypatch.setattr(engines.platform, "machine", lambda: machine)
    assert engines.gpu_layers(LlamaCpp(n_gpu_layers=setting).n_gpu_layers) == layers


@pytest.mark.parametrize(("flags", "repacks"), [("avx2 avx512f", True), ("avx2 amx_tile amx_int8 flush_l1d", False)])
def test_weights_are_repacked_except_for_amx(tmp_path, monkeypatch, models, flags, repacks):
    monkeypatch.setattr(cpu, "_CPU_INFO", tmp_path / "cpuinfo")
    cpu._CPU_INFO.write_text(f"processor\t: 0\nflags\t\t: fpu {flags}\nbugs\t\t: spectre_v1\n")
    monkeypatch.setattr(real.library(), "model_load_from_file", load := Mock(return_value=None))
    with pytest.raises(BackendError, match="cannot load"):
        Native(real.library(), models["plain"], None, 0, None)
    assert load.call_args.args[1].use_extra_bufts is repacks
    assert ("LLAMA_ARG_NO_REPACK" not in launch._environment(launch.Options("", "", 1, 1, 0), "")) is repacks


@pytest.mark.library
@pytest.mark.parametrize("step", ["model_load_from_file", "init_from_model"])
def test_a_full_gpu_leaves_the_model_on_the_cpu_and_says_so_once(monkeypatch, models, step):
    llama = real.library()
    works = getattr(llama, step)
    failures = [FULL_GPU]

    def fails_once(*arguments):
        from lsp_ai.backends.llama_cpp.worker.native import _keep_errors

        return _keep_errors(4, failures.pop().encode(), None) if failures else works(*arguments)

    monkeypatch.setattr(llama, step, fails_once)
    monkeypatch.setattr(llama, "gpu", lambda: Gpu(True, True))
    monkeypatch.setattr("lsp_ai.backends.llama_cpp.worker.libraries.load", lambda _: llama)
    settings = LlamaCpp(file_path=str(models["plain"]), n_gpu_layers=99, n_threads=1).model_dump()
    editors = Mock()
    jobs, _ = main._load(engines.LocalEngine(real.library_name()), {"settings": settings}, editors)
    (call,) = editors.say.call_args_list
    assert "using the CPU, since the GPU cannot take the model (unable to allocate CUDA0 buffer)" in call.args[0]
    assert jobs.describe({"markers": []})["context_tokens"] == 4096


async def test_a_llama_server_whose_gpu_is_full_is_started_again_on_the_cpu(
    tmp_path, monkeypatch, models, open_backend, capsys
):
    script = f"""#!/bin/sh
[ "$1" = --list-devices ] && echo '  CUDA0: NVIDIA GeForce RTX 3060 (12037 MiB, 10 MiB free)' && exit
[ "$LLAMA_ARG_DEVICE" = none ] && exec '{real.program("llama-server")}' "$@"
echo '{FULL_GPU}' >&2
exit 1
"""
    write(tmp_path, {"llama-server": script})
    (tmp_path / "llama-server").chmod(0o755)
    monkeypatch.setenv("PATH", os.pathsep.join([str(tmp_path), os.environ["PATH"]]))
    backend = await open_backend(models["plain"], engine="llama-server", n_gpu_layers=99)
    assert (await run(backend, "import os\nimport numpy a", 2))[0] == "s np"
    assert capsys.readouterr().err.count("using the CPU, since the GPU cannot take the model") == 1


def test_too_little_memory_is_not_called_a_damaged_file(tmp_path):
    message = str(CannotLoad(tmp_path, ["ggml_aligned_malloc: failed to allocate 9000 MB"], ""))
    assert "too little memory" in message
    assert "damaged" not in message


def test_the_shared_process_is_a_fresh_program_and_no_fork(spawn, models, home, monkeypatch):
    """Metal cannot start after a fork without exec."""
    write(home / "site", {"sitecustomize.py": "import os\ndel os.fork, os.forkpty\n"})
    monkeypatch.setenv("PYTHONPATH", str(home / "site"))
    client = spawn(local(models["plain"], context=[], parameters={"max_tokens": 2}))
    assert client.complete("import os\nimport numpy a‸") == ["s np"]
    assert (len(shared_processes()), psutil.Process(client.process.pid).children()) == (1, [])
