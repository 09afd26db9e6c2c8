"""One file of small pictures that every reader fetches, since fetching them one by one would give the list away."""

import io
import json
import struct
import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

import httpx
import numpy as np
from PIL import Image, ImageOps

from reticent.models.contents import Contents

SIZE = (320, 160)

_PREAMBLE = struct.Struct("<8sII")  # magic, format, the index's length
_QUALITY = 60
_AT_ONCE = 8
_LARGEST_DOWNLOAD = 32 << 20
_SECONDS_ALLOWED = 30


class Bundle(NamedTuple):
    file: bytes
    items: int
    unreadable: list[str]
    """The addresses of the pictures that were tried, and could not be had."""


def thumbnail(picture: Image.Image) -> bytes:
    """Without the original's metadata, which can say where it was taken."""
    picture.draft("RGB", (2 * max(SIZE),) * 2)
    upright = ImageOps.exif_transpose(picture)
    if upright.mode == "I;16":  # converting would clip it to white
        upright = upright.point(lambda grey: grey / 257)
    small = ImageOps.fit(upright.convert("RGBA"), SIZE, Image.Resampling.LANCZOS)
    small.save(out := io.BytesIO(), "WEBP", quality=_QUALITY)
    return out.getvalue()


def pack(pictures: Iterable[tuple[list[str], bytes]]) -> bytes:
    """From each picture with the items that have it."""
    index, body = list[tuple[str, int, int]](), bytearray()
    for items, picture in pictures:
        index += [(item, len(body), len(picture)) for item in items]
        body += picture
    text = json.dumps(index, separators=(",", ":")).encode()
    return _PREAMBLE.pack(b"RETIPICS", 1, len(text)) + text + body


def bundle(
    model: Contents, folder: Path | None, *, base: str, may_download: bool, now: float, most_bytes: int
) -> Bundle:
    """The pictures of the items on offer, the most popular first, until there is no room for the next."""
    sharing: dict[str, list[str]] = {}
    for item in np.argsort(-model.popularity, kind="stable").tolist():
        if model.details.pictures and model.details.pictures[item] and model.shown_until[item] > now:
            sharing.setdefault(model.details.pictures[item], []).append(model.items[item])
    taken, unreadable, room = [], [], most_bytes - len(pack([]))
    with httpx.Client(timeout=_SECONDS_ALLOWED, follow_redirects=True) as client:
        source = _Source(folder, base.strip("/") + "/", client if may_download else None)
        for address, picture in _in_batches(source.thumbnail, list(sharing)):
            if picture is None:
                unreadable.append(address)
                continue
            room -= len(picture) + sum(len(json.dumps([item, most_bytes, len(picture)])) for item in sharing[address])
            if room < 0:
                break
            taken.append((sharing[address], picture))
    return Bundle(pack(taken), sum(len(items) for items, _ in taken), unreadable)


def _in_batches(make: Callable[[str], bytes | None], addresses: list[str]) -> Iterator[tuple[str, bytes | None]]:
    with ThreadPoolExecutor(_AT_ONCE) as pool, warnings.catch_warnings():
        warnings.simplefilter("error", Image.DecompressionBombWarning)
        for first in range(0, len(addresses), _AT_ONCE):
            batch = addresses[first : first + _AT_ONCE]
            yield from zip(batch, pool.map(make, batch), strict=True)


class _Source(NamedTuple):
    folder: Path | None
    base: str
    client: httpx.Client | None

    def thumbnail(self, address: str) -> bytes | None:
        try:
            if (original := self._on_disk(address) or self._downloaded(address)) is None:
                return None
            with Image.open(original, formats=("JPEG", "PNG", "WEBP", "GIF", "AVIF")) as picture:
                return thumbnail(picture)
        except OSError, ValueError, SyntaxError, httpx.HTTPError, httpx.InvalidURL:
            return None
        except Image.DecompressionBombError, Image.DecompressionBombWarning:
            return None

    def _on_disk(self, address: str) -> Path | None:
        """A catalogue may come from a stranger's feed, so its addresses must not lead out of the folder."""
        if self.folder is None:
            return None
        path = (self.folder / unquote(urlsplit(address).path).lstrip("/").removeprefix(self.base)).resolve()
        return path if path.is_relative_to(self.folder.resolve()) and path.is_file() else None

    def _downloaded(self, address: str) -> io.BytesIO | None:
        if self.client is None or address.startswith("/"):
            return None
        body = io.BytesIO()
        with self.client.stream("GET", address) as reply:
            for piece in reply.raise_for_status().iter_bytes():
                if body.write(piece) and body.tell() > _LARGEST_DOWNLOAD:
                    return None
        return body
