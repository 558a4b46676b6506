"""The model process's side of the talk: the editors that use it, and how long it lives for them."""

import contextlib
import json
import math
import os
import select
import socket
import threading
import time
import traceback
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from pathlib import Path
from typing import Any, NoReturn, Protocol

import psutil

from lsp_ai.backends.llama_cpp import children
from lsp_ai.backends.llama_cpp.rendezvous import PROTOCOL, http_socket_of, log_of
from lsp_ai.base.pipes import take_stdin, take_stdout

Json = dict[str, Any]

LINGER_S = 60.0  # after the last editor, for one that is opened next
_FIRST_ORDER_S = 30.0
_LOOK_S = 1.0  # while it lingers, whether its socket is still there
_LONGEST_WAIT_S = 3600.0
_STALLED_S = 1.0
_UPGRADED = "lsp-ai was upgraded while it ran; restart the editor"


class Editor:
    def __init__(self, lines: Iterable[bytes], write: Callable[[bytes], object]) -> None:
        self.lines = lines
        self._write = write
        self.calls: set[int] = set()  # that have not ended
        self.asked_at_s = 0.0  # for an answer that its user waits for
        self._writing = threading.Lock()

    def send(self, message: Json) -> None:
        with self._writing, contextlib.suppress(OSError):  # its reader finds out that it has left
            self._write(json.dumps(message).encode() + b"\n")


class Service(Protocol):
    def describe(self, order: Json) -> Json: ...
    def receive(self, editor: Editor, message: Json) -> None: ...


def _on_pipes() -> Editor:
    def write(data: bytes) -> None:
        output.write(data)
        output.flush()

    lines = os.fdopen(take_stdin(), "rb")
    output = os.fdopen(take_stdout(), "wb")
    return Editor(lines, write)


def _on_socket(connection: socket.socket) -> Editor:
    is_dropped = False

    def write(data: bytes) -> None:
        """One that is suspended must not hold the others up. Its socket stays full, so it is waited for only once."""
        nonlocal is_dropped
        is_dropped = is_dropped or not select.select([], [connection], [], _STALLED_S)[1]
        if is_dropped:
            connection.shutdown(socket.SHUT_RDWR)
        else:
            connection.sendall(data)

    with contextlib.suppress(OSError):
        connection.sendall(b"%d\n" % os.getpid())
    return Editor(connection.makefile("rb"), write)


class Editors:
    """Each has a thread that reads its messages. With an `address`, standard input is the socket that listens there."""

    def __init__(self, address: Path | None) -> None:
        self.first_order: Future[Json] = Future()
        self.service: Future[Service] = Future()  # or why there is none
        self._address = address
        self._changed = threading.Condition()
        self._idle_limits_s: dict[Editor, float] = {}  # of each one that is here
        self._news: dict[str, Json] = {}  # for those that come later
        self._used_at_s = time.monotonic()
        self._alone_until_s = self._used_at_s + _FIRST_ORDER_S
        self._start(self._keep)
        if address:
            self._start(self._accept, socket.socket(fileno=take_stdin()))
        else:
            self._start(self._serve, _on_pipes())

    def _start(self, work: Callable[..., None], *arguments: object) -> None:
        def run() -> None:
            try:
                work(*arguments)
            except BaseException:
                traceback.print_exc()
                self.exit(1)

        threading.Thread(target=run, daemon=True).start()

    def _accept(self, listener: socket.socket) -> None:
        while True:
            with contextlib.suppress(ConnectionError):
                self._start(self._serve, _on_socket(listener.accept()[0]))

    def _serve(self, editor: Editor) -> None:
        with contextlib.suppress(ConnectionError):
            for line in editor.lines:
                if line.endswith(b"\n"):
                    self._receive(editor, json.loads(line))
        for number in list(editor.calls):
            self._receive(editor, {"end": number})
        with self._changed:
            if not self._address:
                self.exit(0)
            if editor in self._idle_limits_s:
                linger_s = min(self._idle_limits_s.pop(editor), LINGER_S if self.service.done() else 0)
                self._alone_until_s = time.monotonic() + linger_s
                self._changed.notify()

    def _receive(self, editor: Editor, message: Json) -> None:
        self._used_at_s = time.monotonic()
        if "end" in message:
            editor.calls.discard(message["end"])
        else:
            editor.calls.add(message["id"])
        if "protocol" in message:
            self._welcome(editor, message)
        elif self.service.done() and not self.service.exception():  # until then, an editor only waits or leaves
            self.service.result().receive(editor, message)

    def _welcome(self, editor: Editor, order: Json) -> None:
        def answer(service: Future[Service]) -> None:
            error = service.exception()
            editor.send({"id": order["id"]} | ({"error": str(error)} if error else service.result().describe(order)))

        if order["protocol"] != PROTOCOL:
            return editor.send({"id": order["id"], "error": _UPGRADED})
        with self._changed:
            self._idle_limits_s[editor] = order["settings"]["unload_after"] or math.inf
            for message in self._news.values():
                editor.send(message)
            if not self.first_order.done():
                self.first_order.set_result(order)
            self._changed.notify()
        return self.service.add_done_callback(answer)

    def _keep(self) -> None:
        """To unload the model is to exit, which gives all memory back. The next editor that needs it starts another."""
        with self._changed:
            while (left_s := self._time_left_s()) > 0:
                self._changed.wait(min(left_s, _LONGEST_WAIT_S if self._idle_limits_s else _LOOK_S))
            self._tell({"unloading": True})
            self.exit(0)

    def _time_left_s(self) -> float:
        now_s = time.monotonic()
        if not self._idle_limits_s:
            return 0 if self._address and not self._address.exists() else self._alone_until_s - now_s
        is_in_use = any(editor.calls for editor in self._idle_limits_s)
        return max(self._idle_limits_s.values()) - (0 if is_in_use else now_s - self._used_at_s)

    def exit(self, status: int) -> NoReturn:
        children.kill(children.family(psutil.Process())[1:])
        if self._address:
            files = [http_socket_of(self._address), self._address]
            if status == 0:
                files.insert(0, log_of(self._address))
            for file in files:
                with contextlib.suppress(OSError):
                    file.unlink()
        os._exit(status)

    def _tell(self, message: Json) -> None:
        for editor in self._idle_limits_s:
            editor.send(message)

    def say(self, message: str, *, error: bool = False) -> None:
        with self._changed:
            self._tell(self._news.setdefault(message, {"say": message}))

    def progress(self, title: str, percent: int | None) -> None:
        with self._changed:
            self._news[title] = {"progress": title, "percent": percent}
            self._tell(self._news.pop(title) if percent is None else self._news[title])
