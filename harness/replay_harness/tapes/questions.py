"""Answers that depend on the question alone, such as the judge's, whoever asks and in whatever order."""

import threading
from collections import defaultdict
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from replay_harness.canonical import fingerprint, json_bytes
from replay_harness.judge.judge import Judge, Verdict
from replay_harness.storage import append_line, damaged, read_lines, write_whole
from replay_harness.tapes.calls import TapeMiss


class QuestionTape:
    def __init__(self, path: Path, *, recording: bool) -> None:
        self.path, self._recording = path, recording
        entries = read_lines(path, mend=recording)
        if any(entry.keys() != {"question", "reply"} for entry in entries):
            raise damaged(path)
        self._entries = {fingerprint(entry["question"]): entry for entry in entries}
        self._asked: set[str] = set()
        self._lock = threading.Lock()
        self._turns: dict[str, threading.Lock] = defaultdict(threading.Lock)

    def reply(self, question: object, ask: Callable[[], object], *, afresh: bool = False) -> Any:
        """While recording, `ask` is called at most once a question: if no reply is stored, or None, or if `afresh`."""
        key = fingerprint(question)
        with self._lock:
            turn = self._turns[key]
        with turn:
            stored = self._entries.get(key, {}).get("reply")
            if self._recording and key not in self._asked and (stored is None or afresh):
                reply = ask()
                with self._lock:
                    self._entries[key] = append_line(self.path, {"question": question, "reply": reply})
            self._asked.add(key)
        if key not in self._entries:
            raise TapeMiss(f"{self.path} has no reply to {json_bytes(question).decode()[-400:].strip()}")
        return self._entries[key]["reply"]

    def finish(self) -> str:
        """The tape's fingerprint. A recording is cut down to what was asked, in a fixed order."""
        entries = [self._entries[key] for key in sorted(self._asked if self._recording else self._entries)]
        if self._recording and self._entries:
            write_whole(self.path, b"".join(map(json_bytes, entries)))
        return fingerprint(entries)


class TapedJudge(Judge):
    """Tapes the verdicts of `live`, and its failures too, so that an unjudged cell replays as unjudged."""

    def __init__(self, name: str, options: Mapping[str, object], tape: QuestionTape, live: Judge | None) -> None:
        super().__init__(name)
        self.options, self._tape, self._live = dict(options), tape, live

    def ask(
        self, instructions: str, material: Mapping[str, object], read: Callable[[dict[str, Any]], Verdict | None]
    ) -> Verdict | None:
        def ask_live() -> dict[str, Any] | None:
            assert self._live
            return self._live.ask(instructions, material, lambda found: None if read(found) is None else found)

        question = {"model": self.name, "options": self.options, "instructions": instructions, "material": material}
        reply = self._tape.reply(question, ask_live)
        return read(reply) if isinstance(reply, dict) else None
