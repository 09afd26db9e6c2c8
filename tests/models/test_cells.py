"""The split channel's encoding, and the build that uses it."""

import json
import math
import zlib
from collections import Counter
from itertools import combinations

import msgspec
import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import reticent
from reticent.cli import main
from reticent.data.histories import Histories
from reticent.data.sample import generate_sample
from reticent.models import cell_recipes, file
from reticent.models.cells import MAX_CELLS, Cells, Encoder
from reticent.models.kinds import FOLDABLE
from reticent.privacy.bounds import BOUND
from reticent.privacy.curator import Curator
from reticent.privacy.obfuscation import Dice

IDS = ["é", "😀", *map(str, range(38))]
ids = st.sampled_from(IDS)


@st.composite
def any_cells(draw):
    items = tuple(draw(st.lists(ids, unique=True, max_size=20)))
    shape = {
        "gain": draw(st.floats(0, 8)),
        "items": items,
        "rarities": tuple(draw(st.lists(st.integers(1, 999), min_size=len(items) // 2, max_size=len(items)))),
        "steps": draw(st.booleans()),
        "width": draw(st.integers(0, 9)),
        "multipliers": draw(st.tuples(*[st.integers(1, 2**21)] * 3)),
    }
    return Cells(draw(st.integers(1, min(Cells(1, **shape).length, 60))), **shape)


def plainly(cells, liked, after, roll):
    """The encoding as docs/model.md has it, with no arrays."""
    liked = sorted(set(liked))
    if not liked:
        return []
    ones = [int(roll(b"length", "") * 10 < math.log2(len(liked)))]
    first_shared, linked = 2 + len(cells.items), cells.items[: len(cells.rarities)]
    first_link = first_shared + 3 * cells.width

    onward = [item for item in liked if after.get(item) in liked]
    counted = onward if cells.steps and onward and roll(b"all", "") >= 0.15 else liked
    for item in sorted(counted, key=lambda item: roll(b"count", item)):
        if roll(b"count", item) * math.sqrt(len(counted)) >= cells.gain:
            break
        if item in cells.items:
            ones.append(2 + cells.items.index(item))
        elif cells.width:
            for row, multiplier in enumerate(cells.multipliers):
                column = zlib.crc32(item.encode()) * multiplier % (2**32 - 5) % cells.width
                ones.append(first_shared + row * cells.width + column)

    places = [linked.index(item) for item in liked if item in linked]
    places.sort(key=lambda place: roll(b"link", linked[place]) / cells.rarities[place])
    for position, place in enumerate(places):
        source = after.get(linked[place])
        if not cells.steps:
            ones += [first_link + math.comb(max(place, other), 2) + min(place, other) for other in places[:position]]
        elif source in liked and source in linked and source != linked[place]:
            ones.append(first_link + linked.index(source) * len(linked) + place)
    return sorted(set(ones[: cells.max_ones]))


@given(any_cells(), st.lists(ids, max_size=80), st.dictionaries(ids, ids, max_size=30), st.binary(max_size=4))
def test_any_history_gives_at_most_m_different_ones_as_the_manual_says(cells, liked, after, secret):
    ones = cells.ones(liked, after, Dice(secret).roll)
    assert len(ones) == len(set(ones)) <= cells.max_ones
    assert ones == plainly(cells, liked, after, Dice(secret).roll)
    for meaning in (cells.meaning(cell, liked) for cell in ones):
        assert set(meaning.items) <= set(liked)
        assert meaning.items or "history" in meaning.kind
        assert meaning.kind != "step" or after[meaning.items[1]] == meaning.items[0]


@given(any_cells(), st.lists(st.integers(0, len(IDS) - 1), unique=True))
def test_in_a_build_too_a_reader_adds_at_most_m_ones(cells, items):
    items = np.array(items, np.int32)
    sums = Encoder(cells, IDS).sums(Histories(np.array([0, len(items)]), items, np.ones(len(items)), np.roll(items, 1)))
    assert set(sums) <= {0, 1}
    assert sums.sum() <= cells.max_ones


@pytest.mark.parametrize("steps", [False, True])
def test_a_build_sets_each_cell_as_often_as_devices_do(steps):
    cells, readers = Cells(9, 1.2, tuple(IDS[:6]), (1, 2, 4, 8, 16), steps, 2, (999_983, 77_777, 1_234_567)), 2000
    after = dict(zip(IDS[1:8], IDS, strict=False))
    seen = Counter(cell for n in range(readers) for cell in cells.ones(IDS[:8], after, Dice(n.to_bytes(2)).roll))
    items = np.tile(np.arange(8, dtype=np.int32), 100 * readers)
    histories = Histories(np.arange(100 * readers + 1) * 8, items, np.ones(len(items)), items - 1)
    expected = Encoder(cells, IDS).sums(histories) / 100
    assert [seen[cell] for cell in range(cells.length)] == pytest.approx(expected, abs=5 * math.sqrt(readers) / 2)


def test_a_long_history_is_rolled_for_by_the_item_and_not_by_the_pair():
    liked, rolls = list(map(str, range(2500))), []
    cells = Cells(2000, 1, tuple(liked[:350]), (1,) * 350)
    assert len(cells.ones(liked, {}, lambda *label: rolls.append(label) or Dice(b"").roll(*label))) == 2000
    assert len(rolls) == len(set(rolls)) == 1 + 2500 + 350


def test_every_pair_has_one_cell():
    cells = Cells(1, items=tuple(map(str, range(360))), rarities=(1,) * 360)
    named = [cells.meaning(cell).items for cell in range(cells.first_link, cells.length)]
    assert sorted(named) == sorted(combinations(cells.items, 2))


@pytest.mark.parametrize(
    "fields",
    [
        {"max_ones": 0},
        {"max_ones": 3},
        {"width": 22_000},
        {"width": -1, "items": [*"abcd"]},
        {"items": ["a", "a"]},
        {"rarities": [1]},
        {"items": ["a"], "rarities": [0]},
        {"multipliers": [1, 1, 2**22]},
        {"gain": -1},
    ],
)
def test_cells_that_break_a_limit_are_not_decoded(fields):
    assert msgspec.json.decode(msgspec.json.encode(Cells(1)), type=Cells) == Cells(1)
    with pytest.raises(msgspec.ValidationError):
        msgspec.json.decode(json.dumps({"max_ones": 1} | fields), type=Cells)


def build(log, catalog, **options):
    return reticent.build(log, catalog=catalog, channel="split", quiet=True, **options)


def test_a_model_is_a_function_of_noisy_sums_that_spend_one_budget(magazine, monkeypatch):
    log, catalog = magazine
    tape, sigmas, add_noise = [], [], Curator._add_noise

    def record(self, sums, share):
        sigmas.append(self.sigma(share))
        tape.append(add_noise(self, sums, share))
        return tape[-1]

    monkeypatch.setattr(Curator, "_add_noise", record)
    first = file.encode(build(log, catalog).contents)
    assert sum(sigma**-2 for sigma in sigmas) / 2 == pytest.approx(Curator(file.decode(first).guarantee).cost.rho)
    monkeypatch.setattr(Curator, "_add_noise", lambda self, _, share: self.spend(share) or tape.pop(0))
    assert file.encode(build(generate_sample(9000, items=360, seed=1)[0], catalog).contents) == first
    assert not tape


def test_readers_who_set_all_their_ones_stay_within_the_bound():
    curator, items = Curator(None), np.arange(40, dtype=np.int32)
    released, release = [], curator.release
    curator.release = lambda sums, share: released.extend(sums.tolist()) or release(sums, share)
    reader = Histories(np.array([0, 40]), items, np.ones(40))
    cell_recipes.noisy_total(reader, IDS, Cells(7, 0, tuple(IDS), (1,) * 40), curator, 1)
    assert 0.9999 * BOUND**2 < sum(each**2 for each in released) <= BOUND**2


def test_it_keeps_most_of_the_direct_channels_gain_over_popularity(magazine):
    def recalls(channel):
        options = {"catalog": magazine[1].select("item"), "epsilons": 1, "channel": channel, "quiet": True}
        return [result.metrics["recall"].value for result in reticent.evaluate(magazine[0], **options).results]

    (direct, popular), (split, split_popular) = recalls("direct"), recalls("split")
    assert split - popular > 0.5 * (direct - popular) > 0.03
    assert split_popular == pytest.approx(popular, abs=0.02)


def test_a_catalogue_with_more_items_than_cells_is_learned():
    shelves = [("tea", "pot"), ("ink", "pen"), ("oar", "boat")]
    log = pl.DataFrame([(n, item) for n in range(30_000) for item in shelves[n % 3]], ["user", "item"], orient="row")
    model = build(log, [*map(str, range(2 * MAX_CELLS)), *log["item"].unique()], epsilon=4)
    assert {entry.item for entry in model.recommend(n=6)} == set(log["item"])
    assert model.recommend(["ink"], n=1)[0].item == "pen"


def test_steps_are_learned_from_a_log():
    rows = [(n, item, 1_700_000_000 + step) for n in range(6000) for step, item in enumerate((n % 20, n % 20 ^ 1))]
    model = build(pl.DataFrame(rows, ["user", "item", "time"], orient="row"), range(50), model="covisitation")
    assert [int(model.recommend([item], n=1)[0].item) for item in range(20)] == [item ^ 1 for item in range(20)]


@pytest.mark.parametrize("name", FOLDABLE)
@pytest.mark.parametrize("catalog", ["a", "abc"])
@pytest.mark.parametrize("rows", [["a"], ["a", "b"], ["a", "b", "c"] * 2])
@pytest.mark.parametrize("privacy", [{"no_privacy": True}, {"epsilon": 1e-3}, {"epsilon": 1e9}])
def test_degenerate_logs_give_a_valid_file(name, catalog, rows, privacy):
    log = pl.DataFrame({"user": np.arange(len(rows)) // 3, "item": rows, "time": 1_700_000_000})
    model = reticent.Model(file.decode(file.encode(build(log, list(catalog), model=name, **privacy).contents)))
    assert sorted(entry.item for entry in model.recommend(["a"])) == list(catalog[1:])


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"catalog": None}, "needs a --catalog"), ({"model": "plsi"}, "not plsi"), ({"channel": "both"}, "or split")],
)
def test_what_two_servers_cannot_learn_is_refused_and_not_charged(magazine, options, cause):
    with pytest.raises(reticent.OptionError, match=cause):
        reticent.build(magazine[0], **{"catalog": magazine[1], "channel": "split"} | options)
    assert reticent.Ledger().datasets() == []


def test_the_file_states_its_channel_and_the_guarantee_against_one_server(magazine, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    magazine[0].write_csv("log.csv")
    magazine[1].write_csv("items.csv")
    for channel, epsilon in (("direct", None), ("split", pytest.approx(1.45, abs=0.01))):
        main(["build", "log.csv", "--catalog", "items.csv", "--channel", channel, "-o", "site.model"])
        assert ("either server" in capsys.readouterr().err) == (channel == "split")
        main(["inspect", "site.model", "--json"])
        stated = json.loads(capsys.readouterr().out)
        assert (stated["channel"], stated["epsilon"], stated["one_server_epsilon"]) == (channel, 1, epsilon)
