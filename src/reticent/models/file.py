"""The model file, as docs/model-file.md describes it. Reading trusts nothing in it."""

import hashlib
import json
import math
import struct
import zlib
from dataclasses import astuple
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reticent.data.details import Details
from reticent.data.likes import RatingScale
from reticent.errors import ModelFileError, OutputError
from reticent.files import FilePath
from reticent.models.acr import Profiles
from reticent.models.contents import Contents
from reticent.models.features import Embeddings, Words
from reticent.models.follows import Follows
from reticent.models.links import MAX_LEARNED_ITEMS, MAX_RANK, Links
from reticent.models.methods.base import Method
from reticent.models.methods.stored import method_named
from reticent.models.minhash import Clusters
from reticent.models.parts import Part
from reticent.models.plsi import Topics
from reticent.privacy.accounting import NO_READERS, Guarantee

VERSION = 1
MAX_BYTES = 512 << 20
"""Of the file, and of its body once inflated."""

_MAGIC = b"RETICENT"
_PREAMBLE = struct.Struct("<8sI32s")  # magic, version, SHA-256 of all that follows
_HEADER_SIZE = struct.Struct("<I")
_MAX_MAGNITUDE = 1e20  # of a link or a popularity, so that no score can overflow
_OPTIONAL: dict[str, Any] = {"details": {}, "half_life": None, "parts": {}, "channel": "direct"}
_OF_METHODS = ("settings", "exposes", "people")
_PARTS: dict[str, tuple[str, type[Part]]] = {
    "words": ("features", Words),
    "embeddings": ("features", Embeddings),
    "follows": ("follows", Follows),
    "minhash": ("groups", Clusters),
    "plsi": ("groups", Topics),
    "acr": ("groups", Profiles),
}
"""By its name in the file, each optional part's field of `Contents` and its class."""


def encode(contents: Contents) -> bytes:
    guarantee, links = contents.guarantee, contents.links
    parts = {name: part for name, (field, kind) in _PARTS.items() if isinstance(part := getattr(contents, field), kind)}
    parts |= {method.NAME: method for method in (contents.method, contents.predictor) if method}
    header = {
        "model": contents.name,
        "privacy": guarantee and {"unit": guarantee.unit, "epsilon": guarantee.epsilon, "delta": guarantee.delta},
        "epochs": contents.epochs,
        "from_catalog": contents.from_catalog,
        "readers": contents.readers,
        "rating_scale": contents.rating_scale and astuple(contents.rating_scale),
        "learned": len(links),
        "rank": links.factors.shape[1],
        "pairs": len(links.pair_items),
        "items": contents.items,
        "titles": contents.titles,
        "categories": contents.categories,
        "details": {name: column for name, column in vars(contents.details).items() if column},
        "half_life": contents.half_life,
        "parts": {name: {key: getattr(part, key).shape for key in part.TYPES} for name, part in parts.items()},
    }
    if contents.channel != "direct":
        header |= {"channel": contents.channel, "one_server_epsilon": contents.one_server_epsilon}
    header |= {key: value for key in _OF_METHODS if (value := getattr(contents, key)) is not None}
    text = json.dumps(header, ensure_ascii=False, separators=(",", ":")).encode()
    text += b" " * (-len(text) % 4)  # a browser's typed arrays must start at a multiple of their size
    arrays = {"popularity": contents.popularity, **vars(links)}
    arrays |= {f"{name}.{key}": getattr(part, key) for name, part in parts.items() for key in part.TYPES}
    numbers = bytearray()
    for name, kind, _ in _layout(header):
        numbers += bytes(_padding(len(numbers), kind)) + arrays[name].astype(kind).tobytes()
    body = b"".join([_HEADER_SIZE.pack(len(text)), text, numbers])
    if len(body) > MAX_BYTES:
        raise OutputError(
            f"The model would pass {MAX_BYTES >> 20} MiB. Give a catalogue with fewer items or less text."
        )
    packed = zlib.compress(body, 4)
    return _PREAMBLE.pack(_MAGIC, VERSION, hashlib.sha256(packed).digest()) + packed


def read_bytes(path: FilePath) -> bytes:
    try:
        if Path(path).stat().st_size > MAX_BYTES:
            raise ModelFileError(f"{path} is larger than the {MAX_BYTES >> 20} MiB that a model file may be.")
        with Path(path).open("rb") as file:
            return file.read(MAX_BYTES)
    except OSError as error:
        raise ModelFileError(f"Cannot read {path}: {error.strerror}.") from error


def decode(data: bytes, name: str = "The model file") -> Contents:
    if not data:
        raise ModelFileError(f"{name} is empty.")
    if not _MAGIC.startswith(data[: len(_MAGIC)]):
        raise ModelFileError(f"{name} is not a Reticent model file.")
    _, version, digest = _PREAMBLE.unpack_from(data.ljust(_PREAMBLE.size, b"\0"))
    if version > VERSION:
        raise ModelFileError(
            f"{name} has format version {version}, newer than the {VERSION} known here. Upgrade Reticent."
        )
    packed = data[_PREAMBLE.size :]
    if version != VERSION or hashlib.sha256(packed).digest() != digest:
        raise ModelFileError(f"{name} is truncated or altered: its checksum does not match. Fetch or copy it again.")
    try:
        inflater = zlib.decompressobj()
        body = inflater.decompress(packed, MAX_BYTES + 1)
        if len(body) <= MAX_BYTES:
            _require(inflater.eof and not inflater.unused_data)
            return _parse(body)
    except (ValueError, TypeError, LookupError, OverflowError, RecursionError, struct.error, zlib.error) as error:
        raise ModelFileError(f"{name} has a valid checksum but not a valid model inside.") from error
    raise ModelFileError(f"{name} unpacks to more than the {MAX_BYTES >> 20} MiB that a model may be.")


