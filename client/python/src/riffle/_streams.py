"""What a stream needs to resume, to time out, and to be read as a file."""

import abc
import io
import threading
import time
from collections.abc import Callable, Generator
from typing import Any, Generic, TypeVar

import grpc

from riffle._connection import Call
from riffle._errors import CallError

Chunk = TypeVar("Chunk")


class Cursor(abc.ABC, Generic[Chunk]):
    """A place in a stream. `call` always asks for what has not arrived yet."""

    def __init__(self, call: Call) -> None:
        self.call = call

    @abc.abstractmethod
    def advance(self, response: Any) -> Chunk:
        """Moves past `response`, and returns its contents."""

    @abc.abstractmethod
    def is_done(self) -> bool: ...


def ended_early() -> CallError:
    return CallError(grpc.StatusCode.UNAVAILABLE, "the stream ended early")


class Watchdog:
    """Cancels a blocking read that takes too long. gRPC can time only a whole stream."""

    def __init__(self, timeout: float, cancel: Callable[[], object]) -> None:
        self.has_fired = False
        self._timeout = timeout
        self._cancel = cancel
        self._reading_since: float | None = None
        self._stopped = threading.Event()
        threading.Thread(target=self._watch, name="riffle-watchdog", daemon=True).start()

    def read(self, responses: Any) -> Any:
        """Returns the next response, or None at the end."""
        self._reading_since = time.monotonic()
        try:
            return next(responses, None)
        finally:
            self._reading_since = None

    def stop(self) -> None:
        self._stopped.set()

    def _watch(self) -> None:
        left = self._timeout
        while not self._stopped.wait(left):
            since = self._reading_since
            left = self._timeout - (0 if since is None else time.monotonic() - since)
            if left <= 0:
                self.has_fired = True
                self._cancel()
                return


class ChunkReader(io.RawIOBase):
    """Reads the chunks of a generator as a file."""

    def __init__(self, chunks: Generator[bytes, None, None]) -> None:
        self._chunks = chunks
        self._unread = memoryview(b"")
        self._failure: BaseException | None = None

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        # A generator that has raised looks finished, and that must not pass for the end.
        if self._failure is not None:
            raise self._failure
        while not self._unread:
            try:
                self._unread = memoryview(next(self._chunks))
            except StopIteration:
                return 0
            except BaseException as error:
                self._failure = error
                raise
        size = min(len(buffer), len(self._unread))
        buffer[:size] = self._unread[:size]
        self._unread = self._unread[size:]
        return size

    def close(self) -> None:
        self._chunks.close()
        super().close()
