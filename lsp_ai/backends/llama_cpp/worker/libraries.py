"""Find and load a build of llama.cpp. Each is pinned, since its C API changes from one release to the next."""

import ctypes
import importlib
import importlib.metadata
import importlib.util
from pathlib import Path
from types import ModuleType

from lsp_ai.backends.llama_cpp import cpu
from lsp_ai.backends.llama_cpp.engines import COMPILED, WHEEL, WHEEL_SERVER
from lsp_ai.backends.llama_cpp.worker.bindings import CompiledContextParams, Llama, WheelContextParams
from lsp_ai.base.errors import BackendError
from lsp_ai.text.strings import one_line

VERSIONS = {COMPILED: "0.3.38", WHEEL: "2026.10.11549"}

_COMPILE = "install lsp-ai with its `local` extra, which compiles llama.cpp"
_ADVICE_BY_CAUSE = {
    "libgomp": "install your system's libgomp1 or libgomp package",
    "DLL load failed": "install Microsoft's Visual C++ Redistributable",
}


def load(name: str) -> Llama:
    """Raises BackendError, which says why it cannot be used and what to do."""
    try:
        return _load_compiled() if name == COMPILED else _load_wheel()
    except (OSError, ImportError, RuntimeError) as error:
        raise _cannot_load(name, error) from None
    except AttributeError:
        raise BackendError(f'this build of {name} lacks C functions; set `engine = "{WHEEL_SERVER}"`') from None


def import_wheel() -> ModuleType:
    """For its server."""
    _check_wheel()
    try:
        return importlib.import_module(WHEEL)
    except ImportError as error:
        raise _cannot_load(WHEEL, error) from None


def _load_compiled() -> Llama:
    _check_version(COMPILED, "llama_cpp")
    # Its package knows where each system's build and its GPU libraries are.
    from llama_cpp._ggml import libggml
    from llama_cpp.llama_cpp import _lib

    return Llama(_lib, libggml, CompiledContextParams)


def _load_wheel() -> Llama:
    """llama.cpp is linked into the extension module, which exports its functions."""
    folder = _check_wheel()
    library = ctypes.CDLL(str(next(folder.glob("xllamacpp*.so"), folder / "xllamacpp.pyd")))
    return Llama(library, library, WheelContextParams)


def _check_wheel() -> Path:
    folder = _check_version(WHEEL, "xllamacpp")
    if cpu.lacks_avx2():
        raise BackendError(f"{WHEEL} needs a CPU with AVX2; {_COMPILE}")
    return folder


def _check_version(name: str, package: str) -> Path:
    """Returns the package's folder."""
    spec = importlib.util.find_spec(package)
    if not (spec and spec.origin):
        absence = "has no wheel for this system" if name == WHEEL else "is not installed"
        raise BackendError(f"{name} {absence}; {_COMPILE}")
    version = importlib.metadata.version(name).partition("+")[0]  # a GPU's build may have a suffix
    if version != VERSIONS[name]:
        raise BackendError(f"{name} is at {version}; install {name}=={VERSIONS[name]}")
    return Path(spec.origin).parent


def _cannot_load(name: str, error: Exception) -> BackendError:
    cause = str(error)
    advice = next((advice for sign, advice in _ADVICE_BY_CAUSE.items() if sign in cause), "install it again")
    brief = one_line(cause.rpartition("': ")[2], 90)
    return BackendError(f"{name} cannot load ({brief}); {advice}")
