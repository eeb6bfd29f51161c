import asyncio
import contextlib
import inspect
import io
import threading

import pytest
from servers import Server, make_site

import riffle
from riffle._streams import ChunkReader


class BlockingAsyncClient:
    """Gives AsyncClient the interface of Client, so that each test covers both."""

    def __init__(self, *arguments, **options):
        async def connect():
            return riffle.AsyncClient(*arguments, **options)

        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._loop.run_forever, daemon=True).start()
        self._client = self._wait(connect())

    def _wait(self, awaitable):
        async def run():
            return await awaitable

        return asyncio.run_coroutine_threadsafe(run(), self._loop).result()

    def _iterate(self, stream):
        try:
            while (value := self._wait(anext(stream, None))) is not None:
                yield value
        finally:
            self._wait(stream.aclose())

    def __getattr__(self, name):
        def method(*arguments, **options):
            result = getattr(self._client, name)(*arguments, **options)
            if not inspect.isasyncgen(result):
                return self._wait(result)
            values = self._iterate(result)
            is_bytes = name in ("stream_bytes", "keystream")
            return io.BufferedReader(ChunkReader(values)) if is_bytes else values

        return method


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    return make_site(tmp_path_factory.mktemp("site"))


@pytest.fixture(scope="session")
def server(site):
    server = Server(site)
    yield server
    server.kill()


@pytest.fixture
def start(site):
    """Starts a server for this test alone."""
    with contextlib.ExitStack() as stack:

        def start(address="127.0.0.1:0", site=site):
            server = Server(site, address)
            stack.callback(server.kill)
            return server

        yield start


@pytest.fixture(params=[riffle.Client, BlockingAsyncClient], ids=["sync", "asyncio"])
def connect(request):
    with contextlib.ExitStack() as stack:
        yield lambda *arguments, **options: stack.enter_context(
            contextlib.closing(request.param(*arguments, **options))
        )


@pytest.fixture
def client(connect, server):
    return connect(server.address)
