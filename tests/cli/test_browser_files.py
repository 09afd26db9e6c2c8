"""`reticent web` and `reticent pictures`, and the server's copy of the client."""

import io
import json
import struct

import numpy as np
import polars as pl
import pytest
from PIL import Image

import reticent
from pages import StaticSite
from reticent.browser.client import bundles
from reticent.browser.pictures import thumbnail
from reticent.cli import main


def picture(colour, size=(900, 600), kind="PNG", **options):
    Image.new("RGB", size, colour).save(out := io.BytesIO(), kind, **options)
    return out.getvalue()


def unpacked(path):
    data = path.read_bytes()
    magic, version, length = struct.unpack_from("<8sII", data)
    assert (magic, version) == (b"RETIPICS", 1)
    body = data[16 + length :]
    return {item: Image.open(io.BytesIO(body[at : at + size])) for item, at, size in json.loads(data[16 : 16 + length])}


@pytest.fixture
def pack(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "public").mkdir()

    def run(pictures, *options):
        catalog = pl.DataFrame({"item": list(pictures), "title": "A story", "picture": list(pictures.values())})
        reticent.build(catalog=catalog.with_columns(category=pl.lit("News")), output="model", quiet=True)
        return main(["pictures", "model", "-o", "out", *options])

    return run


def test_pictures_come_from_the_folder_and_never_from_outside_it(pack, tmp_path, capsys):
    (tags := Image.Exif())[0x010F] = "A camera"
    (tmp_path / "public" / "a b.jpg").write_bytes(picture("red", kind="JPEG", exif=tags))
    (tmp_path / "public" / "broken.png").write_bytes(picture("red")[:200])
    (tmp_path / "secret.png").write_bytes(picture("blue"))
    addresses = ["/a%20b.jpg?v=2", "https://example.org/a%20b.jpg", "/%2e%2e/secret.png", "/broken.png", "/%00", ""]
    assert pack(dict(zip("abcdef", addresses, strict=True)), "--site", "public") == 0
    found = unpacked(tmp_path / "out")
    assert set(found) == {"a", "b"}
    assert (found["a"].size, found["a"].getpixel((9, 9))) == ((320, 160), pytest.approx((255, 0, 0), abs=5))
    assert not found["a"].getexif()
    assert "3 could not be read" in capsys.readouterr().err


def test_pictures_are_downloaded_only_on_request(pack, tmp_path, capsys):
    with StaticSite() as site:
        site.files["/a.png"] = picture("green")
        addresses = {"a": f"{site.url}/a.png", "b": f"{site.url}/a.png", "c": f"{site.url}/gone.png"}
        assert pack(addresses, "--site", "public") == 2
        assert "No picture was packed" in capsys.readouterr().err
        assert not site.paths
        assert pack(addresses, "--download") == 0
        assert sorted(site.paths) == ["/a.png", "/gone.png"]
    assert set(unpacked(tmp_path / "out")) == {"a", "b"}


def test_a_site_under_a_path(pack, tmp_path):
    (tmp_path / "public" / "a.png").write_bytes(picture("red"))
    assert pack({"a": "/blog/a.png", "b": "/shop/a.png"}, "--site", "public", "--base", "/blog") == 0
    assert set(unpacked(tmp_path / "out")) == {"a"}


def test_the_bundle_keeps_to_its_size(pack, tmp_path):
    for number in range(12):
        noise = np.random.default_rng(number).integers(0, 256, (160, 320, 3), np.uint8)
        Image.fromarray(noise).save(tmp_path / "public" / f"{number}.png")
    assert pack({f"s{number}": f"/{number}.png" for number in range(12)}, "--site", "public", "--kilobytes", "100") == 0
    assert 60_000 < (tmp_path / "out").stat().st_size <= 100_000


@pytest.mark.parametrize(
    ("address", "options", "cause"),
    [("/a.png", [], "--site"), ("/a.png", ["--site", "absent"], "--site"), ("", ["--download"], "names no pictures")],
)
def test_a_mistake_is_named(pack, capsys, address, options, cause):
    assert pack({"a": address, "b": address}, *options) == 2
    assert cause in capsys.readouterr().err


def test_the_client_is_copied_beside_what_is_there(tmp_path, capsys):
    (tmp_path / "site.model").write_text("mine")
    assert main(["web", str(tmp_path)]) == 0
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"site.model": b"mine", **bundles()}
    assert main(["web", str(tmp_path / "site.model")]) == 2
    assert "Cannot make the folder" in capsys.readouterr().err


def test_the_server_sends_the_script_within_its_budget(site):
    for name in "reticent.js", "reticent.module.js":
        reply = site.http.get(f"/web/{name}")
        assert reply.content == bundles()[name] == site.http.get(reply.url, headers={"Accept-Encoding": ""}).content
        assert reply.num_bytes_downloaded <= 12_000
        assert site.http.get(reply.url, headers={"If-None-Match": reply.headers["ETag"]}).status_code == 304
    assert site.http.get("/web/..%2Fclient.py").status_code == site.http.get("/web/other.js").status_code == 404
    assert "Access-Control-Allow-Origin" not in site.admin("GET", "status").headers


def test_a_picture_with_16_bits_of_grey_keeps_its_tone():
    small = Image.open(io.BytesIO(thumbnail(Image.new("I;16", (64, 32), 100 * 257))))
    assert small.convert("L").getpixel((5, 5)) == pytest.approx(100, abs=2)
