"""Fuzz one of our parsers: `PYTHONPATH=tests python benchmarks/fuzz.py model CORPUS -max_total_time=120`.

Checksums and encryption are put on after each mutation, so that the parser itself is reached. What a parser accepts is
then used. Each kind of fault is printed once, and its input is kept beside the folder CORPUS.
"""

import asyncio
import hashlib
import inspect
import json
import random
import re
import struct
import sys
import traceback
import warnings
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from tempfile import mkdtemp

import atheris
import numpy as np
import polars as pl

import reticent
from harness import IDS, LocalSite
from prio3_reports import verify
from rated import with_ratings
from reticent.data.sample import generate_sample
from reticent.errors import MessageError, ModelFileError
from reticent.models import file
from reticent.models.kinds import KINDS
from reticent.models.summary import figures, in_words
from reticent.server.faults import Faults
from reticent.server.intake import Intake, UploadRoute
from reticent.server.limits import RateLimit
from reticent.wire import bhttp, ohttp
from reticent.wire.contribution import Message
from reticent.wire.epoch_settings import CHALLENGE
from reticent.wire.prio3 import Prio3, ShareError
from reticent.wire.tokens import client, headers, origin
from reticent.wire.tokens.directory import Directory
from reticent.wire.tokens.issuer import IssuerKey

type Target = tuple[Callable[[bytes], None], Iterator[bytes]]
"""What to try on an input, and the sound inputs to start from."""

JSON_VALUE = re.compile(rb'(?<=[:,\[])("[^"]*"(?!:)|[-\w.+]+|\[[^\[\]]*\]|\{[^{}]*\})')
ODD_VALUES = b'null true 0 1 -1 0.5 1e308 1e-320 NaN Infinity "" "x" "\\ud800" [] [0] [[]] {} {"a":1}'.split()
ODD_VALUES += [b"9" * 20, b"9" * 400, b"[" * 5000]
ODD_WORDS = [struct.pack("<f", x) for x in (0, -1, 1e-45, 1e-20, 1e8, 1e19, 3e38, np.inf, np.nan)] + [b"\xff" * 4]


def model() -> Target:
    """The input is the header, a line break, and the arrays."""

    def attempt(data: bytes) -> None:
        text, _, arrays = data.partition(b"\n")
        text += b" " * (-len(text) % 4)
        packed = zlib.compress(struct.pack("<I", len(text)) + text + arrays, 0)
        try:
            loaded = reticent.Model(file.decode(b"RETICENT\1\0\0\0" + hashlib.sha256(packed).digest() + packed))
        except ModelFileError:
            return
        history = dict.fromkeys(loaded.items[:6:2], 4)
        scores = [entry.score for entry in loaded.recommend(history, 99, reader=1)]
        assert np.isfinite([*scores, *loaded.predict(history, [*loaded.items, "new"], reader=1)]).all()
        json.dumps([figures(loaded.contents), in_words(loaded.contents), repr(loaded)], allow_nan=False)
        file.decode(file.encode(loaded.contents))

    def seeds() -> Iterator[bytes]:
        log, catalog = generate_sample(150, items=36)
        log, follows = with_ratings(log), pl.DataFrame({"source": range(60), "target": range(1, 61)})
        for name, kind in KINDS.items():
            options = {"epsilon": 50, "ledger": Path(mkdtemp()) / "ledger"} if kind.is_private else {"no_privacy": True}
            options |= {"graph": follows} if name == "trust" else {}
            built = reticent.build(log, catalog=catalog, model=name, quiet=True, **options)
            body = zlib.decompress(file.encode(built.contents)[44:])
            end = 4 + int.from_bytes(body[:4], "little")
            yield body[4:end] + b"\n" + body[end:]

    return attempt, seeds()


def http() -> Target:
    def attempt(data: bytes) -> None:
        for kind in (bhttp.Request, bhttp.Response):
            try:
                message = kind.decode(data)
            except MessageError:
                continue
            assert kind.decode(message.encode()) == message
        with suppress(MessageError):
            ohttp.encapsulate(ohttp.decode_keys(data)[0], b"")
        with suppress(MessageError):
            ohttp.decapsulate({1: bytes(32)}, data)

    fields, key = (("a", "b"), ("authorization", "c d")), ohttp.KeyConfig(1, b"\x09" * 32)
    messages = bhttp.Request("POST", "https", "a", "/", fields, b"body", fields), bhttp.Response(200, fields, b"body")
    others = b"\x03\x40\x64\0\x40\xc8\x01a\x01b\0\x01c\0\0", ohttp.encode_keys([key]), ohttp.encapsulate(key, b"x")[0]
    return attempt, iter([*(message.encode() for message in messages), *others])


