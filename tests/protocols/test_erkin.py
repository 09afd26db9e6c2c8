import secrets

import numpy as np
import pytest

from rated import dense_ratings
from reticent.protocols import simulate
from reticent.protocols.erkin import comparison, paillier, roles
from reticent.protocols.erkin.paillier import Key, Packing
from reticent.protocols.erkin.simulation import parties_of
from reticent.protocols.erkin.terms import COMPARED, LENGTH, SIMILARITY_BITS, Profile, Terms
from reticent.protocols.transport import Party, run


@pytest.fixture(scope="module")
def keys():
    return paillier.generate()


def test_the_worked_example():
    key = Key(323, 1)
    three, four = (key.masked(pow(random, 323, 323**2), value) for value, random in ((3, 5), (4, 7)))
    assert (three, four, key.add(three, four), key.encrypt(7) % 323) == (3253, 3811, 86361, 1)


def test_phe_decrypts_what_is_encrypted_packed_and_combined_here(keys):
    key, private = keys
    assert key.n.bit_length() == 2048
    assert key.encrypt(5) != key.encrypt(5)
    values, weights = [3, -8, 2**2000], [[1, 0, 0], [secrets.randbelow(key.n) for _ in range(3)], [0, 0, 0]]
    sums = key.combinations([key.encrypt(value) for value in values], weights)
    expected = [sum(w * v for w, v in zip(row, values, strict=True)) % key.n for row in weights]
    assert [private.raw_decrypt(int(total)) for total in sums] == expected
    packing = Packing(23)  # fills all 2,047 bits
    blocks = map(key.masked, map(key.encrypt, packing.pack([-1] * 100)), packing.pack([2**23] * 100), strict=True)
    assert packing.unpack([private.raw_decrypt(int(block)) for block in blocks], 100) == [2**23 - 1] * 100


def test_the_comparison_is_right_for_all_pairs_and_neither_share_tells():
    ours, theirs = np.tile(np.indices((8, 8)).reshape(2, -1), 2).tolist()
    provider = Party("provider", comparison.as_provider, "server", ours, 3)
    done = run([provider, Party("server", comparison.as_server, "provider", theirs, 3)], keep=True)
    shares, below = np.array([done.results["provider"], done.results["server"]]), np.less(ours, theirs)
    assert ((shares[0] ^ shares[1]) == below).all()
    assert all(0.25 < (share == below).mean() < 0.75 for share in shares)
    assert {len(m.body) for m in done.transcripts["provider"].messages} == {4 * 64}


def test_the_widest_distance_fits_its_bits():
    assert (LENGTH + COMPARED**0.5 / 2) ** 2 + LENGTH**2 + 1 < 2**SIMILARITY_BITS


@pytest.fixture(scope="module")
def scored(keys):
    """Reader 0 asks. Similarities to it fall on the threshold, on either side of it, and far off."""
    rng = np.random.default_rng(0)
    tastes = np.array([[32, 1], [3, 3], [3, 4], [3, 5], [-32, -1], *rng.integers(-22, 23, (23, 2))])
    votes = np.hstack([rng.integers(0, 201, (28, 90)), np.ones((28, 90), int)])
    terms, profiles = Terms(28, 90, 100), map(Profile, np.pad(tastes, ((0, 0), (0, 28))), votes, strict=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(roles, "generate", lambda: keys)
        return run(parties_of(list(profiles), [0], terms), keep=True), terms, tastes, votes


def test_the_asker_gets_exactly_the_sum_over_its_neighbours(scored):
    done, _, tastes, votes = scored
    assert list(tastes[1:4] @ tastes[0]) == [99, 100, 101]
    assert list(done.results["reader 0"]) == list(votes[tastes @ tastes[0] > 100].sum(axis=0))


def test_all_that_the_provider_can_decrypt_is_masked(scored, keys):
    (done, terms, *_), opened = scored, {}
    messages = done.transcripts["provider"].messages
    assert {m.sender for m in messages} == {"server"}
    for message in (m for m in messages if m.topic not in ("tests", "asker")):
        opened.setdefault(message.topic, []).extend(keys[1].raw_decrypt(int(c)) for c in paillier.read(message.body))
    assert set(opened) == {"masked query", "masked row", "masked similarities", "masked totals"}
    assert min(terms.masked.unpack(opened["masked query"], 30)) > 2**40
    assert min(terms.masked.unpack(opened["masked similarities"], 28)) > 2**40
    # Unmasked, every second block would be short, or just below n.
    uniform = [block / int(keys[0].n) for block in opened["masked row"] + opened["masked totals"]]
    assert len(set(uniform)) == len(uniform) > 100
    assert 1e-12 < min(uniform) < max(uniform) < 1 - 1e-12


def test_the_server_gets_only_fresh_ciphertexts_and_other_readers_only_the_key(scored, keys):
    done, (key, _) = scored[0], keys
    bodies = [m.body for m in done.transcripts["server"].messages if m.topic not in ("key", "comparison key", "bits")]
    numbers = paillier.read(b"".join(bodies))
    assert len(set(numbers)) == len(numbers) > 28 * 32
    assert all(number > key.n and number % key.n != 1 for number in numbers)
    assert [m.topic for m in done.transcripts["reader 5"].messages] == ["key"]
    assert [m.topic for m in done.transcripts["reader 0"].messages] == ["key", "masks", "totals"]


def test_separate_processes_give_the_plaintext_result_on_a_log():
    report = simulate("erkin", dense_ratings(8, 6, 0.9)[0], queries=2, processes=True)
    assert report.accuracy["largest_difference_from_plaintext"] == 0
    assert sum(result[6:].sum() for result in report.run.results.values() if isinstance(result, np.ndarray)) > 12


def test_a_profile_does_not_show_in_its_repr():
    assert repr(Profile.of(np.array([1.0, 5.0]), 4)) == "Profile(...)"
