"""A key may cancel a request to our own llama-server at the moment that its reply arrives."""

import asyncio
import socket

import anyio.abc

import lsp_ai.backends.http_connections  # noqa: F401


async def test_a_cancel_that_meets_a_reply_logs_nothing_but_other_faults_are_logged(caplog):
    loop, (ours, theirs) = asyncio.get_running_loop(), socket.socketpair()
    with theirs:
        async with await anyio.abc.UNIXSocketStream.from_socket(ours) as stream:
            reading = asyncio.create_task(stream.receive())
            for _ in range(5):
                await asyncio.sleep(0)
            theirs.send(b"x")
            loop.call_soon(reading.cancel)
            await asyncio.wait([reading])
    assert reading.cancelled()
    assert not caplog.records
    loop.call_soon(int, "no number")
    await asyncio.sleep(0)
    assert "ValueError" in caplog.text
