"""What Python and the browser are both held to: published vectors, and malformed messages with why each is refused."""

import json
import re

OK = b"\x01\x40\xc8"
BAD_RESPONSES = {
    "empty": (b"", "cut short"),
    "a request": (b"\0\x03GET\x05https\0\x01/", "not a response"),
    "unknown framing": (b"\x05\x40\xc8", "not a response"),
    "status 99": (b"\x01\x40\x63", "status"),
    "status 600": (b"\x01\x42\x58", "status"),
    "only informational": (b"\x01\x40\x64\0", "cut short"),
    "field past its section": (OK + b"\x03\x01a\x01b", "longer than its section"),
    "section past the end": (OK + b"\x09\x01a\x01b", "cut short"),
    "empty name": (OK + b"\x03\0\x01b", "forbids"),
    "pseudo-field": (OK + b"\x0c\x07:status\x03200", "forbids"),
    "line break in a value": (OK + b"\x06\x01a\x03b\nc", "forbids"),
    "space around a value": (OK + b"\x05\x01a\x02b ", "forbids"),
    "bad trailer": (OK + b"\0\0\x04\x01a\x01\0", "forbids"),
    "body past the end": (OK + b"\0" + b"\xff" * 8 + b"abc", "cut short"),
    "chunks without an end": (b"\x03\x40\xc8\0\x01a", "cut short"),
    "padding that is not zero": (OK + bytes(9) + b"\x01", "padding"),
    "endless tiny chunks": (b"\x03\x40\xc8\0" + b"\x01a" * 30_000 + b"\0", "parts"),
}


def key_list(*configs):
    return b"".join(len(config).to_bytes(2) + config for config in configs)


def key_config(key_id=1, kem="0020", ciphers="00010001"):
    return bytes.fromhex(f"{key_id:02x}{kem}{'09' * 32}{len(ciphers) // 2:04x}{ciphers}")


MIXED_KEYS = key_list(
    key_config(1, kem="0010"),
    key_config(2, ciphers="00010003"),
    key_config(3, ciphers="0001000300010001"),
    key_config(4),
)
"""Only 3 and 4 offer our algorithms."""

BAD_KEY_LISTS = {
    "empty": (b"", "no key"),
    "only other algorithms": (key_list(key_config(ciphers="00010003")), "no key"),
    "no lengths": (key_config(), "cut short"),
    "a good key, then a cut one": (key_list(key_config(), key_config())[:-1], "cut short"),
    "no ciphers": (key_list(key_config(), key_config(ciphers="")), "cut short"),
    "half a pair of ciphers": (key_list(key_config(ciphers="000100010001")), "cut short"),
    "a byte too many": (key_list(key_config() + b"\0"), "too long"),
}


def read_vectors(public_data, name):
    """With bytes for whatever is written in hexadecimal."""

    def decoded(entries):
        return {
            name: bytes.fromhex(value) if isinstance(value, str) and re.fullmatch("([0-9a-f]{2})*", value) else value
            for name, value in entries.items()
        }

    return json.loads((public_data / "vectors" / name).read_text(), object_hook=decoded)


def hpke_vector(public_data):
    """The one for our mode and algorithms."""
    vectors = read_vectors(public_data, "hpke/rfc9180_appendix_a.json")
    [ours] = [
        each for each in vectors if [each[name] for name in ("mode", "kem_id", "kdf_id", "aead_id")] == [0, 32, 1, 1]
    ]
    return ours
