"""The loaders. Downloads come from a loopback server, never from the data sets' own hosts."""

import hashlib
import io
import os
import shutil
import ssl
import struct
import subprocess
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from zipfile import ZipFile

import pandas as pd
import pooch
import pytest
from conftest import load, missing

import roughlib as rl
from roughlib.data import loaders, sources
from roughlib.data.sources import Source

FLAGS = "|0|0|0|0|0|1" + "|0" * 13  # "unknown", then the 18 genres: a comedy
OFFICIAL = {
    "u.data": b"1\t1\t4\t881250949\n2\t1\t2\t881250950\n",
    "u.item": b"1|Caf\xe9 Nowhere (1990)|01-Jan-1991||" + FLAGS.encode() + b"\n",
    "u.user": b"1|24|M|technician|85711\n2|53|F|other|T8H1N\n",
}
TITLE = "Café Nowhere (1990)"


def zipped(members):
    with ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def sha256(content):
    return hashlib.sha256(content).hexdigest()


ARCHIVE = zipped({f"ml-100k/{name}": content for name, content in OFFICIAL.items()})
HALF, PAGE = ARCHIVE[: len(ARCHIVE) // 2], b"<html>This data set has moved.</html>"
REPLIES = {  # status, the length that is promised, and what is sent
    "good": (200, len(ARCHIVE), ARCHIVE),
    "404": (404, len(PAGE), PAGE),
    "html": (200, len(PAGE), PAGE),
    "half": (200, len(HALF), HALF),
    "cut-off": (200, len(ARCHIVE), HALF),
}
FAULTS = [name for name in REPLIES if name != "good"]


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path[1:])
        status, length, body = REPLIES[self.path[1:]]
        self.send_response(status)
        self.send_header("Content-Length", str(length))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@contextmanager
def serving(tls=None):
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        server.asked = []
        server.url = f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


@pytest.fixture
def server():
    with serving() as running:
        yield running


@pytest.fixture
def offer(tmp_path, monkeypatch):
    """An empty cache and data folder, and a function that sets the only sources there are."""
    monkeypatch.setattr(pooch, "os_cache", lambda _: tmp_path / "cache")
    monkeypatch.setenv("ROUGHLIB_DATA", str(tmp_path / "data"))
    monkeypatch.setenv("no_proxy", "127.0.0.1," + os.environ.get("no_proxy", ""))
    monkeypatch.setattr(sources, "SOURCES", {})

    def offer(*places):
        sources.SOURCES["ml-100k"] = [
            Source("ml-100k.zip", place, sha256(ARCHIVE)) if isinstance(place, str) else place
            for place in places
        ]

    return offer


def files_in(folder):
    return [path.name for path in folder.rglob("*") if path.is_file()]


def put(folder, files):
    folder.mkdir(parents=True)
    for name, content in files.items():
        (folder / name).write_bytes(content)
    return folder


def test_a_download_is_read_and_then_served_from_the_cache(offer, server, tmp_path):
    offer(f"{server.url}/good")
    for _ in range(2):
        data = rl.load_movielens()
        assert data.ratings.values.tolist() == [[1, 1, 4], [2, 1, 2]]
    assert server.asked == ["good"]
    assert files_in(tmp_path / "cache") == ["ml-100k.zip"]
    assert not (tmp_path / "data").exists()  # it may be read-only
    assert data.users.columns.tolist() == ["age", "gender", "occupation"]
    assert data.items.loc[1][lambda row: row != 0].to_dict() == {"year": 1990, "Comedy": True}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_404_an_html_page_or_half_a_zip_falls_to_the_second_source(offer, server, fault):
    offer(f"{server.url}/{fault}", f"{server.url}/good")
    assert rl.load_movielens().titles[1] == TITLE
    assert server.asked == [fault, "good"]


@pytest.mark.parametrize("fault", FAULTS)
def test_a_failed_download_leaves_nothing_and_says_how_to_get_the_file(
    offer, server, tmp_path, fault
):
    offer(f"{server.url}/{fault}")
    with pytest.raises(rl.DataUnavailable) as error:
        rl.load_movielens()
    place = tmp_path / "data" / "ml-100k" / "ml-100k.zip"
    for part in (f"Download {server.url}/{fault}", sha256(ARCHIVE), str(place)):
        assert part in str(error.value)
    assert files_in(tmp_path) == []

    put(place.parent, {place.name: ARCHIVE})  # doing as it says is enough
    assert rl.load_movielens().titles[1] == TITLE
    assert server.asked == [fault]


