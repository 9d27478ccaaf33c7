"""Downloads, against a hub on this machine that has no models."""

import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from kbcheck.search.models import DEFAULT_EMBEDDER, MethodUnavailableError
from tests.support import PROJECT, spawn, write

CAFE = PROJECT / "examples" / "cafe"


@pytest.fixture
def hub(tmp_path):
    """The environment that points at it, with an empty cache, and the paths it was asked for."""
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(404)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        yield (
            {
                "HF_ENDPOINT": address,
                "HF_HUB_CACHE": str(tmp_path / "hub"),
                "HF_HUB_OFFLINE": "0",
                "NO_PROXY": "127.0.0.1",
            },
            asked,
        )
        server.shutdown()


def test_compare_downloads_nothing_unasked(hub):
    environment, asked = hub
    run = spawn("compare", CAFE / "gold.tsv", env=environment)
    assert (run.code, run.err, asked) == (0, "", [])
    assert f"not run: the model {DEFAULT_EMBEDDER} is not downloaded; --download fetches it" in run.out


@pytest.mark.parametrize("flags", [["--download"], ["--model", DEFAULT_EMBEDDER], ["--methods", "dense"]])
def test_a_download_is_announced_and_its_failure_explained(hub, flags):
    environment, asked = hub
    run = spawn("compare", CAFE / "gold.tsv", *flags, env=environment)
    assert f"downloading {DEFAULT_EMBEDDER}" in run.err
    assert f"not run: the model {DEFAULT_EMBEDDER} is not a folder, and could not be downloaded" in run.out
    assert asked.count(f"/api/models/{DEFAULT_EMBEDDER}") == 1


def test_a_copy_that_may_lack_its_pooling_config_is_not_taken_as_whole(hub, tmp_path):
    environment, _ = hub
    snapshot = {
        f"snapshots/abc/{name}": "{}" for name in ("config.json", "tokenizer.json", "model.safetensors")
    }
    write(
        tmp_path / "hub" / f"models--{DEFAULT_EMBEDDER.replace('/', '--')}", {"refs/main": "abc", **snapshot}
    )
    assert "is not downloaded" in spawn("compare", CAFE / "gold.tsv", env=environment).out


@pytest.mark.parametrize("model", ["./absent", "plain-word", "a/b/c"])
def test_a_missing_folder_is_not_looked_for_on_the_hub(scorer, model):
    with pytest.raises(MethodUnavailableError, match="neither a folder nor a hub name"):
        scorer("dense", embedder=model)
