"""Turns concurrent calls for one value into batches.

A call waits only while two others of its lane are in flight, and then goes with all that gathered
meanwhile. So a lone caller never waits.
"""

import asyncio
import copy
import threading
from collections.abc import Awaitable, Callable, Hashable
from dataclasses import dataclass, field
from typing import TypeAlias, TypeVar

import grpc

from riffle._errors import CallError
from riffle._results import TokenBatch
from riffle._tokens import Single

T = TypeVar("T")
_Send: TypeAlias = Callable[[list[Single]], T]

_MAX_IN_FLIGHT = 2


@dataclass
class _Group:
    """Calls that travel together."""

    calls: list[Single] = field(default_factory=list)
    # None if the sender was interrupted.
    outcome: TokenBatch | CallError | None = None

    def join(self, call: Single) -> int:
        self.calls.append(call)
        return len(self.calls) - 1

    def result(self, index: int) -> str:
        if self.outcome is None:
            raise CallError(grpc.StatusCode.CANCELLED, "the call that carried this one was stopped")
        if isinstance(self.outcome, CallError):
            # Raising adds to an exception, so each caller needs its own.
            raise copy.copy(self.outcome)
        return Single.result(self.outcome, index)


@dataclass
class _ThreadLane:
    room: threading.Semaphore = field(default_factory=lambda: threading.Semaphore(_MAX_IN_FLIGHT))
    gathering: tuple[_Group, threading.Event] | None = None
    groups: int = 0


class ThreadMerger:
    """The first thread to join a group sends it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._lanes: dict[Hashable, _ThreadLane] = {}

    def call(self, call: Single, send: _Send[TokenBatch]) -> str:
        with self._lock:
            lane = self._lanes.get(call.lane) or self._lanes.setdefault(call.lane, _ThreadLane())
            if lane.gathering is None:
                lane.gathering = _Group(), threading.Event()
                lane.groups += 1
            group, done = lane.gathering
            index = group.join(call)
        if index > 0:
            done.wait()
            return group.result(index)
        try:
            with lane.room:
                with self._lock:
                    lane.gathering = None
                group.outcome = send(group.calls)
        except CallError as error:
            group.outcome = error
        finally:
            with self._lock:
                if lane.gathering is not None and lane.gathering[0] is group:
                    lane.gathering = None
                lane.groups -= 1
                if lane.groups == 0:
                    del self._lanes[call.lane]
            done.set()
        return group.result(index)


@dataclass
class _TaskLane:
    room: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(_MAX_IN_FLIGHT))
    gathering: tuple[_Group, asyncio.Event] | None = None
    # The event loop holds tasks only weakly.
    senders: set[asyncio.Task[None]] = field(default_factory=set)


class TaskMerger:
    """A task of its own sends each group, so that cancelling one caller harms no other."""

    def __init__(self) -> None:
        self._lanes: dict[Hashable, _TaskLane] = {}

    async def call(self, call: Single, send: _Send[Awaitable[TokenBatch]]) -> str:
        lane = self._lanes.get(call.lane) or self._lanes.setdefault(call.lane, _TaskLane())
        is_first = lane.gathering is None
        group, done = lane.gathering = lane.gathering or (_Group(), asyncio.Event())
        index = group.join(call)

        def finish(sender: asyncio.Task[None]) -> None:
            if lane.gathering is not None and lane.gathering[0] is group:
                lane.gathering = None
            lane.senders.remove(sender)
            if not lane.senders:
                del self._lanes[call.lane]
            done.set()

        if is_first:
            sender = asyncio.create_task(self._send_group(lane, group, send))
            lane.senders.add(sender)
            sender.add_done_callback(finish)
        await done.wait()
        return group.result(index)

    async def _send_group(
        self, lane: _TaskLane, group: _Group, send: _Send[Awaitable[TokenBatch]]
    ) -> None:
        async with lane.room:
            lane.gathering = None
            try:
                group.outcome = await send(group.calls)
            except CallError as error:
                group.outcome = error
