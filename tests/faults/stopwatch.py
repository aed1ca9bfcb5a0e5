"""How long calls go on after Ctrl-C.

The calls run in a process of their own. In pytest's, an interrupt could land in a plug-in's garbage
collection hook and be lost there, or between the taking and the release of a lock that a later test
needs.
"""

import json
import os
import signal
import subprocess
import sys
import threading
import time


def seconds_to_stop(setup, calls):
    """For each (code to prepare, call, delay), the processor time from a real SIGINT, sent after
    that much work, until all threads have stopped. A busy machine does not add to it.

    If `setup` defines ``check``, that runs after each interrupt.
    """
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}  # Its idle threads would count.
    words = [sys.executable, "-P", __file__, json.dumps([setup, calls])]
    result = subprocess.run(words, env=environment, capture_output=True, text=True, timeout=500)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def _interrupted(call, delay, names):
    # Counted from when the signal is due, in case the call keeps the sender from running.
    due = time.process_time() + delay

    def send():
        while time.process_time() < due:
            time.sleep(0.002)
        signal.raise_signal(signal.SIGINT)  # which works on Windows too

    try:
        threading.Thread(target=send, daemon=True).start()
        eval(call, names)
    except KeyboardInterrupt:
        for thread in set(threading.enumerate()) - {threading.current_thread()}:
            thread.join()
        return time.process_time() - due
    raise AssertionError(f"{call} ended before the interrupt")


if __name__ == "__main__":
    # A shell starts background jobs with SIGINT ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    (setup, calls), names, seconds = json.loads(sys.argv[1]), {"check": lambda: None}, []
    exec(setup, names)
    for prepare, call, delay in calls:
        exec(prepare, names)
        seconds.append(_interrupted(call, delay, names))
        names["check"]()
    print(json.dumps(seconds), flush=True)
    os._exit(0)  # CPython dies of an interrupt that once passed through an eval.
