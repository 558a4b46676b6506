"""What does lsp-ai save a real person, on their recorded keys?

A recording is replayed with its typos, second thoughts, unfinished code and jumps.

Completion: one key takes a suggestion's first line, or else its first word, if that is what they meant and has 3
characters or more. The keys that they spent on it are then skipped. A suggestion is taken if any of it is.
Next edits: one is asked for after each burst. It is right if it lies on a shortest way to the text after any of the
next 10 bursts. If it is exactly the next burst, it is taken.

Every answer is waited for. In time, a key comes every 120 ms and a later answer saves nothing; the cursor rests for
0.7 s before each burst.
"""

import re
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import Any

from benchmarks import processes, recordings
from benchmarks.edits import distance
from benchmarks.lspclient import Client, accepted, offset_of, position
from benchmarks.recordings import Burst, cursor_after
from lsp_ai.text.strings import common_prefix_length

_FIRST_WORD = re.compile(r"\W*\w*")
_FEWEST_TAKEN_CHARS = 3
_HORIZON_BURSTS = 10
_KEY_S = 0.12
_REST_S = 0.7


def _is_on_the_way(text: str, changed: str, target: str) -> bool:
    shared = min(common_prefix_length(text, changed), common_prefix_length(text, target))
    same = text[:shared].rfind("\n") + 1
    step = distance(text[same:], changed[same:])
    return step > 0 and step + distance(changed[same:], target[same:]) == distance(text[same:], target[same:])


def wanted_part(shown: str, burst: Burst, number: int) -> tuple[str, int] | None:
    """The part of a suggestion after this key that the person meant, and the key with which they finished it."""
    cursor = cursor_after(burst.keys[number])
    head = burst.texts[number][:cursor]
    for part in (shown, _FIRST_WORD.findall(shown)[0]):
        if len(part) >= _FEWEST_TAKEN_CHARS and burst.after.startswith(head + part):
            for later in range(number + 1, len(burst.keys)):
                is_written = burst.texts[later].startswith(head + part)
                if is_written and cursor_after(burst.keys[later]) >= cursor + len(part):
                    return part, later
            break
    return None


