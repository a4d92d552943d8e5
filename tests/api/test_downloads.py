import hashlib
import http.server
import threading
import zipfile
from functools import partial

import pytest

import trivium
from trivium.api import downloads


@pytest.fixture
def publisher(tmp_path, monkeypatch):
    site = tmp_path / "site"
    site.mkdir()
    (site / "a.json").write_text("[]")
    with zipfile.ZipFile(site / "x.zip", "w") as archive:
        for name in ("top/x.conllu", "../escaped.conllu", "top/other.md"):
            archive.writestr(name, name)
    handler = partial(http.server.SimpleHTTPRequestHandler, directory=site)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        root, blank = (
            f"http://127.0.0.1:{server.server_port}",
            {"about": "", "licence": "", "name": ""},
        )
        entries = [
            {"pattern": "fixed", "files": {f"{root}/a.json": hashlib.sha256(b"[]").hexdigest()}},
            {"pattern": "tree-(.)", "files": {root + "/{0}.zip": ""}, "keep": ["*.conllu"]},
        ]
        monkeypatch.setattr(downloads, "catalogue", lambda: [blank | entry for entry in entries])
        monkeypatch.setenv("TRIVIUM_CACHE", str(tmp_path / "cache"))
        yield site
        server.shutdown()


def test_a_file_is_verified_and_fetched_once(publisher):
    (publisher / "a.json").write_text("{}")
    with pytest.raises(trivium.TriviumError, match="checksum"):
        trivium.download("fixed")
    (publisher / "a.json").write_text("[]")
    [path] = trivium.download("fixed")
    (publisher / "a.json").unlink()
    assert trivium.download("fixed") == [path]


def test_an_archive_stays_inside_its_folder(publisher, tmp_path):
    out = tmp_path / "out"
    assert trivium.download("tree-x", out) == [out / "x.conllu", out / "escaped.conllu"]
    (out / "x.conllu").write_text("edited")
    with pytest.raises(trivium.InputError, match="is different"):
        trivium.download("tree-x", out)
    with pytest.raises(trivium.InputError, match="has nothing at"):
        trivium.download("tree-y")


def test_names_fill_the_addresses():
    [url] = downloads.find_source("tatoeba-fr-de").checksums
    assert url.endswith("/de-fr.txt.zip")
    for entry in downloads.catalogue():
        assert downloads.find_source(entry["name"]).about == entry["about"]
