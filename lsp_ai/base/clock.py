"""Every deadline and pause goes by the event loop's clock, so a test that brings its own loop sets them all."""

import asyncio


def now_s() -> float:
    return asyncio.get_running_loop().time()
