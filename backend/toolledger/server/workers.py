"""Several server processes on the same sockets."""

import asyncio
import logging
import multiprocessing
import os
import shutil
import signal
import socket
import sys
from collections.abc import Callable
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess

import uvloop

from toolledger.common.errors import ToolledgerError
from toolledger.config import Config
from toolledger.server.logs import start_logging
from toolledger.server.options import ServeOptions

log = logging.getLogger(__name__)


def supervise(
    count: int, options: ServeOptions, config: Config, sockets: list[socket.socket], ready: Callable[[], object]
) -> None:
    """Replace any worker that dies, until a signal raises SystemExit here."""
    metrics = options.data_dir / "metrics"
    shutil.rmtree(metrics, ignore_errors=True)
    metrics.mkdir(mode=0o700)
    os.environ["PROMETHEUS_MULTIPROC_DIR"] = str(metrics)
    spawn = multiprocessing.get_context("spawn")
    workers: dict[Connection, BaseProcess] = {}

    def start() -> None:
        # Each end of the pipe reads as closed when the other's process is gone, however it went.
        ours, theirs = spawn.Pipe()
        workers[ours] = spawn.Process(target=_work, args=(options, config, sockets, theirs))
        workers[ours].start()
        theirs.close()

    try:
        for _ in range(count):
            start()
        if not all(_has_started(pipe) for pipe in workers):
            raise ToolledgerError("a worker could not start; the log above says why")
        ready()
        while True:
            wait(list(workers))
            for pipe in [pipe for pipe in workers if pipe.poll() and not _has_started(pipe)]:
                worker = workers.pop(pipe)
                worker.join()
                log.warning("Worker %s ended with status %s; starting another", worker.pid, worker.exitcode)
                start()
    finally:
        for listener in sockets:
            listener.close()
        for pipe in workers:
            pipe.close()
        for worker in workers.values():
            worker.join()


def _has_started(pipe: Connection) -> bool:
    try:
        return bool(pipe.recv())
    except (EOFError, OSError):
        return False


def _work(options: ServeOptions, config: Config, sockets: list[socket.socket], parent: Connection) -> None:
    from toolledger.server.process import serve

    def stop() -> None:
        asyncio.get_running_loop().remove_reader(parent.fileno())
        signal.raise_signal(signal.SIGTERM)

    def ready() -> None:
        asyncio.get_running_loop().add_reader(parent.fileno(), stop)
        parent.send(True)

    start_logging(as_json=options.json_logs)
    try:
        uvloop.run(serve(options, config, sockets, ready))
    except ToolledgerError as error:
        log.error("%s", error)
        sys.exit(1)
