"""Work in threads that an interrupt does not wait for, since one model call can take minutes."""

import threading
from collections.abc import Callable, Sequence
from queue import SimpleQueue
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def in_parallel(work: Callable[[Item], Result], items: Sequence[Item], workers: int) -> list[Result]:
    """The results in the items' order. The first exception is raised at once, and no further item is started."""
    if workers == 1 or len(items) < 2:
        return [work(item) for item in items]
    waiting = iter(enumerate(items))
    finished: SimpleQueue[BaseException | None] = SimpleQueue()
    results: dict[int, Result] = {}
    lock, abandoned = threading.Lock(), threading.Event()

    def take() -> tuple[int, Item] | None:
        with lock:
            return None if abandoned.is_set() else next(waiting, None)

    def serve() -> None:
        try:
            for n, item in iter(take, None):
                results[n] = work(item)
                finished.put(None)
        except BaseException as error:
            finished.put(error)

    try:
        for _ in range(min(workers, len(items))):
            threading.Thread(target=serve, daemon=True).start()
        for _ in items:
            if error := finished.get():
                raise error
    finally:
        abandoned.set()
    return [results[n] for n in range(len(items))]
