"""The server's life: check the port, warm up, listen, drain, exit."""

import asyncio
import contextlib
import functools
import logging
import os
import resource
import socket
import threading
from collections.abc import Iterator
from typing import Any

import psutil
import uvicorn

from needle import heap, limits, signals
from needle.config import Settings
from needle.errors import AddressError, UsageError
from needle.server import service as services
from needle.server.app import create_app
from needle.server.http.connection import Connection
from needle.server.log import Log

DRAIN_SECONDS = 2.0
LAST_RESORT_SECONDS = 4.7
PARENT_POLL_SECONDS = 0.5


class HttpServer(uvicorn.Server):
    """uvicorn without its signal handling, and without the tick that would wake an idle server."""

    def __init__(self, config: uvicorn.Config) -> None:
        super().__init__(config)
        self.listening, self.closing = asyncio.Event(), asyncio.Event()

    @contextlib.contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield

    async def main_loop(self) -> None:
        self.listening.set()
        await self.closing.wait()


async def serve(settings: Settings, tools: str, log: Log) -> None:
    logging.getLogger().addHandler(log)
    _allow_open_files(2 * limits.CONNECTIONS + 64)
    stop = _stop_request(log)
    watcher = asyncio.create_task(_watch(_parent(settings.parent_pid), stop)) if settings.parent_pid else None
    # A busy port is reported before the model loads. It is not held meanwhile: apps poll it to see if we are
    # ready, and macOS neither accepts nor refuses a connection to a port that is bound and not listening.
    _bind(settings).close()
    async with contextlib.AsyncExitStack() as stack:
        starting = asyncio.create_task(stack.enter_async_context(services.running(settings, tools, log)))
        await _first_of(starting, stop)
        if starting.cancel():
            await asyncio.wait([starting])
        else:
            with _bind(settings) as listener:
                await _serve_until(stop, listener, starting.result(), log)
    if watcher:
        watcher.cancel()


async def _serve_until(
    stop: asyncio.Future[str], listener: socket.socket, service: services.Service, log: Log
) -> None:
    # asyncio's loop and h11: uvloop aborts if the standard streams are closed, and httptools loses the body
    # of a request that offers `Upgrade: h2c`.
    config = uvicorn.Config(
        create_app(service, log),
        http=functools.partial(Connection, log=log),  # type: ignore[arg-type]
        ws="none",
        lifespan="off",
        log_config=None,
        access_log=False,
        proxy_headers=False,
        timeout_keep_alive=limits.SEND_SECONDS,
    )
    server = HttpServer(config)
    heap.settle()
    with _address_errors(service.settings):
        listener.listen()
    serving = asyncio.create_task(server.serve([listener]))
    await _first_of(serving, asyncio.create_task(server.listening.wait()))
    host, port = listener.getsockname()[:2]
    address, worker = f"[{host}]" if ":" in host else host, service.supervisor.worker
    log.announce(f"needle serving on http://{address}:{port} ({worker.model_name} on {worker.device})")

    await _first_of(serving, stop, service.supervising)
    server.closing.set()
    await asyncio.wait([serving], timeout=DRAIN_SECONDS)
    for connection in list(server.server_state.connections):
        if isinstance(connection, Connection):
            connection.refuse_if_still_sending()
    # Ending the engine answers whatever is still in hand with a 503.
    if service.supervising.cancel():
        await asyncio.wait([serving], timeout=0.5)
    elif not stop.done():
        service.supervising.result()


async def _first_of(*awaited: asyncio.Future[Any]) -> None:
    await asyncio.wait(awaited, return_when=asyncio.FIRST_COMPLETED)


def _stop_request(log: Log) -> asyncio.Future[str]:
    """A future that a signal resolves. From then on the process has a fixed time to live."""
    loop = asyncio.get_running_loop()
    stop: asyncio.Future[str] = loop.create_future()

    def on_stop(_: object) -> None:
        log.event("stopping", cause=stop.result())
        last_resort = threading.Timer(LAST_RESORT_SECONDS, os._exit, [0])
        last_resort.daemon = True
        last_resort.start()

    stop.add_done_callback(on_stop)
    for number in signals.stopping():
        loop.add_signal_handler(number, _resolve, stop, number.name)
    return stop


def _resolve(stop: asyncio.Future[str], cause: str) -> None:
    if not stop.done():
        stop.set_result(cause)


def _parent(pid: int) -> psutil.Process:
    try:
        return psutil.Process(pid)
    except psutil.NoSuchProcess as error:
        raise UsageError(f"--parent-pid: there is no process {pid}") from error


async def _watch(parent: psutil.Process, stop: asyncio.Future[str]) -> None:
    with contextlib.suppress(psutil.NoSuchProcess):
        while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
            await asyncio.sleep(PARENT_POLL_SECONDS)
    _resolve(stop, "the parent process ended")


def _bind(settings: Settings) -> socket.socket:
    with _address_errors(settings):
        # Without IPPROTO_TCP, asyncio would not set TCP_NODELAY.
        options = socket.getaddrinfo(
            settings.host, settings.port, type=socket.SOCK_STREAM, proto=socket.IPPROTO_TCP
        )
        family, kind, proto, _, address = min(options, key=lambda option: option[0] != socket.AF_INET)
        listener = socket.socket(family, kind, proto)
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind(address)
    return listener


@contextlib.contextmanager
def _address_errors(settings: Settings) -> Iterator[None]:
    try:
        yield
    except (OSError, UnicodeError) as error:
        cause, where = getattr(error, "strerror", error), f"{settings.host}:{settings.port}"
        raise AddressError(f"cannot listen on {where}: {cause}; choose another --port or --host") from error


def _allow_open_files(wanted: int) -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= soft < wanted:
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted if hard < 0 else min(wanted, hard), hard))
