import logging
import os
import threading
import uuid

import pytest

from autoaug.registry.store import Registry


@pytest.fixture(scope="module")
def s3():
    """A moto server on loopback, and an environment that leads only there."""
    import s3fs
    from moto.moto_server.werkzeug_app import create_backend_app
    from werkzeug.serving import make_server

    app, one_at_a_time = create_backend_app("s3"), threading.Lock()

    def atomic_app(environ, start_response):
        # S3 checks a condition and writes in one step; moto does so in two.
        with one_at_a_time:
            return list(app(environ, start_response))

    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    server = make_server("127.0.0.1", 0, atomic_app, threaded=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(("AWS_", "FSSPEC_")) or name.lower().endswith("_proxy"):
                patch.delenv(name)
        settings = {
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{server.port}",
            "AWS_ACCESS_KEY_ID": "dummy",
            "AWS_SECRET_ACCESS_KEY": "dummy",
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_CONFIG_FILE": os.devnull,
            "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        }
        for name, value in settings.items():
            patch.setenv(name, value)
        s3fs.S3FileSystem.clear_instance_cache()
        files = s3fs.S3FileSystem()
        files.makedirs("team", exist_ok=True)
        yield files
        s3fs.S3FileSystem.clear_instance_cache()
    server.shutdown()


@pytest.fixture(params=["folder", "s3"])
def registry(request, tmp_path):
    if request.param == "folder":
        return Registry(tmp_path / "team's [policies]")
    request.getfixturevalue("s3")
    return Registry(f"s3://team/{uuid.uuid4().hex}")