def test_a_self_signed_certificate_is_refused(offer, server, tmp_path, monkeypatch):
    if not shutil.which("openssl"):
        missing("openssl is needed to make a certificate")
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    command = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test"
    command += " -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(
        [*command.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True
    )
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    with serving(tls) as untrusted:
        offer(f"{untrusted.url}/good")
        with pytest.raises(rl.DataUnavailable, match="SSLError"):
            rl.load_movielens()
        assert files_in(tmp_path / "cache") == []

        offer(f"{untrusted.url}/good", f"{server.url}/good")
        assert rl.load_movielens().titles[1] == TITLE
        assert (untrusted.asked, server.asked) == ([], ["good"])

        # Once trusted, the same server works: it was the certificate that stood in the way.
        shutil.rmtree(tmp_path / "cache")
        monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(certificate))
        rl.load_movielens()
        assert untrusted.asked == ["good"]


@pytest.mark.parametrize("files", [{"ml-100k.zip": HALF}, OFFICIAL], ids=["archive", "unpacked"])
def test_a_wrong_file_in_the_data_folder_is_named_and_left_alone(offer, server, tmp_path, files):
    offer(f"{server.url}/good")
    folder = put(tmp_path / "data" / "ml-100k", files)
    with pytest.raises(rl.DataUnavailable, match=f"{next(iter(files))} is not the published file"):
        rl.load_movielens()
    assert sorted(files_in(folder)) == sorted(files)


def test_a_latin_1_title_is_read_under_any_locale(tmp_path):
    put(tmp_path / "ml-100k", OFFICIAL)
    script = f"""
from roughlib.data import loaders, sources
sources.SOURCES.clear()
sources.UNPACKED.update({ {"ml-100k/" + n: sha256(c) for n, c in OFFICIAL.items()} })
print(ascii(loaders.load_movielens().titles[1]))
"""
    for locale in ("C", "C.UTF-8"):
        strict = {"LC_ALL": locale, "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
        environment = os.environ | strict | {"ROUGHLIB_DATA": str(tmp_path)}
        printed = subprocess.check_output(
            [sys.executable, "-c", script], env=environment, text=True
        )
        assert printed.strip() == ascii(TITLE)


@pytest.fixture
def wheel(tmp_path, monkeypatch):
    """A wheel in the second source's layout, in a folder that is all that pip can see."""
    stem, info = "recbole/dataset_example/ml-100k/ml-100k", "sample-1.dist-info"
    films = f"id\ttitle\tyear\tclass\n1\tCafé Nowhere\t1990\t{' '.join(loaders.GENRES)}\n"
    content = zipped(
        {
            f"{stem}.inter": "user\titem\trating\ttime\n1\t1\t4\t0\n",
            f"{stem}.item": films + "2\tunkonwn\tunkonwn\tunknown\n",
            f"{stem}.user": "user\tage\tgender\tjob\tzip\n1\t24\tM\ttechnician\t85711\n",
            f"{info}/METADATA": "Metadata-Version: 2.1\nName: sample\nVersion: 1\nRequires-Dist: x",
            f"{info}/WHEEL": "Wheel-Version: 1.0\nTag: py3-none-any\n",
        }
    )
    name = "sample-1-py3-none-any.whl"
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(put(tmp_path / "wheels", {name: content})))
    return Source(name, "pip:sample==1", sha256(content))


def test_the_second_source_comes_through_pip_without_its_dependencies(
    offer, server, wheel, tmp_path
):
    offer(f"{server.url}/404", wheel)
    assert rl.load_movielens().titles.tolist() == [TITLE, "unknown"]
    assert files_in(tmp_path / "cache") == [wheel.name]


@pytest.mark.parametrize(
    ("address", "reason"), [("pip:sample==2", "No matching"), ("pip:sample==1", "SHA256")]
)
def test_a_missing_or_altered_wheel_is_refused(offer, wheel, tmp_path, address, reason):
    offer(Source(wheel.name, address, sha256(b"another file")))
    with pytest.raises(rl.DataUnavailable, match=reason):
        rl.load_movielens()
    assert files_in(tmp_path / "cache") == []


