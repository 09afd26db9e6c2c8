import copy
from dataclasses import dataclass

import numpy as np
import pytest
from msgspec import msgpack, structs
from scipy.stats import norm

from reticent.errors import MessageError, OptionError
from reticent.models.cells import Cells
from reticent.privacy.accounting import Guarantee, rho_for
from reticent.privacy.curator import Curator
from reticent.protocols.canny import bounds, elgamal, group, keys
from reticent.protocols.canny.bounds import Bounds, Sealed
from reticent.protocols.canny.committee import SITE, Committee, Identity, Signed, trustee_name
from reticent.protocols.canny.community import Community
from reticent.protocols.canny.noise import Noise
from reticent.protocols.canny.queries import Bits
from reticent.protocols.canny.reader import Reader
from reticent.protocols.canny.rounds import Entry, Request, Round, Tally
from reticent.protocols.canny.trustee import Trustee
from reticent.protocols.transport import Party, run

PRIVATE = Guarantee(1, 1e-6)
# A census of two cells, and then one for each item, which this gain makes certain to be set.
QUERY = Bits(Cells(3, gain=3, items=("apple", "berry", "cherry")))
READERS = [Reader(frozenset(likes), bytes(32)) for likes in (["apple"], ["apple", "berry"], [])]
COUNTS = [2, 1, 0]


def community_of(guarantee=None, others=(), **odd_trustees):
    community = Community.of(Curator(guarantee), [*READERS, *others], 4, 3, keep=True)
    for name, kind in odd_trustees.items():
        number = {"first": 1, "second": 2}[name]
        community.trustees[number] = kind(community.committee, community.trustees[number].me)
    community.make_key()
    return community


@pytest.fixture(scope="module")
def _keyed():
    return {guarantee: community_of(guarantee) for guarantee in (None, PRIVATE)}


@pytest.fixture
def exact(_keyed):
    return copy.deepcopy(_keyed[None])


@pytest.fixture
def private(_keyed):
    return copy.deepcopy(_keyed[PRIVATE])


def counts(community):
    community.total(QUERY, 50)
    return community.sums[-1].total[2:].tolist()


def blamed(community):
    return [(fault.party, fault.what) for fault in community.faults]


def received(community, party, topic):
    return [message for message in community.run.transcripts[party].messages if message.topic == topic]


def test_the_total_is_the_plain_one_and_nobody_is_blamed(exact):
    assert counts(exact) == COUNTS
    assert exact.faults == []


def test_no_party_receives_what_it_should_not(private):
    private.readers = [*READERS, READERS[0]]
    counts(private)
    transcripts = private.run.transcripts
    topics = {transcript.role: {m.topic for m in transcript.messages} for transcript in transcripts.values()}
    assert topics["reader"] == {"call"}
    assert topics["trustee"] == {"dealings", "complaints", "request", "entry", "votes"}
    wire = b"".join(message.body for transcript in transcripts.values() for message in transcript.messages)
    for trustee in private.trustees.values():
        assert not any(group.pack_scalars([secret]) in wire for secret in [*trustee.secrets, trustee.me.mail_secret])

    # What readers send has one size whatever they like, and no piece of it is small or recurs, even between twins.
    contributions = [msgpack.decode(m.body, type=Sealed) for m in received(private, SITE, "contribution")]
    parts = [b"".join(structs.astuple(contribution)) for contribution in contributions]
    pieces = [part[at : at + 32] for part in parts for at in range(0, len(part), 32)]
    assert (len(parts), len(set(map(len, parts)))) == (4, 1)
    assert len(set(pieces) - {group.BASE}) == len(pieces)
    assert min(int.from_bytes(piece, "little") for piece in pieces) > 2**200

    # The shares that the site got open the noisy total, and nobody's own ciphertext.
    shares = {
        int(m.sender[-1]): group.read_points(msgpack.decode(m.body)[0], 5)
        for m in received(private, SITE, "decryption share")
    }
    tally = msgpack.decode(msgpack.decode(received(private, SITE, "tally")[0].body, type=Signed).body, type=Tally)
    assert (len(shares), tally.readers, tally.draws) == (4, 4, 4)
    total = elgamal.opened(elgamal.Ciphertext.read(tally.total, 5), shares)
    assert total == [group.times_base(int(value)) for value in private.sums[0].total]
    for contribution in contributions:
        opened = elgamal.opened(elgamal.Ciphertext.read(contribution.ciphertext, 5), shares)
        assert not {group.ZERO, group.BASE} & set(opened)


