"""A program's life: threads, interrupts, forks, resets and the exit."""

import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import thalweg as ti
from processes import PATIENCE, environment, python, script

ENDLESS = """
import signal, sys, threading, time
import numpy as np, thalweg as ti
signal.signal(signal.SIGINT, signal.default_int_handler)
x = ti.field(ti.i32, 64)

@ti.kernel
def endless(a: ti.types.ndarray(), limit: ti.i32):
    for i in x:
        while x[i] < limit:
            x[i] = (x[i] + 1) & 1023
            a[(i * 997 + x[i]) % a.shape[0]] = 1

@ti.kernel
def first() -> ti.i32:
    return x[0]

@ti.kernel
def say():
    print(x[0])

def watch(line):
    # Seeing the main thread at its wait, again and again, takes the GIL.
    def is_waiting():
        frame = sys._current_frames()[threading.main_thread().ident]
        while frame and frame.f_code is not wait.__code__:
            frame = frame.f_back
        return frame is not None
    seen = 0
    while seen < 30:
        time.sleep(0.01)
        seen += is_waiting()
    print(line, flush=True)

own = ti.ndarray(ti.i32, 64)
endless(own, 0), first(), ti.sync()
threading.Thread(target=watch, args=["waiting"], daemon=True).start()
"""
WAITS = {
    "sync": "endless(own, 2000); ti.sync()",
    "cell": "endless(own, 2000); x[0]",
    "to_numpy": "endless(own, 2000); x.to_numpy()",
    "result": "endless(own, 2000); first()",
    "print": "endless(own, 2000); say()",
    "reset": "endless(own, 2000); ti.reset()",
    "lent array": "endless(np.zeros(1 << 22, np.int32), 2000)",
    "full queue": "[endless(own, 2000) for _ in range(10**6)]",
}


def interrupt(tmp_path, text, **variables):
    command = [sys.executable, script(tmp_path, ENDLESS, text)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, env=environment(**variables), **pipes) as process, ThreadPoolExecutor() as pool:
        try:
            assert pool.submit(process.stdout.readline).result(PATIENCE) == "waiting\n"
            process.send_signal(signal.SIGINT)
            printed, errors = process.communicate(timeout=PATIENCE)
        finally:
            process.kill()
    return process.returncode, printed, errors


@pytest.mark.parametrize("threads", ["1", "2"])
@pytest.mark.parametrize("wait", WAITS)
def test_a_wait_releases_the_gil_and_ctrl_c_ends_the_process(tmp_path, wait, threads):
    status, _, errors = interrupt(tmp_path, f"def wait(): {WAITS[wait]}\nwait()", THALWEG_THREADS=threads)
    assert (status, errors.splitlines()[-1]) == (-signal.SIGINT, "KeyboardInterrupt")


@pytest.mark.parametrize("threads", ["1", "2"])
def test_ctrl_c_in_sync_mode(tmp_path, threads):
    text = "def wait(): endless(own, 2000)\nwait()"
    assert interrupt(tmp_path, text, THALWEG_THREADS=threads, THALWEG_ASYNC="0")[0] == -signal.SIGINT


def test_ctrl_c_ends_the_wait_at_exit(tmp_path):
    text = "wait = ti.runtime.sync\nendless(own, 2000)"
    status, _, errors = interrupt(tmp_path, text)
    assert status != 0
    assert "KeyboardInterrupt" in errors


def test_work_goes_on_after_an_interrupt(tmp_path):
    text = """
        import signal, numpy as np, thalweg as ti

        @ti.kernel
        def churn(a: ti.types.ndarray(), rounds: ti.i32):
            for i in a:
                v = a[i]
                for _ in range(rounds):
                    v = v * 5 + 1
                a[i] = v + 1

        def ring(*_):
            raise {}

        kept, lent = ti.ndarray(ti.u32, 2), np.zeros(2, np.uint32)
        churn(kept, 0), churn(lent.copy(), 0), ti.sync()
        signal.signal(signal.SIGPROF, ring)
        for array in kept, lent:
            try:
                signal.setitimer(signal.ITIMER_PROF, 0.05)
                churn(array, 1 << 29), ti.sync(), signal.pause()
            except {}:
                ti.sync()
        print(kept[1] - 1 & (1 << 29) - 1, int(lent[1]) & (1 << 29) - 1)
        """
    # The generator's period in the low 29 bits is 2^29.
    for error in "KeyboardInterrupt", "TimeoutError":
        assert python(script(tmp_path, text.format(error, error))).stdout == "1 1\n"


@ti.kernel
def add(x: ti.template(), by: ti.i32):
    for i in x:
        x[i] += by