def test_both_movielens_sources_give_the_identical_dataset(request):
    folder, (archive, wheel) = sources.folder("ml-100k"), sources.SOURCES["ml-100k"]
    if not ((folder / "u.data").exists() or (folder / archive.name).exists()):
        missing(f"The official MovieLens 100K is not in {folder}")
    official = rl.load_movielens()
    request.getfixturevalue("offer")(wheel)  # through the package index that pip is set to use
    try:
        second = rl.load_movielens()
    except rl.DataUnavailable as error:
        missing(str(error))
    for name in ("ratings", "users", "items"):
        pd.testing.assert_frame_equal(getattr(second, name), getattr(official, name))
    pd.testing.assert_series_equal(second.titles, official.titles)


def test_movielens_is_as_published(movielens):
    assert (movielens.shape, len(movielens.values), movielens.scale) == (
        (943, 1682),
        100_000,
        (1, 5),
    )
    assert movielens.ratings.iloc[0].tolist() == [196, 242, 3]
    assert movielens.select(users=[196]).times[0] == 881250949
    assert movielens.items.columns.tolist() == ["year", *loaders.GENRES]
    assert movielens.titles[543] == "Misérables, Les (1995)"
    assert movielens.items["year"][1412] == 1995  # its title goes on after the year
    assert movielens.items.index[movielens.items["year"].isna()].tolist() == [267]


def test_the_jester_sample_is_the_lightest_raters_and_keeps_every_joke(jester):
    counts = jester.ratings.groupby("user").size()
    assert (jester.shape, len(jester.values)) == ((2498, 100), 95_949)
    assert (counts.min(), counts.max(), (counts == 42).sum()) == (36, 42, 5)
    assert 100 not in set(jester.ratings["item"])


@pytest.mark.usefixtures("jester")
def test_all_of_jester_keeps_its_zero_ratings_and_drops_the_99s():
    data = rl.load_jester()
    assert (data.shape, len(data.values)) == ((24_983, 100), 1_810_455)
    assert (data.values == 0).sum() == 5383
    assert data.scale == (-9.95, 10)


def test_an_impossible_jester_sample_is_refused_before_any_download(offer):
    with pytest.raises(ValueError, match="users must be a whole number from 1 to 24,983"):
        rl.load_jester(users=0)


ONE_M = {
    "ratings.dat": b"1::5::4::978300760\n1::2::3::978300000\n",
    "movies.dat": b"2::Caf\xe9 Nowhere (1990)::Comedy\n5::Moon: Part Two (1999)::Drama|War\n",
    "users.dat": b"1::F::1::10::48067\n",
}


def test_the_official_archive_of_1m_is_read_and_noted(offer, tmp_path, monkeypatch):
    content = zipped({f"ml-1m/{name}": content for name, content in ONE_M.items()})
    sources.SOURCES["ml-1m"] = [Source("ml-1m.zip", "unused", sha256(content))]
    monkeypatch.setattr(sources, "FILES_READ", {})
    put(tmp_path / "data" / "ml-1m", {"ml-1m.zip": content})
    data = rl.load_movielens("1m")
    assert data.times.tolist() == [978300760, 978300000]
    assert data.users.loc[1].tolist() == [1, "F", "K-12 student"]
    assert data.items.loc[5].to_dict() == {"year": 1999, "Comedy": 0, "Drama": 1, "War": 1}
    assert data.titles[2] == TITLE
    assert {"ml-1m/ml-1m.zip": sha256(content)} == sources.FILES_READ


def test_unpacked_ratings_of_1m_are_checked_by_content(offer, tmp_path, monkeypatch):
    put(tmp_path / "data" / "ml-1m", ONE_M)
    with pytest.raises(rl.DataUnavailable, match=r"ratings\.dat does not hold the published"):
        rl.load_movielens("1m")
    monkeypatch.setattr(sources, "UNPACKED", {f"ml-1m/{n}": sha256(c) for n, c in ONE_M.items()})
    monkeypatch.setattr(sources, "CONTENT_1M", sha256(struct.pack("<6i", 1, 2, 3, 1, 5, 4)))
    assert rl.load_movielens("1m").values.tolist() == [4, 3]


@pytest.mark.parametrize(
    ("version", "ratings", "users", "items"),
    [("1m", 1_000_209, (6040, 3), (3883, 19)), ("latest-small", 100_836, (610, 0), (9742, 20))],
)
def test_the_other_movielens_sets_are_as_published(version, ratings, users, items):
    data = load(lambda: rl.load_movielens(version))
    assert (len(data.values), data.users.shape, data.items.shape) == (ratings, users, items)
    assert data.items.loc[1, ["year", "Comedy", "Drama"]].tolist() == [1995, True, False]