@dataclass(frozen=True, repr=False)
class Greedy(Reader):
    values: tuple = ()

    def answer(self, request):
        return list(self.values)


class FalseProver(Reader):
    def sealed(self, current, name):
        mine, another = (msgpack.decode(Reader.sealed(self, current, name), type=Sealed) for _ in range(2))
        return msgpack.encode(structs.replace(mine, responses=another.responses))


class Copier(Reader):
    def sealed(self, current, name):
        return READERS[0].sealed(current, "reader 1")


class Replayer(Reader):
    def sealed(self, current, name):
        other = Round(current.committee, msgpack.encode(structs.replace(current.request, share=1)))
        return super().sealed(other, name)


@dataclass(frozen=True, repr=False)
class Babbler(Reader):
    words: bytes = b""

    def sealed(self, current, name):
        return self.words


class Repeater(Reader):
    async def contribute(self, link, committee):
        request = committee.agreed(committee.context("request"), msgpack.decode((await link.receive("call")).body))
        for _ in range(2):
            link.send(SITE, "contribution", self.sealed(Round(committee, request), link.name))


def test_each_cheating_reader_is_named_and_left_out(exact):
    own = frozenset(["cherry"]), bytes(32)
    cheats = [Greedy(*own, values) for values in [(0, 0, 0, 0, 2), (0, 0, -1, 0, 0), (1, 0, 1, 1, 1)]]
    cheats += [FalseProver(*own), Copier(*own), Replayer(*own)]
    cheats += [Babbler(*own, words) for words in (b"", b"\xc1", msgpack.encode(Sealed(b"\xff" * 192, b"", b"")))]
    exact.readers = [*READERS, *cheats]
    assert counts(exact) == COUNTS
    assert sorted(blamed(exact)) == sorted((f"reader {number}", "contribution") for number in range(4, 13))


def test_a_reader_counts_once(exact):
    exact.readers = [*READERS, Repeater(frozenset(["cherry"]), bytes(32))]
    assert counts(exact) == [2, 1, 1]
    assert list(map(str, exact.faults)) == ["The contribution from reader 4 was refused: it is a second one."]


class FalseSharer(Trustee):
    def decryption_share(self, current, total):
        self.secrets[3] += 1
        return super().decryption_share(current, total)


class BabblingSharer(Trustee):
    def decryption_share(self, current, total):
        return b"nothing"


@pytest.mark.parametrize("kind", [FalseSharer, BabblingSharer])
def test_a_false_decryption_share_is_named_and_the_total_stands(exact, kind):
    exact.trustees[2].__class__ = kind
    assert counts(exact) == COUNTS
    assert blamed(exact) == [("trustee 2", "decryption share")]
    del exact.trustees[4]
    with pytest.raises(MessageError, match=r"only 2 gave theirs.*decryption share from trustee 2"):
        counts(exact)


class Loud(Trustee):
    def sealed_noise(self, current):
        values, limits = [0, 0, current.noise.bounds.high + 1, 0, 0], current.noise.bounds
        return msgpack.encode(bounds.seal(values, limits, self.key, current.context("sealed", self.me.number)))


def test_noise_out_of_range_is_named_and_left_out(private):
    private.trustees[1].__class__ = Loud
    assert private.total(QUERY, 50).sigma == pytest.approx(1.5**0.5 * Curator(PRIVATE).sigma(50), rel=0.04)
    assert blamed(private) == [("trustee 1", "noise")]


