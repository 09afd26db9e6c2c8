from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from oblivious_cases import BAD_RESPONSES, read_vectors
from reticent.errors import MessageError
from reticent.wire.bhttp import Request, Response

HELLO = Request(
    "GET",
    "https",
    "",
    "/hello.txt",
    (
        ("user-agent", "curl/7.16.3 libcurl/7.16.3 OpenSSL/0.9.7l zlib/1.2.3"),
        ("host", "www.example.com"),
        ("accept-language", "en, mi"),
    ),
)
FIELDS = st.lists(st.tuples(st.from_regex(r"[a-z-]+", fullmatch=True), st.text("aé;=\x7f", max_size=80)), max_size=4)


@pytest.fixture(scope="module")
def vectors(public_data):
    return read_vectors(public_data, "bhttp/rfc9292_section5.json")


@pytest.fixture(scope="module")
def examples(vectors):
    return [vector["hex"] for vector in vectors]


def test_the_published_request_in_both_forms(examples):
    assert Request.decode(examples[0]) == Request.decode(examples[1]) == HELLO
    assert HELLO.encode() == examples[0]


def test_the_published_response_after_informational_ones(vectors, examples):
    head = vectors[2]["http1"].split("\n\n")[2].splitlines()[1:]
    headers = tuple((name.lower(), value) for name, value in (line.split(": ") for line in head))
    body = b"Hello World! My content includes a trailing CRLF.\r\n"
    assert Response.decode(examples[2]) == Response(200, headers, body)


def test_the_published_response_with_a_trailer(examples):
    response = Response(200, (), b"This content contains CRLF.\r\n", (("trailer", "text"),))
    assert Response.decode(examples[3]) == response
    assert response.encode() == examples[3]


@pytest.mark.parametrize(("example", "spare"), [(0, 2), (1, 12)])
def test_a_message_may_stop_between_sections_and_nowhere_else(examples, example, spare):
    data, read = examples[example], {}
    for length in range(len(data) + 1):
        with suppress(MessageError):
            read[length] = Request.decode(data[:length])
    whole = dict.fromkeys(range(len(data) - spare, len(data) + 1), HELLO)
    assert read == {data.index(b".txt") + 4: Request("GET", "https", "", "/hello.txt")} | whole


def test_padding_gives_one_length_and_changes_nothing():
    assert len(HELLO.encode(pad_to=1000)) == 1000
    assert Request.decode(HELLO.encode(pad_to=1000)) == HELLO
    assert HELLO.encode(pad_to=5) == HELLO.encode()


def test_chunks_are_joined_and_numbers_may_be_wider_than_needed():
    wide_status = bytes.fromhex("c0000000000000c8")
    assert Response.decode(b"\x03" + wide_status + b"\x01X\x01y\0\x02ab\x40\x01c\0") == Response(
        200, (("x", "y"),), b"abc"
    )


@pytest.mark.parametrize("length", [0, 63, 64, 16_383, 16_384, 1_200_000])
def test_a_body_of_any_length_comes_back(length):
    request = Request("POST", "https", "example.org", "/?a=1", body=b"x" * length)
    assert Request.decode(request.encode()) == request


@given(st.integers(200, 599), FIELDS, st.binary(), FIELDS)
def test_a_response_comes_back(status, headers, body, trailers):
    response = Response(status, tuple(headers), body, tuple(trailers))
    assert Response.decode(response.encode()) == response


@pytest.mark.parametrize(("data", "cause"), BAD_RESPONSES.values(), ids=BAD_RESPONSES)
def test_a_malformed_response_is_refused(data, cause):
    with pytest.raises(MessageError, match=cause):
        Response.decode(data)


@pytest.mark.parametrize(
    "data", [b"\x01\x40\xc8", b"\0\0\x05https\0\x01/", b"\0\x03G T\x05https\0\x01/", b"\0\x03GET\x05https\0\x03/\r\n"]
)
def test_a_malformed_request_is_refused(data):
    with pytest.raises(MessageError):
        Request.decode(data)


@pytest.mark.parametrize("field", [("a", "b\r\nc: d"), ("a b", "c"), ("", "c"), ("a", "€")])
def test_a_field_that_http_forbids_is_never_written(field):
    with pytest.raises(MessageError, match="forbids"):
        Request("GET", "https", "", "/", (field,))


@given(st.integers(0, 3), st.integers(0, 400), st.binary(min_size=1, max_size=4))
def test_a_damaged_message_is_refused_or_means_something(examples, example, at, damage):
    kind, data = (Request, Request, Response, Response)[example], bytearray(examples[example])
    at %= len(data)
    data[at : at + len(damage)] = damage
    try:
        message = kind.decode(bytes(data))
    except MessageError:
        return
    assert kind.decode(message.encode()) == message


def test_a_repr_shows_no_content():
    assert "hello" not in repr(HELLO) + repr(Response(200, body=b"hello"))
