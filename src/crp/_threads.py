"""One pausing job, shared among threads."""

from __future__ import annotations

import contextlib
import os
import threading
from collections.abc import Callable

from crp import _checks, _core
from crp._core import lib


def count(workers: object) -> int:
    """How many threads a user's ``workers`` asks for."""
    asked = _checks.whole("workers", workers, least=-1)
    if asked == 0:
        raise ValueError("workers must be at least 1, or -1 for every processor, not 0")
    if asked == 1:
        return 1
    # An affinity mask, as batch schedulers set, may allow only some of the processors.
    has_mask = hasattr(os, "sched_getaffinity")
    processors = len(os.sched_getaffinity(0)) if has_mask else os.cpu_count() or 1
    return processors if asked == -1 else min(asked, 4 * processors)


def share(job: Callable[..., int], threads: int) -> None:
    """`_core.call` on this thread and on helpers at once. If one fails, the rest stop at a pause.

    After Ctrl-C they may outlast this call by a moment, so `job` must own all that it touches.
    These are plain threads, since `concurrent.futures` takes no work once the main thread ends.
    """
    failures: list[BaseException] = []

    def work() -> None:
        try:
            _core.call(lambda error: lib.CRP_OK if failures else job(error))
        except BaseException as failure:
            failures.append(failure)

    helpers = []
    try:
        # Python may start no thread as it shuts down, and then this one does it all.
        with contextlib.suppress(RuntimeError):
            for _ in range(threads - 1):
                helper = threading.Thread(target=work)
                helper.start()
                helpers.append(helper)
        work()
        for helper in helpers:
            helper.join()
    except BaseException as interrupt:
        failures.append(interrupt)
    if failures:
        raise failures[0]
