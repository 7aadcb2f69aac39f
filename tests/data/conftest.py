import functools
import http.server
import threading

import pytest

from autoaug.data.loading import load_dataset
from autoaug.data.options import DataOptions


@pytest.fixture
def load():
    return lambda source, **options: load_dataset(source, DataOptions(**options))


@pytest.fixture
def save(tmp_path):
    def write(content, name="rows.csv", encoding="utf-8"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return path

    return write


@pytest.fixture
def server(tmp_path):
    """Serves `server.folder` at `server.url`, and lists the paths asked for in `server.asked`."""

    class Handler(http.server.SimpleHTTPRequestHandler):
        def end_headers(self):
            # The Hub's client needs both on a file.
            self.send_header("X-Repo-Commit", "0" * 40)
            self.send_header("ETag", f'"{self.path.encode().hex()[-64:]}"')
            super().end_headers()

        def log_request(self, *_):
            running.asked.append(self.path)

        def log_message(self, *_):
            pass

    folder = tmp_path / "served"
    folder.mkdir()
    running = http.server.ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Handler, directory=folder))
    running.folder, running.url, running.asked = folder, f"http://127.0.0.1:{running.server_port}", []
    threading.Thread(target=running.serve_forever, args=(0.01,), daemon=True).start()
    yield running
    running.shutdown()
    running.server_close()
