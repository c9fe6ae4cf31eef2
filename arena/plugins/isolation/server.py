"""The fork server: a warm, single-threaded Python that forks one child for each job, and watches over them.

A child inherits this process's memory, so nothing of a league or of any plugin passes through here. The worker
sends only file descriptors, and talks to the child directly.
"""

import gc
import json
import os
import select
import signal
import socket
import sys
import tempfile
import time
from contextlib import suppress
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import NoReturn

import numpy as np
import psutil
import scipy.linalg  # noqa: F401  (numba imports it for any code that calls BLAS, which would cost each child anew)

import arena.games
from arena.plugins.isolation import child, confine
from arena.plugins.isolation.wire import ABORT, REQUEST_SIZE, Ends
from arena.plugins.libraries import editable_packages
from arena.referee.channels import channels
from arena.specs import validate

MAX_TASKS = 64
"""Processes and threads of one plugin."""
MAX_SCRATCH_FILES = 10_000
_TICK = 0.25
_SLACK = 256 * 2**20  # so that a plain allocation always meets the child's own limit first


class Ward:
    """A child, and the line on which the worker hears how it ended. Hanging up ends it."""

    def __init__(self, line: socket.socket, memory_limit: int) -> None:
        self.line, self.memory_limit = line, memory_limit
        self.scratch = tempfile.TemporaryDirectory(prefix="arena-", ignore_cleanup_errors=True)
        memory = psutil.Process().memory_info()
        self.inherited = memory.rss - getattr(memory, "shared", 0)  # a fork starts without the files' pages
        self.pid = os.fork()

    def excess(self, family: list[psutil.Process]) -> str:
        """Which limit it has passed, of those that no limit on a single process can hold."""
        used = tasks = files = 0
        for process in family:
            with suppress(psutil.Error):
                used += max(0, process.memory_info().rss - self.inherited)
                tasks += process.num_threads()
        with suppress(OSError, RecursionError):
            for files, file in enumerate(Path(self.scratch.name).rglob("*")):
                used += file.lstat().st_blocks * 512
                if files > MAX_SCRATCH_FILES:
                    break
        if tasks > MAX_TASKS or files > MAX_SCRATCH_FILES:
            return f"it made more than {MAX_TASKS} processes and threads, or {MAX_SCRATCH_FILES} files"
        if used > self.memory_limit * 2**20 + _SLACK:
            return f"it used more memory than the limit of {self.memory_limit} MB"
        return ""

    def listen(self) -> None:
        with suppress(OSError):
            if self.line.recv(1) == ABORT:
                os.kill(self.pid, signal.SIGABRT)
                deadline = time.monotonic() + 2
                while psutil.Process(self.pid).status() != psutil.STATUS_ZOMBIE and time.monotonic() < deadline:
                    time.sleep(0.002)

    def end(self, cause: str = "") -> None:
        for kill in (os.kill, os.killpg):  # it may not have a group of its own yet
            with suppress(ProcessLookupError, PermissionError):
                kill(self.pid, signal.SIGKILL)
        code = os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])
        with suppress(RecursionError):
            self.scratch.cleanup()
        with self.line, suppress(OSError):
            self.line.sendall((cause or _ending(code)).encode())


def _ending(code: int) -> str:
    if code >= 0:
        return f"the process exited with status {code}"
    return f"the process was killed by signal {-code} ({signal.strsignal(-code)})"


class Server:
    def __init__(
        self, control: int, worker: int, readable: list[str], closed: list[str], editable: dict[str, str]
    ) -> None:
        self.closed = closed
        self.control, self.worker, self.readable = socket.socket(fileno=control), worker, readable
        self.wards: dict[int, Ward] = {}
        self.waiting = select.poll()
        self.waiting.register(control, select.POLLIN)
        child.find_editable(editable)

    def serve(self) -> NoReturn:
        confine.adopt_orphans()
        # On a timer, to be noticed during a long compilation too. PDEATHSIG would follow a thread, not the worker.
        signal.signal(signal.SIGALRM, lambda *_: os.getppid() == self.worker or self.stop())
        signal.signal(signal.SIGTERM, lambda *_: self.stop())
        signal.setitimer(signal.ITIMER_REAL, _TICK, _TICK)
        try:
            confine.protection()  # which loads what the children need for it
            patrolled = time.monotonic()
            while True:
                for ready, _ in self.waiting.poll(1000 * _TICK)[:1]:
                    if ready in self.wards:
                        self.wards[ready].listen()
                        self.end(ready)
                    else:
                        self.start()
                if time.monotonic() > patrolled + _TICK:
                    self.patrol()
                    patrolled = time.monotonic()
        except BaseException:
            sys.excepthook(*sys.exc_info())
        self.stop()

    def start(self) -> None:
        text, descriptors, *_ = socket.recv_fds(self.control, REQUEST_SIZE, 5, socket.MSG_WAITALL)
        if not text:
            self.stop()
        request, (line, *ends) = json.loads(text), descriptors
        for module in request["modules"]:
            with suppress(ImportError):  # the plugin's own import will report it
                import_module(module)
        _warm(*request["game"])
        gc.freeze()  # a collection in the child would copy every page
        ward = Ward(socket.socket(fileno=line), request["memory_limit"])
        if not ward.pid:
            child.main(Ends(*ends), self.readable, self.closed, Path(ward.scratch.name), ward.memory_limit)
        self.wards[line] = ward
        self.waiting.register(line, select.POLLIN)
        for end in ends:
            os.close(end)

    def end(self, line: int, cause: str = "") -> None:
        self.waiting.unregister(line)
        self.wards.pop(line).end(cause)

    def patrol(self) -> None:
        """End the children that died or passed a limit, and the strays of those that are gone."""
        if not self.wards and not _has_children():
            return
        families: dict[int, list[psutil.Process]] = {ward.pid: [] for ward in self.wards.values()}
        for process in psutil.Process().children(recursive=True):
            with suppress(psutil.Error, ProcessLookupError, ChildProcessError):
                if process.pid in families:
                    families[process.pid] += [process] if process.status() != psutil.STATUS_ZOMBIE else []
                elif (session := os.getsid(process.pid)) in families:
                    families[session].append(process)
                    os.waitpid(process.pid, os.WNOHANG)
                else:
                    process.kill()
                    os.waitpid(process.pid, 0)
        for line, ward in list(self.wards.items()):
            family = families[ward.pid]
            if (cause := ward.excess(family)) or all(process.pid != ward.pid for process in family):
                self.end(line, cause)

    def stop(self) -> NoReturn:
        signal.setitimer(signal.ITIMER_REAL, 0)
        try:
            for line, ward in list(self.wards.items()):
                ward.line.close()  # the worker must not take this for the plugin's doing
                self.end(line)
            while _has_children():
                self.patrol()
        finally:
            os._exit(0)


def _has_children() -> bool:
    try:
        os.waitpid(-1, os.WNOHANG)
    except ChildProcessError:
        return False
    return True


@cache
def _warm(name: str = "", *sets: str) -> None:
    """Load the kernels that a player of this game calls, and all else that each child would look up for itself."""
    editable_packages()
    validate(_warm, {"name": name}, "")  # any parameter will do to load pydantic
    if name not in arena.games.GAMES:
        return
    game = arena.games.make_game(name, 2)
    channels(game)
    f, z = game.domain.center, game.moves.center
    game.loss.value(f, z), game.loss.gradient(f, z)
    for shape in (getattr(arena.games, each)(2) for each in sets if each in arena.games.__all__):
        v = np.ones(shape.dimension)
        shape.contains(shape.project(v)), shape.minimize_linear(v)