class FalseDealer(Trustee):
    def dealing(self):
        dealing = super().dealing()
        return structs.replace(dealing, shares=dealing.shares[:-32] + bytes(32))


class Plagiarist(Trustee):
    def dealing(self):
        return keys.deal(self.committee, self.me.number + 1)


class Slanderer(Trustee):
    def complaints(self, ceremony):
        return [ceremony.complaint(self.me, 3)]


class Forger(Trustee):
    def complaints(self, ceremony):
        return [structs.replace(ceremony.complaint(self.me, 3), shared=group.BASE)]


@pytest.mark.parametrize(
    ("kind", "fault"),
    [
        (FalseDealer, "The dealing from trustee 1 was refused: its share for trustee 4 is false."),
        (Plagiarist, "The dealing from trustee 1 was refused: its proof is false."),
        (Slanderer, "The complaint from trustee 1 was refused: the share that it complains of is good."),
        (Forger, "The complaint from trustee 1 was refused: its proof is false."),
    ],
)
def test_a_cheat_in_making_the_key_is_named_and_the_key_works(kind, fault):
    community = community_of(first=kind)
    assert counts(community) == COUNTS
    assert list(map(str, community.faults)) == [fault]


@pytest.mark.parametrize("absent", [1, 4])
def test_the_total_survives_one_absent_trustee_and_not_two(exact, absent):
    del exact.trustees[absent]
    assert counts(exact) == COUNTS
    del exact.trustees[2]
    with pytest.raises(MessageError, match="of 3 trustees, and only 2"):
        counts(exact)


def test_a_trustee_may_be_absent_from_the_start():
    community = Community.of(Curator(None), READERS, 4, 3)
    del community.trustees[2]
    community.make_key()
    assert counts(community) == COUNTS


async def two_faced_site(link, request, entries, ballots):
    """Passes on what `entries` picks for each trustee, and shows each the votes that `ballots` picks."""
    names = {number: trustee_name(number) for number in range(1, 5)}

    async def gather(topic):
        return {number: (await link.receive(topic, name)).body for number, name in names.items()}

    for name in names.values():
        link.send(name, "request", msgpack.encode(request))
    link.send("reader 1", "call", msgpack.encode(await gather("consent")))
    sent = await gather("noise") | {"reader 1": (await link.receive("contribution")).body}
    for number, name in names.items():
        for sender, body in entries(number, sent).items():
            link.send(name, "entry", msgpack.encode(Entry(sender, body)))
        link.send(name, "entry", b"")
    votes = await gather("tally")
    for number, shown in ballots.items():
        link.send(names[number], "votes", msgpack.encode({voter: votes[voter] for voter in shown}))
    return (await link.receive("decryption share")).sender


def against(community, entries, ballots):
    request = Request(b"".join(community.key.points), QUERY, 0, 50)
    trustees = [Party(trustee_name(number), each.take_round) for number, each in community.trustees.items()]
    reader = Party("reader 1", READERS[0].contribute, community.committee)
    return run([Party(SITE, two_faced_site, request, entries, ballots), reader, *trustees]).results[SITE]


def hiding_the_reader_from(*numbers):
    return lambda number, sent: {who: body for who, body in sent.items() if who != "reader 1" or number not in numbers}


def test_the_two_faced_site_gets_a_share_of_what_was_agreed(private):
    assert against(private, hiding_the_reader_from(4), {2: [1, 2, 3]}) == "trustee 2"


@pytest.mark.parametrize(
    ("entries", "ballots", "why"),
    [
        (hiding_the_reader_from(3, 4), {1: [1, 2]}, "not agreed by 3"),
        (hiding_the_reader_from(3, 4), {1: [1, 2, 3]}, "not agreed by 3"),
        (hiding_the_reader_from(4), {4: [1, 2, 3]}, "not the one that this trustee added up"),
        (lambda _, sent: {who: sent[who] for who in (1, 2, "reader 1")}, {1: [1, 2, 3]}, "too little noise"),
        (lambda _, sent: sent | {2: sent[1], 3: sent[1]}, {1: [1, 2, 3]}, "too little noise"),
    ],
)
def test_trustees_open_only_the_one_agreed_total_with_its_noise(private, entries, ballots, why):
    with pytest.raises(MessageError, match=f"The total from site was refused: .*{why}"):
        against(private, entries, ballots)