class _Replay:
    def __init__(self, client: Client, uri: str, score: Counter[str], in_time: bool) -> None:
        self._client = client
        self._uri = uri
        self._score = score
        self._in_time = in_time
        self._offered: set[tuple[str, str]] = set()

    @property
    def _text(self) -> str:
        return self._client.texts[self._uri]

    def run(self, stretch: list[Burst], following: list[Burst]) -> None:
        ahead = stretch + following
        foreseen = False
        for number, burst in enumerate(stretch, 1):
            self._score.update(keys=len(burst.keys), bursts=1)
            if foreseen:
                self._score["foreseen"] += 1
            else:
                self._rest_before(burst)
                self._retype(burst)
            assert self._text == burst.after
            cursor = min(cursor_after(burst.keys[-1]), len(burst.after))
            foreseen = self._take_next_edit(cursor, ahead[number : number + _HORIZON_BURSTS])

    def _rest_before(self, burst: Burst) -> None:
        if self._in_time:
            first = burst.keys[0][0]
            place = position(burst.before, first.offset + first.deleted)
            self._client.notify("lspAi/cursor", {"textDocument": {"uri": self._uri}, "position": place})
            time.sleep(_REST_S)

    def _retype(self, burst: Burst) -> None:
        number = 0
        foretold = ""  # what is left of the suggestion on show
        is_taken = False
        while number < len(burst.keys):
            for patch in burst.keys[number]:
                self._client.edit(self._uri, patch.offset, patch.inserted, patch.deleted)
            follows = not patch.deleted and foretold.startswith(patch.inserted)
            foretold = foretold.removeprefix(patch.inserted) if follows else ""
            while burst.typed and (shown := self._ghost_text(cursor_after(burst.keys[number]))):
                if not (foretold and shown.startswith(foretold)):
                    self._score["shown"] += 1
                    is_taken = False
                foretold = shown
                wanted = wanted_part(shown, burst, number)
                if not wanted:
                    break
                part, reached = wanted
                self._score["saved"] += reached - number - 1
                if not is_taken:
                    self._score["taken"] += 1
                is_taken = True
                self._client.edit(self._uri, cursor_after(burst.keys[number]), part)
                self._become(burst.texts[reached])
                foretold = shown.removeprefix(part)
                number = reached
            number += 1

    def _ghost_text(self, cursor: int) -> str:
        """Its first line."""
        text = self._text
        result = accepted(text, cursor, self._answer(cursor))
        if not (result.startswith(text[:cursor]) and result.endswith(text[cursor:])):
            return ""
        return result[cursor : len(result) - len(text) + cursor].partition("\n")[0]

    def _answer(self, cursor: int) -> Any:
        params = self._client.at(self._uri, cursor, invoked=False)
        request_id, reply = self._client.request("textDocument/inlineCompletion", params)
        self._score["asked"] += 1
        if self._in_time:
            time.sleep(_KEY_S)
            if not reply.done():
                self._client.notify("$/cancelRequest", {"id": request_id})
                return None
        self._score["answered"] += 1
        return reply.result(120).get("result")

    def _become(self, target: str) -> None:
        text = self._text
        start = common_prefix_length(text, target)
        kept = common_prefix_length(text[start:][::-1], target[start:][::-1])
        if text != target:
            self._client.edit(self._uri, start, target[start : len(target) - kept], len(text) - kept - start)

    def _take_next_edit(self, cursor: int, later: list[Burst]) -> bool:
        """Whether it was the next burst, which is then done."""
        text = self._text
        params = self._client.at(self._uri, cursor, invoked=False)
        params["textDocument"]["version"] = self._client.versions[self._uri]
        result = self._client.call("textDocument/copilotInlineEdit", params)
        if not (later and result and result["edits"]):
            return False
        edit = result["edits"][0]
        start = offset_of(text, edit["range"]["start"])
        end = offset_of(text, edit["range"]["end"])
        changed = text[:start] + edit["text"] + text[end:]
        identity = (text[max(0, start - 80) : end], edit["text"])
        if identity not in self._offered:
            self._offered.add(identity)
            self._score["offers"] += 1
            if any(_is_on_the_way(text, changed, burst.after) for burst in later):
                self._score["right"] += 1
        if changed != later[0].after:
            return False
        self._client.edit(self._uri, start, edit["text"], end - start)
        return True


def run(recording: Path, options: Any, *, windows: int | None, in_time: bool = False) -> dict[str, Any]:
    score = Counter[str]()
    everything = recordings.bursts(recording)
    name, language = recordings.file_of(recording)
    with tempfile.TemporaryDirectory() as folder, processes.own_model_process():
        path = Path(folder).resolve() / name
        client = Client(["lsp-ai"], path.parent, options | {"stats": False})
        try:
            for stretch in recordings.stretches(everything, windows):
                uri = client.open(path, everything[stretch.start].before, language)
                client.complete(uri, 0)  # waits for the model to load
                following = everything[stretch.stop : stretch.stop + _HORIZON_BURSTS]
                _Replay(client, uri, score, in_time).run(everything[stretch.start : stretch.stop], following)
                client.close_document(uri)
            cpu_s = processes.cpu_s()
        finally:
            client.stop()

    def percent(part: str, whole: str) -> float:
        return round(100 * score[part] / max(1, score[whole]), 1)

    return {
        "keys": score["keys"],
        "keys_saved_percent": percent("saved", "keys"),
        "answered_percent": percent("answered", "asked"),
        "shown": score["shown"],
        "taken_percent": percent("taken", "shown"),
        "bursts": score["bursts"],
        "bursts_foreseen_percent": percent("foreseen", "bursts"),
        "next_edits": score["offers"],
        "next_edits_right_percent": percent("right", "offers"),
        "cpu_s": round(cpu_s, 1),
    }
