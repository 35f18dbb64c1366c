"""Against a server on this machine.

The archives in data/ were made by Info-ZIP with `zip -s 64k -r`, one of them with `-fz` for Zip64, from `content`.
"""

import hashlib
import io
import shutil
import signal
import subprocess
import sys
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import pytest
from killer import whole_and_killed

import seldkit
from seldkit import SeldkitError
from seldkit.datasets import catalogue

DATA = Path(__file__).parent / "data"


def content(number):
    return hashlib.shake_128(bytes([number])).digest(45_000) + bytes(5000)


def zipped(members):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return stream.getvalue()


@pytest.fixture
def site(monkeypatch):
    site = SimpleNamespace(files={}, cut={}, ranges=True, requests=[])

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            name = self.path.removeprefix("/records/7/files/")
            if name not in site.files:
                return self.send_error(404)
            start = int(self.headers.get("Range", "bytes=0-")[6:-1]) * site.ranges
            site.requests.append((name, start))
            self.send_response(206 if start else 200)
            self.send_header("Content-Length", len(site.files[name]) - start)
            self.end_headers()
            self.wfile.write(site.files[name][start : site.cut.get(name)])

        def log_message(self, *_):
            pass

    def publish(stem="foa_dev", labels=None):
        site.files = {"metadata_dev.zip": zipped(labels or {"metadata_dev/0.csv": "1,2,0,10,0\n"})}
        site.files |= {path.name: path.read_bytes() for path in sorted(DATA.glob(f"{stem}.z*"))}
        record = catalogue._record(7, {name: hashlib.md5(data).hexdigest() for name, data in site.files.items()})
        monkeypatch.setitem(catalogue.RELEASES, "tiny", catalogue.Release("Tiny set", "CC0", record))

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.handle_error = lambda *_: None  # Asking for a size hangs up early.
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        site.url, site.publish = f"http://127.0.0.1:{server.server_port}", publish
        site.download = lambda folder: seldkit.download("tiny", folder, server=site.url, progress=False)
        publish()
        yield site
        server.shutdown()


def assert_complete(folder):
    assert [(folder / "foa_dev" / f"{n}.wav").read_bytes() for n in range(3)] == [content(n) for n in range(3)]
    assert (folder / "metadata_dev" / "0.csv").exists()
    assert not [path for path in folder.rglob("*") if path.suffix in (".zip", ".z01", ".part", ".tmp")]


@pytest.mark.parametrize("stem", ["foa_dev", "zip64"])
def test_a_split_archive_is_unpacked_once(site, cli, tmp_path, stem):
    site.publish(stem)
    assert len(site.files) == 4
    status, _, said = cli("download", "tiny", tmp_path, "--server", site.url)
    assert status == 0
    assert "Licence: CC0" in said
    assert "Size:" in said
    assert_complete(tmp_path)
    site.requests.clear()
    site.download(tmp_path)
    assert site.requests == []


@pytest.mark.parametrize("ranges", [True, False])
def test_a_cut_off_download_continues_and_keeps_finished_parts(site, tmp_path, ranges):
    site.cut, site.ranges = {"foa_dev.z02": 1000}, ranges
    with pytest.raises(SeldkitError, match=r"foa_dev\.z02.*cut off"):
        site.download(tmp_path)
    site.cut, site.requests = {}, []
    site.download(tmp_path)
    assert_complete(tmp_path)
    assert {name for name, _ in site.requests} == {"foa_dev.z02", "foa_dev.zip"}
    assert (("foa_dev.z02", 1000) in site.requests) == ranges


def test_a_wrong_checksum_is_discarded(site, tmp_path):
    site.files["foa_dev.z01"] = site.files["foa_dev.z01"][::-1]
    with pytest.raises(SeldkitError, match=r"foa_dev\.z01: has the MD5"):
        site.download(tmp_path)
    assert not (tmp_path / "foa_dev").exists()
    site.publish()
    site.download(tmp_path)
    assert_complete(tmp_path)


def test_a_missing_file_is_named(site, tmp_path):
    del site.files["foa_dev.zip"]
    with pytest.raises(SeldkitError, match=r"foa_dev\.zip.*404"):
        site.download(tmp_path)