def _layout(header: dict[str, Any]) -> list[tuple[str, str, list[int]]]:
    """The arrays in their order, with their types and shapes."""
    learned, pairs = header["learned"], header["pairs"]
    return [
        ("popularity", "<f4", [len(header["items"])]),
        ("source", "<f4", [learned]),
        ("target", "<f4", [learned]),
        ("scale", "<f4", [learned]),
        ("pair_starts", "<u4", [learned + 1]),
        ("pair_items", "<u2", [pairs]),
        ("pair_values", "<i2", [pairs]),
        ("factors", "i1", [learned, header["rank"]]),
        *(
            (f"{name}.{key}", kind, header["parts"][name][key])
            for name in header["parts"]
            for key, kind in _part_named(name)[1].TYPES.items()
        ),
    ]


def _part_named(name: str) -> tuple[str, type[Part]]:
    if name in _PARTS:
        return _PARTS[name]
    return (kind := method_named(name)).FIELD, kind


def _padding(offset: int, kind: str) -> int:
    return -offset % np.dtype(kind).itemsize


def _parse(body: bytes) -> Contents:
    start = offset = _HEADER_SIZE.size + _HEADER_SIZE.unpack_from(body)[0]
    header = _OPTIONAL | dict.fromkeys(_OF_METHODS) | json.loads(body[_HEADER_SIZE.size : offset].decode())
    _check_header(header)
    arrays: dict[str, NDArray[Any]] = {}
    for name, kind, shape in _layout(header):
        _require(_all_of(int, shape) and 1 <= len(shape) <= 3 and min(shape) >= 0)
        offset += _padding(offset - start, kind)
        arrays[name] = np.frombuffer(body, kind, math.prod(shape), offset).reshape(shape)
        offset += arrays[name].nbytes
    _require(offset == len(body))
    parts: dict[str, Any] = {}
    for name in header["parts"]:
        field, part = _part_named(name)
        parts[field] = part(**{key: arrays.pop(f"{name}.{key}") for key in part.TYPES})
        _require(parts[field].fits(len(header["items"])))
    _require(all(part.people == len(header["people"] or ()) for part in parts.values() if isinstance(part, Method)))
    popularity, links = arrays.pop("popularity"), Links(**arrays)
    _check_numbers(popularity, links)
    return Contents(
        name=header["model"],
        guarantee=_guarantee(header),
        channel=header["channel"],
        epochs=header["epochs"],
        from_catalog=header["from_catalog"],
        readers=header["readers"],
        rating_scale=None if header["rating_scale"] is None else RatingScale(*header["rating_scale"]),
        items=header["items"],
        titles=header["titles"],
        categories=header["categories"] and [tuple(names) for names in header["categories"]],
        details=_details(header["details"], len(popularity)),
        popularity=popularity,
        half_life=header["half_life"],
        links=links,
        **{key: header[key] for key in _OF_METHODS},
        **parts,
    )


def _guarantee(header: dict[str, Any]) -> Guarantee | None:
    if header["privacy"] == vars(NO_READERS) and not header["epochs"]:
        return NO_READERS
    return None if header["privacy"] is None else Guarantee(**header["privacy"])


def _details(columns: object, items: int) -> Details:
    if columns == {}:
        return Details()
    import msgspec

    details = msgspec.json.decode(msgspec.json.encode(columns), type=Details)
    _require(all(column is None or len(column) == items for column in vars(details).values()))
    numbers = (details.published, details.expires, details.stock)
    _require(all(abs(number or 0) < 2**63 for column in numbers for number in column or ()))
    return details


def _check_header(header: dict[str, Any]) -> None:
    items, titles, categories = header["items"], header["titles"], header["categories"]
    counts = [header[name] for name in ("learned", "rank", "pairs", "epochs")] + [header["readers"] or 0]
    _require(_all_of(int, counts) and min(counts) >= 0 and type(header["from_catalog"]) is bool)
    _require(header["learned"] <= min(len(items), MAX_LEARNED_ITEMS) and header["rank"] <= MAX_RANK)
    _require(header["channel"] in ("direct", "split", "mixed"))
    _require(header["half_life"] is None or 1 <= header["half_life"] < 1e12)
    _require(_all_of(str, items) and len(set(items)) == len(items))
    _require(titles is None or (_all_of(str, titles) and len(titles) == len(items)))
    _require(categories is None or (_all_of(list, categories) and len(categories) == len(items)))
    labels = [header["model"], *(name for names in categories or () for name in names)]
    labels += [header["privacy"]["unit"]] if header["privacy"] is not None else []
    _require(header["people"] is None or _all_of(str, header["people"]))
    labels += [header["settings"] or "", header["exposes"] or "", *(header["people"] or ())]
    "".join([*labels, *items, *(titles or ())]).encode()  # JSON can spell half a character, which nothing can print


def _check_numbers(popularity: NDArray[np.float32], links: Links) -> None:
    starts = links.pair_starts.astype(np.int64)
    _require(starts[0] == 0 and starts[-1] == len(links.pair_items) and (np.diff(starts) >= 0).all())
    _require((links.pair_items < len(links)).all())
    source, target, scale, top = (
        float(np.abs(values).max(initial=1)) for values in (links.source, links.target, links.scale, popularity)
    )
    _require(source * target * (scale**2 * 128**2 * MAX_RANK + 2**16) + top < _MAX_MAGNITUDE)
    _require((popularity >= 0).all() and (np.diff(popularity[len(links) :]) <= 0).all())


def _all_of(kind: type, values: object) -> bool:
    return isinstance(values, list) and set(map(type, values)) <= {kind}


def _require(condition: bool | np.bool_) -> None:
    if not condition:
        raise ValueError("The contents break the format.")
