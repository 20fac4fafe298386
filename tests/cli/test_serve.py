import re
import signal
import subprocess
import sys
import threading
from contextlib import closing
from http.client import HTTPConnection

import pytest

from tilewave.cli.main import main
from tilewave.cli.serve import SiteServer


def get(port, path, headers=None):
    with closing(HTTPConnection("127.0.0.1", port)) as connection:
        connection.request("GET", path, headers=headers or {})
        response = connection.getresponse()
        return response.status, response.headers, response.read()


@pytest.fixture
def port(tmp_path):
    (tmp_path / "site/js").mkdir(parents=True)
    for name in ["site/index.html", "site/js/a b.js", "site/a.wasm", "outside.txt"]:
        (tmp_path / name).write_text(name)
    with SiteServer(tmp_path / "site") as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server.server_port
        server.shutdown()


@pytest.mark.parametrize(
    ("path", "name", "media_type"),
    [
        ("/?backend=cpu", "index.html", "text/html"),
        ("/js/a%20b.js", "js/a b.js", "text/javascript"),
        ("/a.wasm", "a.wasm", "application/wasm"),
    ],
)
def test_files_come_with_their_media_type(port, path, name, media_type):
    status, headers, body = get(port, path)
    assert (status, headers.get_content_type(), body.decode()) == (200, media_type, f"site/{name}")


@pytest.mark.parametrize("path", ["/js/", "/js", "/missing", "/../outside.txt"])
def test_nothing_but_the_sites_files_is_served(port, path):
    assert get(port, path)[0] == 404


def test_the_server_listens_on_loopback_alone(tmp_path):
    with SiteServer(tmp_path) as server:
        assert server.socket.getsockname()[0] == "127.0.0.1"


def test_a_cached_file_is_sent_again_only_once_it_changes(port, tmp_path):
    condition = {"If-None-Match": get(port, "/")[1]["ETag"]}
    assert get(port, "/", condition)[0] == 304
    (tmp_path / "site/index.html").write_text("new")
    assert get(port, "/", condition)[2] == b"new"


def test_answers_are_in_the_http_version_whose_tags_chromium_trusts(port):
    with closing(HTTPConnection("127.0.0.1", port)) as connection:
        connection.request("GET", "/")
        assert connection.getresponse().version == 11


def test_an_unusable_port_is_bad_input(port, capsys):
    for unusable in [port, 70000]:
        assert main(["serve", "--no-open", "--port", str(unusable)]) == 2
        assert f"port {unusable}" in capsys.readouterr().err


def test_the_command_serves_the_app_until_ctrl_c():
    with subprocess.Popen(
        [sys.executable, "-m", "tilewave", "--no-open", "--port", "0"],
        stdout=subprocess.PIPE,
        text=True,
        # A test run that was started in the background passes on an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            port = int(re.search(r"http://127\.0\.0\.1:(\d+)/", process.stdout.readline())[1])
            assert b"Tilewave" in get(port, "/")[2]
        finally:
            process.send_signal(signal.SIGINT)
    assert process.returncode == 0