def test_free_space_is_checked_first(site, tmp_path, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=200_000))
    with pytest.raises(SeldkitError, match="Make room"):
        site.download(tmp_path)
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


@pytest.mark.parametrize("name", ["../escaped.txt", "{}/escaped.txt", "link/escaped.txt"])
def test_nothing_lands_outside_the_folder(site, tmp_path, name):
    (tmp_path / "set").mkdir()
    (tmp_path / "set" / "link").symlink_to(tmp_path)
    site.publish(labels={"fine.txt": "", name.format(tmp_path): "!"})
    with pytest.raises(SeldkitError, match="outside"):
        site.download(tmp_path / "set")
    assert not (tmp_path / "escaped.txt").exists()
    assert not (tmp_path / "set" / "fine.txt").exists()


def test_a_users_file_is_not_overwritten(site, tmp_path):
    (tmp_path / "foa_dev").mkdir()
    (tmp_path / "foa_dev" / "1.wav").write_text("mine")
    with pytest.raises(SeldkitError, match=r"1\.wav: differs"):
        site.download(tmp_path)
    assert (tmp_path / "foa_dev" / "1.wav").read_text() == "mine"


def test_the_catalogue_has_the_published_checksums(shared):
    rows = (shared / "datasets.md").read_text().splitlines()
    for release in catalogue.RELEASES.values():
        for record in filter(None, (release.development, release.evaluation)):
            for name, md5 in (part for archive in record.archives for part in archive.items()):
                assert any(f"`{name}`" in row and md5 in row for row in rows)


def test_failing_writes_and_kills_lose_nothing_and_leave_nothing_half_written(site, tmp_path):
    record = catalogue.RELEASES["tiny"]
    program = (
        "import resource, signal, sys, seldkit; from seldkit.datasets.catalogue import *;"
        f"RELEASES['tiny'] = {record!r};"
        "signal.signal(signal.SIGXFSZ, getattr(signal, sys.argv[3]));"
        "resource.setrlimit(resource.RLIMIT_CORE, (0, 0));"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (int(sys.argv[2]),) * 2);"
        f"seldkit.download('tiny', sys.argv[1], server={site.url!r})"
    )

    def break_off(limit_bytes, action):
        """By default the signal kills the process in the middle of a write. Ignored, it makes the write fail."""
        run = subprocess.run(
            [sys.executable, "-B", "-c", program, tmp_path, str(limit_bytes), action], stderr=subprocess.PIPE
        )
        assert run.returncode == -signal.SIGXFSZ if action == "SIG_DFL" else b"too large" in run.stderr
        assert not list(tmp_path.glob("foa_dev/*.wav"))

    break_off(20_000, "SIG_DFL")
    break_off(40_000, "SIG_IGN")
    assert ("foa_dev.z01", 20_000) in site.requests
    for name, data in site.files.items():  # As if only the unpacking were left.
        if name.startswith("foa"):
            (tmp_path / ".seldkit-download" / "tiny" / name).write_bytes(data)
    (tmp_path / ".seldkit-download" / "tiny" / "foa_dev.z01.part").unlink()
    break_off(30_000, "SIG_IGN")
    break_off(30_000, "SIG_DFL")
    site.download(tmp_path)
    assert [(tmp_path / "foa_dev" / f"{n}.wav").read_bytes() for n in range(3)] == [content(n) for n in range(3)]


def test_kills_at_random_moments_leave_the_same_files(site, tmp_path):
    setup = "import seldkit.datasets.downloading; from seldkit.datasets.catalogue import *;"
    setup += f"RELEASES['tiny'] = {catalogue.RELEASES['tiny']!r}"
    call = f"seldkit.download('tiny', out, server={site.url!r}, progress=False)"
    whole, killed = whole_and_killed(setup, call, tmp_path)
    assert killed == whole
    assert killed["foa_dev/2.wav"] == content(2)


def test_parts_that_a_kill_left_after_unpacking_are_removed(site, tmp_path):
    site.download(tmp_path)
    (tmp_path / ".seldkit-download" / "tiny" / "foa_dev.z01").write_bytes(site.files["foa_dev.z01"])
    site.download(tmp_path)
    assert_complete(tmp_path)