def test_trustees_keep_the_budget_themselves(exact):
    counts(exact)
    exact.curator.remaining += 1
    with pytest.raises(MessageError, match="request from site was refused: that part of the budget is spent"):
        counts(exact)


@pytest.mark.parametrize("signers", [[1, 2], [1, 2, 2], []])
def test_a_reader_answers_only_what_a_quorum_signed(exact, signers):
    async def site(link):
        request = msgpack.encode(Request(group.BASE * elgamal.COLUMNS, QUERY, 0, 1))
        votes = [exact.trustees[n].me.sign(exact.committee.context("request"), request) for n in signers]
        link.send("reader 1", "call", msgpack.encode(dict(enumerate(votes, 1))))

    with pytest.raises(MessageError, match="The call from site was refused"):
        run([Party(SITE, site), Party("reader 1", READERS[0].contribute, exact.committee)])


def committee_of(trustees, quorum, guarantee):
    return Committee(tuple(Identity.new(n).member for n in range(1, trustees + 1)), quorum, guarantee)


@pytest.mark.parametrize(("trustees", "quorum", "dishonest"), [(2, 2, 1), (4, 3, 1), (5, 4, 2), (7, 5, 2), (4, 4, 3)])
@pytest.mark.parametrize("epsilon", [0.01, 1, 50, 1e6])
def test_the_honest_trustees_of_a_bare_quorum_add_all_the_noise_needed(trustees, quorum, dishonest, epsilon):
    committee = committee_of(trustees, quorum, Guarantee(epsilon, 1e-6))
    noise = Noise.of(committee, 40, Bounds(20_000, 0, 1, 9))
    assert committee.dishonest == dishonest
    rho = 9 * noise.gain**2 / (2 * (quorum - dishonest) * noise.scale**2)
    assert 0.9 * (epsilon < 100) < rho / (0.4 * rho_for(epsilon, 1e-6)) <= 1
    assert np.std(noise.draw()) == pytest.approx(noise.scale, rel=0.04)


def test_a_decrypted_total_has_the_noise_that_it_states():
    community = Community.of(Curator(PRIVATE), [], 2, 2)
    community.make_key()
    noisy = community.total(Bits(Cells(1, items=tuple(map(str, range(126))))), 100)
    assert noisy.sigma == pytest.approx(2**0.5 * Curator(PRIVATE).sigma(100), rel=0.04)
    assert 0.68 < np.std(noisy.values) / noisy.sigma < 1.35


@pytest.mark.parametrize(("trustees", "quorum"), [(1, 1), (3, 2), (4, 2), (4, 5)])
def test_a_quorum_that_one_cheat_could_split_is_refused(trustees, quorum):
    with pytest.raises(OptionError):
        committee_of(trustees, quorum, PRIVATE)


@pytest.mark.parametrize(("epsilon", "delta"), [(1, 1e-6), (40, 1e-30), (200, 1e-6), (1e6, 1e-6)])
def test_cutting_the_noise_off_adds_next_to_nothing_to_delta(epsilon, delta):
    noise = Noise.of(committee_of(4, 3, Guarantee(epsilon, delta)), 100, Bounds(5, 0, 1, 1))
    cut_off = np.log(2) + norm.logsf(noise.bounds.high / noise.scale)
    assert np.logaddexp(0, epsilon) + cut_off + np.log(1e8) < np.log(1e-9 * delta)


def test_trustees_do_not_sign_for_budget_that_was_spent_outside_the_protocol():
    (curator := Curator(PRIVATE)).spend(50)
    community = Community.of(curator, READERS, 2, 2)
    community.make_key()
    curator.remaining += 1
    with pytest.raises(MessageError, match="that part of the budget is spent"):
        counts(community)
