"""The sides of a comparison: a process for each, and their turns."""

import contextlib
import itertools
import multiprocessing
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import worker

_SETTLE_SECONDS = 5


class Side(contextlib.AbstractContextManager):
    def __init__(self, name, settings, cache=None):
        self._process = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
        self._started = self.ask(
            worker.start, name, settings.arch, settings.threads, str(cache or settings.cache_of(name))
        )

    def ask(self, function, *arguments):
        """Starts a function of `worker` in the side's process, and gives a future."""
        return self._process.submit(function, *arguments)

    def call(self, function, *arguments):
        return self.ask(function, *arguments).result()

    def is_asleep(self):
        for thread in Path(f"/proc/{self._started.result()}/task").iterdir():
            with contextlib.suppress(FileNotFoundError, ProcessLookupError):
                if (thread / "stat").read_text().rpartition(") ")[2].startswith("R"):
                    return False
        return True

    def __exit__(self, *error):
        self._process.shutdown(cancel_futures=True)


def settle(sides):
    """Waits until every side has started, and none of its threads spins."""
    deadline = None
    while not all(side.is_asleep() for side in sides):
        deadline = deadline or time.monotonic() + _SETTLE_SECONDS
        if time.monotonic() > deadline:
            raise RuntimeError("an idle side's threads keep spinning")
        time.sleep(0.001)


def turns(names, rounds):
    """Each name once a round. Each has every place equally often, going forwards and backwards."""
    names = list(names)
    forwards = [names[k:] + names[:k] for k in range(len(names))]
    orders = itertools.cycle(forwards + [order[::-1] for order in forwards])
    return itertools.chain.from_iterable(itertools.islice(orders, rounds))
