"""`tilewave serve`: the app, for this machine only."""

import argparse
import errno
import shutil
import threading
import webbrowser
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote, urlsplit

from tilewave.cli.site import site_folder
from tilewave.core.errors import InputError

HOST = "127.0.0.1"
# Browsers keep their cache by port, so the same one each time starts faster.
USUAL_PORT = 8453
ANY_PORT = 0
HIGHEST_PORT = 65535
# The system's own table cannot be trusted: on Windows it may call JavaScript plain text.
MEDIA_TYPES = {
    "": "text/plain; charset=utf-8",
    ".css": "text/css; charset=utf-8",
    ".html": "text/html; charset=utf-8",
    ".js": "text/javascript; charset=utf-8",
    ".json": "application/json",
    ".png": "image/png",
    ".py": "text/plain; charset=utf-8",
    ".svg": "image/svg+xml",
    ".txt": "text/plain; charset=utf-8",
    ".wasm": "application/wasm",
}


def add_parser(subparsers: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    summary = f"serve the app on {HOST} and open it"
    parser = subparsers.add_parser("serve", help=summary, description=summary)
    parser.add_argument(
        "--port", type=int, metavar="N", help=f"default: {USUAL_PORT}, or a free one if it is taken"
    )
    parser.add_argument("--no-open", action="store_true", help="do not open a browser")
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    with site_folder() as site, _listen(site, arguments.port) as server:
        print(f"Tilewave is at {server.url} (Ctrl-C stops it)", flush=True)
        if not arguments.no_open:
            # Some browsers keep this call waiting until they close.
            threading.Thread(target=webbrowser.open, args=[server.url], daemon=True).start()
        with suppress(KeyboardInterrupt):
            server.serve_forever()


class SiteServer(ThreadingHTTPServer):
    """Serves the files that a folder holds now. A request is looked up, never joined to a path."""

    request_queue_size = 64

    def __init__(self, site: Path, port: int = ANY_PORT) -> None:
        super().__init__((HOST, port), _FileHandler)
        self.url = f"http://{HOST}:{self.server_port}/"
        self.files = {
            f"/{path.relative_to(site).as_posix()}": path
            for path in site.rglob("*")
            if path.is_file()
        }


def _listen(site: Path, port: int | None) -> SiteServer:
    if port is not None and not ANY_PORT <= port <= HIGHEST_PORT:
        raise InputError(f"There is no port {port}. Choose one from 1024 to {HIGHEST_PORT}.")
    wanted = USUAL_PORT if port is None else port
    try:
        return SiteServer(site, wanted)
    except OSError as error:
        if port is None and error.errno == errno.EADDRINUSE:
            return SiteServer(site)
        raise InputError(
            f"Cannot listen on port {wanted}: {error.strerror}. Choose another with --port."
        ) from error


class _FileHandler(BaseHTTPRequestHandler):
    server: SiteServer
    # Chromium ignores the ETag of an HTTP/1.0 answer, and would fetch everything at every visit.
    protocol_version = "HTTP/1.1"
    # On a connection that stays open, a small file would otherwise wait for its headers' receipt.
    disable_nagle_algorithm = True

    def handle(self) -> None:
        # A browser drops its connections whenever a tab is closed or reloaded.
        with suppress(ConnectionError):
            super().handle()

    def do_GET(self) -> None:
        if file := self._send_headers():
            with file.open("rb") as content:
                shutil.copyfileobj(content, self.wfile)

    def do_HEAD(self) -> None:
        self._send_headers()

    def _send_headers(self) -> Path | None:
        """Return the file whose content is to follow, if any."""
        path = unquote(urlsplit(self.path).path)
        file = self.server.files.get(f"{path}index.html" if path.endswith("/") else path)
        if file is None:
            self.send_error(HTTPStatus.NOT_FOUND)
            return None
        status = file.stat()
        tag = f'"{status.st_mtime_ns}-{status.st_size}"'
        is_cached = self.headers["If-None-Match"] == tag
        self.send_response(HTTPStatus.NOT_MODIFIED if is_cached else HTTPStatus.OK)
        self.send_header("Content-Type", MEDIA_TYPES.get(file.suffix, "application/octet-stream"))
        self.send_header("Content-Length", str(status.st_size))
        self.send_header("Cache-Control", "no-cache")
        self.send_header("ETag", tag)
        self.end_headers()
        return None if is_cached else file

    def log_message(self, format: str, *args: object) -> None:
        """Keep the terminal quiet."""