def test_threads_share_kernels_and_fields(mode):
    shared = ti.field(ti.i32, 100)

    @ti.kernel
    def export(x: ti.template(), out: ti.types.ndarray()) -> ti.i32:
        for i in x:
            out[i] = x[i]
        return x[0]

    def work(number):
        own, out = ti.field(ti.i32, 100), np.zeros(100, np.int32)
        for turn in range(1, 51):
            add(shared, 1)
            add(own, number)
            assert export(own, out) == out[99] == own[5] == turn * number

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(8)))
    assert (shared.to_numpy() == 400).all()


def test_threads_start_one_program_between_them(tmp_path):
    text = """
        import sys, threading, thalweg as ti
        from concurrent.futures import ThreadPoolExecutor
        sys.setswitchinterval(1e-6)
        gate = threading.Barrier(8)
        def make(_):
            gate.wait()
            return ti.ndarray(ti.i32, 1)
        with ThreadPoolExecutor(8) as pool:
            for _ in range(50):
                ti.reset()
                assert not any(each[0] for each in list(pool.map(make, range(8))))
        print("done")
        """
    assert python(script(tmp_path, text)).stdout == "done\n"


def test_a_fork_starts_its_own_program(tmp_path):
    text = """
        import os, sys, thalweg as ti

        @ti.kernel
        def add(x: ti.template()):
            for i in x:
                x[i] += 1

        x = ti.field(ti.i32, 1 << 16)
        add(x), ti.sync(), add(x), ti.flush(), add(x)
        for restarts in False, True:
            if not os.fork():
                for use in lambda: add(x), x.to_numpy, ti.sync:
                    try:
                        use()
                    except ti.TaichiRuntimeError as error:
                        print("forked" in str(error), end=" ")
                if restarts:
                    ti.init()
                    x = ti.field(ti.i32, 1 << 16)
                    add(x)
                    print(x[9], end=" ")
                sys.exit()
            print(os.wait()[1], flush=True)
        print(x[9])
        """
    assert python(script(tmp_path, text)).stdout == "True True True 0\nTrue True True 1 0\n3\n"


def test_reset_frees_fields_and_keeps_kernels(start):
    start()
    old, array = ti.field(ti.i32, 4), ti.ndarray(ti.i32, 4)
    add(old, 1)
    ti.reset()
    ti.reset()
    start()
    assert ti.stats()["launches"] == 0
    for use in lambda: add(old, 1), lambda: old[0], array.to_numpy, lambda: array.fill(1):
        with pytest.raises(ti.TaichiRuntimeError, match="freed"):
            use()
    new = ti.field(ti.i32, 4)
    add(new, 2)
    assert new[3] == 2


def test_reset_reports_a_fault_and_still_resets(async_mode):
    x = ti.field(ti.i32, 1)

    @ti.kernel
    def divide():
        x[0] = 1 // x[0]

    divide()
    with pytest.raises(ti.TaichiRuntimeError, match="by zero"):
        ti.reset()
    assert ti.stats()["launches"] == 0


FAULTY = """
import atexit, sys
atexit.register(print, "last handler")
import thalweg as ti
ti.init(debug={debug})
x = ti.field(ti.i32, 4)
unclosed = open(sys.argv[1], "w")
unclosed.write("kept")

@ti.kernel
def wrong(k: ti.i32):
    {body}

wrong(0)
"""


@pytest.mark.parametrize("runner", [[], ["-m", "thalweg"]])
@pytest.mark.parametrize(
    ("body", "debug", "status", "message"),
    [
        ("x[0] = 1 // k", False, 1, "by zero"),
        ("assert k, 'not set'", True, 1, "not set"),
        ("x[k + 4] = 1", True, 1, "out of range"),
        ("x[k + 4] = 1", False, 0, "RuntimeWarning"),
    ],
)
def test_a_fault_in_the_last_launch_is_reported(tmp_path, runner, body, debug, status, message):
    path = script(tmp_path, FAULTY.format(body=body, debug=debug))
    done = python(*runner, path, tmp_path / "unclosed", status=status)
    assert message in done.stderr
    assert "script.py:12" in done.stderr
    assert (done.stdout, (tmp_path / "unclosed").read_text()) == ("last handler\n", "kept")


def test_an_earlier_interrupt_at_a_prompt_hides_no_fault(tmp_path):
    path = script(tmp_path, FAULTY.format(body="x[0] = 1 // k", debug=False).replace("wrong(0)", ""))
    typed = "raise KeyboardInterrupt\nwrong(0)\nexit()\n"
    assert "by zero" in python("-i", path, tmp_path / "unclosed", input=typed, status=1).stderr


def test_timeit_waits_for_what_it_times(async_mode):
    x = ti.field(ti.i32, 4)
    assert ti.timeit(lambda: add(x, 1), repeat=4, warmup=2) > 0
    assert (ti.explain()["tasks"], x[0]) == ([], 6)
    for wrong in {"repeat": 0}, {"warmup": -1}:
        with pytest.raises(ValueError, match="at least"):
            ti.timeit(ti.sync, **wrong)
