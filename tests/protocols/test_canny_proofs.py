from itertools import combinations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec import structs

from reticent.errors import MessageError
from reticent.protocols.canny import bounds, elgamal, group, keys
from reticent.protocols.canny.bounds import Bounds
from reticent.protocols.canny.committee import Committee, Identity

SECRETS = [group.random_scalar() for _ in range(elgamal.COLUMNS)]
KEY = [group.times_base(secret) for secret in SECRETS]
BITS = Bounds(5, 0, 1, 2)


def passes(sealed, limits, key=KEY, context="reader 1"):
    return bounds.hold(bounds.read(sealed, limits, key, context)[1])


def sealed(values, limits=BITS):
    return bounds.seal(values, limits, KEY, "reader 1")


def test_the_group_is_that_of_rfc_9496():
    assert group.BASE.hex() == "e2f2ae0a6abc4e71a884a961c500515f58e30b6aa582dd8db6a65945e08d2d76"
    assert group.times(2, group.BASE).hex() == "6a493210f7499cd17fecb510ae0cea23a110e8d5b901f8acadd3095c73a3b919"
    assert group.add(group.times(group.ORDER - 1, group.BASE), group.BASE) == group.ZERO


@pytest.mark.parametrize("packed", [b"\xff" * 32, b"\x01" + bytes(31), group.BASE[:31] + b"\xf6", group.BASE[:31]])
def test_what_is_not_a_point_is_refused(packed):
    with pytest.raises(MessageError):
        group.read_points(packed, 1)


@pytest.mark.parametrize("limit", [0, 1, 7, 8, 300])
def test_logarithms_are_found_up_to_the_limit(limit):
    numbers = list(range(-limit, limit + 1))
    assert group.logarithms([group.times_base(number) for number in numbers], limit) == numbers
    with pytest.raises(MessageError):
        group.logarithms([group.times_base(10**9)], limit)


@settings(max_examples=40)
@given(st.lists(st.integers(-4, 7), min_size=1, max_size=19), st.integers(-2, 2), st.booleans())
def test_a_proof_holds_exactly_when_the_values_are_in_bounds(values, room, has_norm):
    squared = sum(value * value for value in values)
    limits = Bounds(len(values), -3, 6, max(squared + room, 1) if has_norm else None)
    is_in_bounds = -3 <= min(values) <= max(values) <= 6 and squared <= (limits.squared_norm or squared)
    assert passes(sealed(values, limits), limits) == is_in_bounds


@pytest.mark.parametrize(
    ("values", "limits"),
    [([1, 1, 1, 0, 0], BITS), ([-1, 0, 0, 0, 0], BITS), ([2, 0], Bounds(2, 0, 1, 4)), ([10**6], Bounds(1, -9, 9))],
)
def test_digits_that_spell_the_value_and_are_not_bits_do_not_pass(values, limits, monkeypatch):
    """This cheat makes every linear equation true, so that only the quadratic one can catch it."""
    monkeypatch.setattr(bounds, "_digits_of", lambda number, most: [0] * (most.bit_length() - 1) + [number])
    monkeypatch.setattr(
        bounds,
        "_commitment_to",
        lambda digits, blind: group.combination([blind, *digits], map(group.generator, range(-1, len(digits)))),
    )
    equations = bounds.read(sealed(values, limits), limits, KEY, "reader 1")[1]
    assert [bounds.hold([equation]) for equation in equations] == [True, False, True, True]


@pytest.mark.parametrize(("part", "place"), [("heads", 0), ("heads", 1), ("bodies", 3), ("bodies", 17)])
def test_a_proof_cannot_be_made_around_a_crooked_ciphertext(part, place, monkeypatch):
    """The last of the bodies is padding."""

    def crooked(values, key):
        ciphertext, randoms = elgamal.encrypt(values, key)
        points = getattr(ciphertext, part)
        points[place] = group.add(points[place], group.BASE)
        return ciphertext, randoms

    monkeypatch.setattr(bounds, "encrypt", crooked)
    assert not passes(sealed([0] * 17, Bounds(17, 0, 1, 3)), Bounds(17, 0, 1, 3))


def test_a_proof_is_tied_to_its_context_key_bounds_and_every_one_of_its_parts():
    good = sealed([1, 0, 0, 1, 0])
    assert passes(good, BITS)
    assert not passes(good, BITS, context="reader 2")
    assert not passes(good, BITS, key=KEY[::-1])
    assert not passes(good, Bounds(5, 0, 1, 3))
    for name in good.__struct_fields__:
        packed, other = getattr(good, name), group.pack_scalars([5]) if name == "responses" else group.BASE
        for at in range(0, len(packed), 32):
            assert not passes(structs.replace(good, **{name: packed[:at] + other + packed[at + 32 :]}), BITS)


def test_any_quorum_decrypts_a_sum_and_no_smaller_set_does():
    identities = [Identity.new(number) for number in range(1, 5)]
    committee = Committee(tuple(me.member for me in identities), 3, None)
    dealings = {me.number: keys.signed_dealing(committee, me, keys.deal(committee, me.number)) for me in identities}
    ceremony = keys.Ceremony(committee, dealings)
    key = ceremony.settle({})
    total = elgamal.encrypt([3, -8], key.points)[0] + elgamal.encrypt([4, 1], key.points)[0]
    shares = {}
    for me in identities:
        share, proof = elgamal.decryption_share(total, ceremony.secrets_of(me), "here")
        shares[me.number] = elgamal.checked_share(total, share, proof, key.of_trustee(me.number), "here")
    for size in range(1, 5):
        for some in combinations(shares, size):
            points = elgamal.opened(total, {number: shares[number] for number in some})
            if size >= 3:
                assert group.logarithms(points, 20) == [7, -7]
            else:
                with pytest.raises(MessageError):
                    group.logarithms(points, 1000)


@pytest.mark.parametrize("response", range(4))
def test_a_commitment_cannot_be_mended_once_the_challenge_is_known(response):
    """Each equation has one of its own, which could absorb any error if the challenge did not hash it."""
    good = sealed([1, 0, 0, 1, 0])
    points, responses = group.read_points(good.commitments, 6), group.read_scalars(good.responses, 3 + BITS.digits)
    responses[response] += 1
    forged = structs.replace(good, responses=group.pack_scalars(responses))
    for place, terms in zip((1, 2, 4, 5), bounds.read(forged, BITS, KEY, "reader 1")[1], strict=True):
        points[place] = group.add(points[place], group.combination(*zip(*terms, strict=True)))
    assert not passes(structs.replace(forged, commitments=b"".join(points)), BITS)


def test_errors_in_a_decryption_share_cannot_be_chosen_to_cancel():
    total = elgamal.encrypt([3, 4], KEY)[0]
    share, proof = elgamal.decryption_share(total, SECRETS, "here")
    first, second = elgamal.Folding(total, "here", share).of_cells
    errors = group.times_base(second), group.times_base(-first)
    false = b"".join(map(group.add, elgamal.checked_share(total, share, proof, KEY, "here"), errors, strict=True))
    with pytest.raises(MessageError, match="its proof is false"):
        elgamal.checked_share(total, false, proof, KEY, "here")
