import hashlib
import json
import re
import struct
import zlib
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import reticent
from rated import with_ratings
from reticent import ModelFileError
from reticent.data.sample import generate_sample
from reticent.models import file

FORMAT_1 = Path(__file__).with_name("format-1.model")
MANUAL = Path(__file__).parents[2] / "docs" / "model-file.md"


def sealed(body):
    packed = zlib.compress(body)
    return b"RETICENT" + struct.pack("<I", 1) + hashlib.sha256(packed).digest() + packed


def opened():
    body = zlib.decompress(FORMAT_1.read_bytes()[44:])
    end = 4 + int.from_bytes(body[:4], "little")
    return json.loads(body[4:end]), body[end:]


def joined(header, arrays):
    text = json.dumps(header).encode()
    return struct.pack("<I", len(text)) + text + arrays


def test_a_saved_model_ranks_exactly_as_before(model, tmp_path):
    model.save(tmp_path / "site.model")
    loaded = reticent.load(tmp_path / "site.model")
    assert loaded.recommend([3, 5, 8], 400) == model.recommend([3, 5, 8], 400)
    assert (loaded.epsilon, loaded.delta, loaded.contents.categories) == (1, 1e-6, model.contents.categories)


def test_a_file_of_format_1_still_opens_and_ranks_the_same():
    listed = reticent.load(FORMAT_1).recommend(["3", "20"], 3)
    assert [(entry.item, round(entry.score, 4), entry.reason) for entry in listed] == [
        ("24", 0.0862, "because you read The case for a fresh look at island ferries"),
        ("33", 0.0756, "because you read The quiet appeal of sonnets"),
        ("15", 0.0672, "popular"),
    ]


def test_the_manuals_script_ranks_the_same_in_a_browser(model, without_text, browser, tmp_path):
    model.save(tmp_path / "site.model")
    (tmp_path / "page.html").write_text("<!doctype html>")
    page = browser.new_page()
    page.goto((tmp_path / "page.html").as_uri())
    page.add_script_tag(content=re.search(r"```js\n(.*?)```", MANUAL.read_text("utf-8"), re.DOTALL)[1])
    histories = [[], ["unknown"], ["17"], *(np.random.default_rng(0).choice(model.items, (20, 7)).tolist())]
    script = """async ([bytes, histories]) => {
        const model = await parseModel(new Uint8Array(bytes).buffer);
        return histories.map(history => recommend(model, history, 10));
    }"""
    data = list((tmp_path / "site.model").read_bytes())
    for history, theirs in zip(histories, page.evaluate(script, [data, histories]), strict=True):
        ours = without_text(model).recommend(history, 10)
        assert [entry["item"] for entry in theirs] == [entry.item for entry in ours]
        assert [entry["score"] for entry in theirs] == pytest.approx([entry.score for entry in ours], rel=1e-4)
    with pytest.raises(Exception, match="damaged"):
        page.evaluate(script, [data[:-1], histories])


@given(st.data())
def test_any_cut_or_changed_byte_is_refused(data):
    good = FORMAT_1.read_bytes()
    place = data.draw(st.integers(0, 60) | st.integers(0, len(good) - 1))
    changed = good[:place] + bytes([good[place] ^ data.draw(st.integers(1, 255))]) + good[place + 1 :]
    for bad in (good[:place], changed, good + b"\0"):
        with pytest.raises(ModelFileError):
            file.decode(bad)


json_values = st.recursive(st.none() | st.booleans() | st.integers() | st.floats() | st.text(), st.lists, max_leaves=3)


@given(st.data())
def test_a_forged_file_is_refused_or_safe_to_use(data):
    header, arrays = opened()
    if data.draw(st.booleans()):
        header[data.draw(st.sampled_from(sorted(header)))] = data.draw(json_values)
    else:
        place = data.draw(st.integers(0, len(arrays) // 4 - 1)) * 4
        word = data.draw(st.sampled_from([b"\xff\xff\xff\xff", b"\0\0\x80\x7f", b"\xff\xff\x7f\x7f", b"\0\0\x80\xbf"]))
        arrays = arrays[:place] + word + arrays[place + 4 :]
    with suppress(ModelFileError):
        model = reticent.Model(file.decode(sealed(joined(header, arrays))))
        listed = model.recommend(model.items[::2], 1000)
        assert sorted(entry.item for entry in listed) == sorted(model.items[1::2])


def with_next_to_no_popularity(contents):
    return replace(contents, popularity=np.where(np.arange(36) == 0, 99, 1e-40).astype(np.float32))


def with_a_hair_of_a_scale(contents):
    return replace(contents, predictor=replace(contents.predictor, ends=np.array([0, 1e-45], np.float32)))


def with_one_word_over_and_over(contents):
    return replace(contents, features=replace(contents.features, terms=np.zeros_like(contents.features.terms)))


@pytest.mark.parametrize(
    ("name", "forged"),
    [
        ("default", with_next_to_no_popularity),
        ("means", with_a_hair_of_a_scale),
        ("daily-learner", with_one_word_over_and_over),
    ],
)
def test_odd_numbers_that_the_format_allows_give_finite_scores(name, forged):
    log, catalog = generate_sample(150, items=36)
    built = reticent.build(with_ratings(log), catalog=catalog, model=name, no_privacy=True, quiet=True)
    model = reticent.Model(file.decode(file.encode(forged(built.contents))))
    assert np.isfinite([entry.score for entry in model.recommend(model.items[:3], 99)]).sum() == 33


def test_a_file_that_inflates_past_the_limit_is_refused(monkeypatch):
    data = sealed(joined(*opened()))
    file.decode(data)
    monkeypatch.setattr(file, "MAX_BYTES", len(data) + 1)
    with pytest.raises(ModelFileError, match="unpacks to more"):
        file.decode(data)
