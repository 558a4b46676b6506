"""The two ways to reach a model process: pipes to a child of our own, or the socket of one that editors share."""

import asyncio
import contextlib
import logging
import os
import socket
import sys
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any, Self

import psutil

from lsp_ai.backends.llama_cpp import children
from lsp_ai.backends.llama_cpp.rendezvous import log_of

log = logging.getLogger(__name__)

# It starts the shared process and exits, so that the process is nobody's child and outlives an editor's clean-up.
# A fork would do that too, but Metal cannot start in a process that was forked without exec.
_STARTER = (sys.executable, "-I", "-S", "-c", "import subprocess, sys; subprocess.Popen(sys.argv[1:])")
# By default a thread that waits for another spins for milliseconds, on the very core that the other needs.
_SHORT_SPINS = {"GOMP_SPINCOUNT": "1000", "KMP_BLOCKTIME": "1"}  # for GCC's OpenMP, and for LLVM's
_LOCK_POLL_S = 0.01
_FATAL = "Fatal Python error: "  # how faulthandler names a signal


async def _spawn(command: list[str], **options: Any) -> asyncio.subprocess.Process:
    environment = ({} if "OMP_WAIT_POLICY" in os.environ else _SHORT_SPINS) | dict(os.environ)
    return await asyncio.create_subprocess_exec(*command, env=environment, **options)


class Link(ABC):
    reader: asyncio.StreamReader
    writer: asyncio.StreamWriter

    @abstractmethod
    async def cause_of_death(self) -> str:
        """Once the reader is at its end."""

    @abstractmethod
    async def close(self, *, kill: bool) -> None:
        """`kill` ends the process even if others use it."""


class Private(Link):
    def __init__(self, child: asyncio.subprocess.Process) -> None:
        assert child.stdin and child.stdout and child.stderr
        self._child = child
        self.reader = child.stdout
        self.writer = child.stdin
        self._last_words = asyncio.create_task(self._drain(child.stderr))

    @classmethod
    async def open(cls) -> Self:
        pipe = asyncio.subprocess.PIPE
        return cls(await _spawn(children.python_command("main"), stdin=pipe, stdout=pipe, stderr=pipe))

    @staticmethod
    async def _drain(stderr: asyncio.StreamReader) -> str:
        last = ""
        while data := await stderr.read(1 << 16):
            last = children.last_line(data.decode(errors="replace")) or last
            log.debug("model process: %s", last)
        return last

    async def cause_of_death(self) -> str:
        status = await self._child.wait()
        last_words = "" if status < 0 else await self._last_words
        return last_words or children.exit_cause(status)

    async def close(self, *, kill: bool) -> None:
        if self._child.returncode is None:
            with contextlib.suppress(psutil.Error):
                children.kill(children.family(psutil.Process(self._child.pid)))
        await self._child.wait()
        self._last_words.cancel()


class Shared(Link):
    def __init__(self, address: Path, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._address = address
        self.reader = reader
        self.writer = writer
        self._process: psutil.Process | None = None

    @classmethod
    async def open(cls, address: Path) -> Self:
        """Starts the process if none is listening. The lock makes one of several editors the starter."""
        if sys.platform == "win32":
            raise OSError("Python has no Unix sockets on Windows")
        import fcntl

        with open(address.with_name("start.lock"), "w") as lock:
            while True:
                with contextlib.suppress(BlockingIOError):
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    break
                await asyncio.sleep(_LOCK_POLL_S)
            with contextlib.suppress(FileNotFoundError, ConnectionRefusedError):
                return cls(address, *await asyncio.open_unix_connection(address))
            address.unlink(missing_ok=True)
            # It inherits a socket that listens already, so nobody has to wait for one to appear.
            with socket.socket(socket.AF_UNIX) as listener, open(log_of(address), "wb") as errors:
                listener.bind(os.fspath(address))
                listener.listen()
                own = {"stdin": listener, "stdout": errors, "stderr": errors, "cwd": "/", "start_new_session": True}
                starter = await _spawn([*_STARTER, *children.python_command("main", os.fspath(address))], **own)
                await starter.wait()
                return cls(address, *await asyncio.open_unix_connection(address))

    async def greeted(self) -> None:
        """Raises ConnectionError if the process was just ending."""
        pid = (await self.reader.readline()).strip()
        if not pid.isdigit():
            raise ConnectionError(f"the shared model process ended ({await self.cause_of_death()})")
        with contextlib.suppress(psutil.Error):
            self._process = psutil.Process(int(pid))

    async def cause_of_death(self) -> str:
        with contextlib.suppress(OSError):
            before, _, after = log_of(self._address).read_text(errors="replace").partition(_FATAL)
            if words := children.last_line(after.partition("\n")[0] or before):
                return words
        return "it was killed"

    async def close(self, *, kill: bool) -> None:
        self.writer.transport.abort()
        if kill and self._process:
            children.kill(children.family(self._process))
