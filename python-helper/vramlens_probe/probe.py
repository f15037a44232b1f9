"""The probe's life in one process: its thread, forks, exit, and the rule that its failures are never the program's."""

from __future__ import annotations

import atexit
import os
import sys
import threading
import time
from functools import partial
from types import ModuleType
from typing import Any, Callable

from . import process
from .channel import Channel, open_channel
from .commands import answer
from .monitor import Monitor
from .paddle_runtime import PaddleRuntime
from .runtime import Listener, Runtime
from .settings import Settings
from .torch_runtime import TorchRuntime

# The longest that the program's exit waits for a slow reader.
EXIT_SECONDS = 2.0
# The longest sleep between checks for exit and for unsent events.
WAKE_SECONDS = 0.4
RETRY_SECONDS = 0.05
MAX_REPORTED_FAILURES = 8


class Probe:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._runtimes: list[Runtime] = []
        is_leading = process.claim_leading_role() or settings.is_explicit
        self._monitor = Monitor(self._runtimes, is_leading, settings.track_lines)
        self._channel: Channel | None = None
        self._thread: threading.Thread | None = None
        self._is_closed = False
        self._spent = 0.0
        self._failures: set[str] = set()
        atexit.register(self.close)
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._after_fork)

    def attach(self, module: ModuleType) -> None:
        if self._is_closed:
            return
        runtime = TorchRuntime(module) if module.__name__ == "torch" else PaddleRuntime(module)
        if self._monitor.tracks_lines:
            runtime.track_lines(True)
        runtime.install(
            Listener(
                on_step=partial(self._on_step, runtime),
                on_out_of_memory=lambda device, fields: self._from_hook(self._monitor.on_out_of_memory, device, fields),
            )
        )
        self._runtimes.append(runtime)
        if self._thread is None:
            self._start()

    def close(self) -> None:
        """Sends what is left. The thread must be out of the framework's code before the interpreter shuts down."""
        self._is_closed = True
        if self._thread is not None:
            self._thread.join(EXIT_SECONDS)
        self._uninstall()

    def _uninstall(self) -> None:
        for runtime in self._runtimes:
            self._guard(runtime.uninstall)

    def _start(self) -> None:
        thread: Any = threading.Thread(target=self._run, name="vramlens", daemon=True)
        # debugpy neither lists such a thread nor suspends it at a breakpoint.
        thread.is_pydev_daemon_thread = thread.pydev_do_not_trace = True
        thread.start()
        self._thread = thread

    def _after_fork(self) -> None:
        """Most forks are data-loader workers, so the child stays silent unless it turns out to train."""
        if self._channel is not None:
            self._channel.close()
        self._channel = self._thread = None
        self._monitor = Monitor(self._runtimes, False, self._monitor.tracks_lines)

    def _restart_in_fork(self) -> None:
        self._start()
        # multiprocessing ends a forked child without running atexit.
        utilities = sys.modules.get("multiprocessing.util")
        if utilities is not None:
            utilities.Finalize(None, self.close, exitpriority=0)

    def _on_step(self, runtime: Runtime) -> None:
        if self._monitor.count_step(runtime):
            self._from_hook(self._monitor.report_step, runtime)

    def _from_hook(self, action: Callable[..., None], *args: object) -> None:
        if self._is_closed:
            return
        if self._thread is None:
            self._guard(self._restart_in_fork)
        self._guard(action, *args)

    def _guard(self, action: Callable[..., None], *args: object) -> None:
        try:
            action(*args)
        except Exception as error:
            message = f"{type(error).__name__}: {error}"
            if message not in self._failures and len(self._failures) < MAX_REPORTED_FAILURES:
                self._failures.add(message)
                self._monitor.outbox.add("probeError", message=message)

    def _run(self) -> None:
        try:
            while not self._is_closed:
                self._turn()
            self._guard(self._monitor.finish)
            deadline = time.monotonic() + EXIT_SECONDS
            while self._send() and time.monotonic() < deadline:
                time.sleep(0.001)
        except Exception as error:
            # An editor that has gone needs no telling, but someone who asked for a file does.
            if not self._settings.address:
                sys.stderr.write(f"vramlens: the recording stopped: {error}\n")
            self._is_closed = True
            self._uninstall()
        finally:
            if self._channel is not None:
                self._channel.close()

    def _turn(self) -> None:
        monitor = self._monitor
        is_due = monitor.sample_pace.is_due()
        if is_due:
            self._guard(monitor.tick)
        has_more = self._send()
        if is_due:
            # Waking up and sending count too. Idle turns do not, or a longer gap would hold more of them and grow.
            monitor.sample_pace.charge(time.thread_time() - self._spent)
        self._spent = time.thread_time()
        seconds = min(monitor.sample_pace.seconds_left(), RETRY_SECONDS if has_more else WAKE_SECONDS)
        if self._channel is None:
            time.sleep(seconds)
            return
        for request in self._channel.wait(seconds):
            self._guard(answer, monitor, request)

    def _send(self) -> bool:
        """Returns whether anything is left to send. A process with nothing to say never connects."""
        outbox = self._monitor.outbox
        if not outbox.is_empty:
            if self._channel is None:
                self._channel = open_channel(self._settings)
            outbox.flush(self._channel)
        return not outbox.is_empty
