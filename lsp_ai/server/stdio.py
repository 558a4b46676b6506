"""Run the server over standard input and output."""

import asyncio
import contextlib
import gc
import logging
import os
import signal
import sys
from typing import NoReturn

from lsp_ai.base.pipes import take_stdin, take_stdout
from lsp_ai.base.tasks import Tasks
from lsp_ai.server.framing import Framer
from lsp_ai.server.lifecycle import Lifecycle
from lsp_ai.server.protocol import Protocol
from lsp_ai.server.session import Flags

_READ_BYTES = 1 << 18


class _Output:
    def __init__(self) -> None:
        self._file = os.fdopen(take_stdout(), "wb")

    def write(self, data: bytes) -> None:
        with contextlib.suppress(OSError):  # the editor has gone; our input ends next
            self._file.write(data)
            self._file.flush()

    def close(self) -> None:
        self._file.close()


def _read(descriptor: int) -> bytes:
    try:
        return os.read(descriptor, _READ_BYTES)
    except OSError:
        return b""


async def _listen(lifecycle: Lifecycle) -> None:
    """Reads only when the last batch has been handled, so a flood blocks the editor and cannot fill our memory."""
    loop = asyncio.get_running_loop()
    framer = Framer()
    descriptor = take_stdin()

    def take(data: bytes) -> None:
        for message in framer.feed(data):
            lifecycle.receive(message)
        if not data:
            lifecycle.exit()

    try:
        loop.add_reader(descriptor, lambda: take(_read(descriptor)))
        lifecycle.exit_code.add_done_callback(lambda _: loop.remove_reader(descriptor))
    except (NotImplementedError, OSError):  # Windows, or a plain file; a thread costs each key a little more
        while not lifecycle.exit_code.done():
            take(await asyncio.to_thread(_read, descriptor))


async def _serve(flags: Flags, output: _Output) -> NoReturn:
    loop = asyncio.get_running_loop()
    lifecycle = Lifecycle(Protocol.writing_to(output), flags)
    # Or each full collection would walk every imported module, during some key.
    lifecycle.started.add_done_callback(lambda _: gc.freeze())
    for number in (signal.SIGINT, signal.SIGTERM):
        with contextlib.suppress(NotImplementedError):  # Windows
            loop.add_signal_handler(number, lifecycle.exit)
    tasks = Tasks()
    tasks.start(_listen(lifecycle))
    code = await lifecycle.exit_code
    await lifecycle.close()
    await asyncio.sleep(0.01)  # for the answers to requests that closing has just ended
    logging.shutdown()
    os._exit(code)  # threads may be deep in a large file, and have nothing to save


def serve(flags: Flags) -> NoReturn:
    sys.setswitchinterval(0.001)  # a key should not wait 5 ms for the indexer to let go of the interpreter
    asyncio.run(_serve(flags, _Output()))
