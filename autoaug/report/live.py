"""Serving a run's page while the run is live. It reads the run's folder, and only for an open tab."""

import asyncio
import json
import logging
import secrets
import socket
import threading
from concurrent.futures import Future
from contextlib import suppress

from aiohttp import web

from autoaug.errors import AutoaugError
from autoaug.report.page import render
from autoaug.report.visitors import is_another_users
from autoaug.runs.folder import RunFolder
from autoaug.runs.summary import Progress, Summary

_LOOPBACK = "127.0.0.1"
_OWN_NAMES = (_LOOPBACK, "localhost")
_POLL_SECONDS = 1.0
_LAST_WORD_SECONDS = 3.0  # A tab that reads nothing can't hold the process up for longer.
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


class LivePage:
    """Its address holds a secret, which is stored nowhere. Other users and other web pages can't guess it."""

    def __init__(self, folder: RunFolder, is_saved_at_end: bool = False) -> None:
        self._folder = folder
        self._is_saved_at_end = is_saved_at_end
        self._path = f"/{secrets.token_urlsafe(16)}/"
        self._socket = socket.create_server((_LOOPBACK, 0))
        self._port = self._socket.getsockname()[1]
        self.url = f"http://{_LOOPBACK}:{self._port}{self._path}"
        self._closing = asyncio.Event()
        self._loop: Future[asyncio.AbstractEventLoop] = Future()
        self._thread = threading.Thread(target=lambda: asyncio.run(self._serve()), daemon=True)
        self._thread.start()

    def close(self) -> None:
        """Each open tab first gets the run as it ended, and keeps that."""
        self._loop.result().call_soon_threadsafe(self._closing.set)
        self._thread.join()

    async def _serve(self) -> None:
        self._loop.set_result(asyncio.get_running_loop())
        app = web.Application()
        app.router.add_get("/{path:.*}", self._answer)
        # What strangers send is no news for the user's terminal.
        unheard = logging.Logger(__name__, logging.CRITICAL)
        runner = web.AppRunner(app, logger=unheard, access_log=None, handler_cancellation=True)
        await runner.setup()
        await web.SockSite(runner, self._socket).start()
        await self._closing.wait()
        with suppress(TimeoutError):
            await asyncio.wait_for(runner.cleanup(), _LAST_WORD_SECONDS)

    async def _answer(self, request: web.Request) -> web.StreamResponse:
        if not self._may_see(request):
            raise web.HTTPForbidden(
                text="Open the whole address that autoaug printed, as the user who ran it."
            )
        try:
            if "follow" in request.query:
                return await self._follow(request)
            return web.Response(
                body=self._page().encode(errors="backslashreplace"),
                content_type="text/html",
                headers=_HEADERS,
            )
        except AutoaugError as error:
            raise web.HTTPInternalServerError(text=str(error), headers=_HEADERS) from None

    def _may_see(self, request: web.Request) -> bool:
        return (
            secrets.compare_digest(ascii(request.path), ascii(self._path))
            # Another site can point its own name at this machine. Any port will do, for a tunnel's sake.
            and request.host.partition(":")[0] in _OWN_NAMES
            and not is_another_users(request.get_extra_info("peername")[1], self._port)
        )

    async def _follow(self, request: web.Request) -> web.StreamResponse:
        """Server-sent events, each a whole page. A tab in the background gets them too, unlike a timer's."""
        response = web.StreamResponse(headers=_HEADERS | {"Content-Type": "text/event-stream"})
        await response.prepare(request)
        shown = None
        while True:
            is_last = self._closing.is_set()
            state = self._folder.written_at(Progress), self._folder.written_at(Summary)
            if state != shown or is_last:
                await response.write(f"data: {json.dumps(self._page())}\n\n".encode())
            if is_last:
                return response
            shown = state
            with suppress(TimeoutError):
                await asyncio.wait_for(self._closing.wait(), _POLL_SECONDS)

    def _page(self) -> str:
        return render(self._folder, live=True, is_saved_at_end=self._is_saved_at_end)