def contributions() -> Target:
    """They are stored, and every few hundred are folded into a model."""
    site, runner = LocalSite(Path(mkdtemp()) / "state").__enter__(), asyncio.Runner()
    intake = Intake(site.state, RateLimit(0), faults := Faults())

    def attempt(data: bytes) -> None:
        async def body(*_: float) -> bytes:
            return data.replace(b"0" * 32, random.randbytes(16).hex().encode())

        refused = runner.run(intake.take(UploadRoute(site.state.current.manifest.epoch.number, False), "", body))
        assert not faults.current
        if refused:
            refused.message.encode()
        elif intake.outcomes["stored"] % 300 == 0:
            site.next_day()
            assert np.isfinite([entry.score for entry in site.model.recommend(IDS[:2])]).all()

    return attempt, iter([Message("0" * 32, 1, dict.fromkeys(IDS[:3], 4), {IDS[1]: IDS[0]}).encode()])


def shares() -> Target:
    """The input is a report's public share and both input shares. Only bits, and few ones, may ever be accepted."""
    prio3 = Prio3(6, 2)
    first, second = prio3.public_share_size, prio3.public_share_size + prio3.input_share_size(1)

    def attempt(data: bytes) -> None:
        with suppress(ShareError):
            leader, helper = verify(prio3, data[:first], [data[second:], data[first:second]], b"", bytes(16))
            bits = (leader + helper).integers()
            assert set(bits) <= {0, 1}
            assert sum(bits) <= 2
        with suppress(ShareError):
            prio3.verifier_shares_to_message(b"", [data[-prio3.verifier_share_size :]] * 2)

    made = (prio3.shard(b"", ones, bytes(16)) for ones in ([], [1], [0, 5]))
    return attempt, (public + helper + leader for public, (leader, helper) in made)


def tokens() -> Target:
    issuer = IssuerKey.generate()
    request, state = client.blind(CHALLENGE, key := issuer.public)
    token = client.finalise(state, response := issuer.sign(request))

    def spend(given: bytes) -> None:
        origin.verify(given, CHALLENGE, key)
        assert given == token

    def attempt(data: bytes) -> None:
        for step in (
            lambda: spend(data),
            lambda: spend(headers.read_authorization(data.decode("latin-1"))),
            lambda: issuer.sign(data),
            lambda: client.finalise(state, data),
            lambda: [client.blind(*offer[:2]) for offer in headers.read_www_authenticate(data.decode("latin-1"))],
            lambda: Directory.decode(data, 0),
        ):
            with suppress(MessageError):
                step()

    texts = headers.write_authorization(token), headers.write_www_authenticate(headers.Offer(CHALLENGE, key, 10))
    return attempt, iter([request, response, token, Directory("/t", (key,)).encode(), *map(str.encode, texts)])


def mutated(data: bytes, most: int, seed: int) -> bytes:
    """Changing bytes at random seldom leaves JSON valid, or makes an extreme number."""
    dice = random.Random(seed)
    if (roll := dice.random()) < 0.3 and (values := list(JSON_VALUE.finditer(data.partition(b"\n")[0]))):
        start, end = dice.choice(values).span()
        return (data[:start] + dice.choice([dice.choice(ODD_VALUES), dice.choice(values)[0]]) + data[end:])[:most]
    if roll < 0.7 and (words := len(data) - data.find(b"\n") - 1) >= 4:
        start = len(data) - words + 4 * dice.randrange(words // 4)
        return data[:start] + dice.choice(ODD_WORDS) + data[start + 4 :]
    return atheris.Mutate(data, most)


def instrument() -> None:
    """Not all that is imported, since Numba cannot compile instrumented code."""
    for name, module in list(sys.modules.items()):
        if re.match(r"reticent\.(wire\.(?!prio3\.kernels)|server\.in|aggregation\.|models\.(?!.*kernels))", name):
            for owner in (module, *(each for each in vars(module).values() if inspect.isclass(each))):
                for member in vars(owner).values():
                    function = getattr(member, "__func__", member)
                    if inspect.isfunction(function) and function.__code__.co_filename == module.__file__:
                        atheris.instrument_func(function)


def main() -> None:
    name, corpus, found = sys.argv[1], Path(sys.argv[2]), set()
    attempt, seeds = {target.__name__: target for target in (model, http, contributions, shares, tokens)}[name]()
    corpus.mkdir(parents=True, exist_ok=True)
    if not (corpus / "seed-0").exists():
        for number, seed in enumerate(seeds):
            (corpus / f"seed-{number}").write_bytes(seed)

    def watched(data: bytes) -> None:
        try:
            attempt(data)
        except Exception as error:
            frames = traceback.extract_tb(error.__traceback__)
            ours = [frame for frame in frames if "site-packages" not in frame.filename][-1]
            if (kind := f"{type(error).__name__}-{Path(ours.filename).stem}-{ours.lineno}") not in found:
                found.add(kind)
                corpus.with_name(f"{name}-{kind}").write_bytes(data)
                print(f"FAULT {kind}: {str(error)[:200]}", flush=True)

    instrument()
    warnings.simplefilter("error", RuntimeWarning)
    atheris.Setup([sys.argv[0], "-keep_seed=1", *sys.argv[2:]], watched, custom_mutator=mutated)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
