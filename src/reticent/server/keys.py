"""The secrets, which are kept in a folder and never in the database. Replicas share the folder."""

import hashlib
import os
import secrets
from contextlib import suppress
from pathlib import Path

import msgspec
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.ciphers.aead import AESSIV

from reticent.errors import StateError
from reticent.files import replacing, sync_folder
from reticent.wire.publication import Signer, public_key

_SMALLEST_PLAINTEXT = 256
_NOT_FOR_COPYING = {".gitignore": b"*\n", "CACHEDIR.TAG": b"Signature: 8a477f597d28d172789f06886806bc55\n"}


class EpochKey:
    """AES-SIV gives the same ciphertext for the same contribution, so that a retry is known without opening it."""

    def __init__(self, secret: bytes) -> None:
        self._cipher, self._tag_key = AESSIV(secret[:64]), secret[64:]
        self.share_key, self.verify_key, self.gateway_key = (
            hashlib.blake2b(secret, digest_size=32, person=purpose).digest()
            for purpose in (b"share", b"verify", b"gateway")
        )

    def tag(self, contribution_id: str) -> bytes:
        """The id is all that it takes to withdraw a contribution, so the database holds only this."""
        return hashlib.blake2b(contribution_id.encode(), digest_size=16, key=self._tag_key).digest()

    def seal(self, json: bytes, tag: bytes) -> bytes:
        """Padded to a power of two, so that a leftover says little of a history's length."""
        return self.seal_unpadded(json.ljust(max(1 << (len(json) - 1).bit_length(), _SMALLEST_PLAINTEXT)), tag)

    def seal_unpadded(self, data: bytes, tag: bytes) -> bytes:
        return self._cipher.encrypt(data, [tag])

    def open(self, sealed: bytes, tag: bytes) -> bytes:
        return self._cipher.decrypt(sealed, [tag])


class Reached(msgspec.Struct, frozen=True):
    """How far publishing has come, so that a database restored from a backup goes on from there."""

    version: int = 0
    epoch: int = 0
    signers: list[Signer] = []


class KeyFolder:
    """Keys are made only while the database is locked, so two replicas never race for one."""

    def __init__(self, path: Path, epoch_folder: Path | None = None) -> None:
        self.path, self.token_file, self.epoch_folder = path, path / "token", epoch_folder or path / "epochs"
        self.voucher_file, self.second_secret_file = path / "voucher", path / "second-secret"

    @classmethod
    def of_state(cls, state: Path) -> KeyFolder:
        """The epochs' keys go beside the state folder, so that a copy of it can neither open nor sum an epoch.

        Beside a mounted volume they would not last as long as the contributions, so there they stay inside.
        """
        place = state.resolve()
        beside = place.parent / f"{place.name}-epoch-keys"
        can_be_made = os.access(place.parent, os.W_OK) or not place.exists()
        return cls(state / "keys", beside if beside.is_dir() or (can_be_made and not os.path.ismount(place)) else None)

    def prepare(self) -> None:
        try:
            self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.epoch_folder.mkdir(mode=0o700, exist_ok=True)
        except OSError as error:
            raise StateError(f"Cannot use the folder {error.filename}: {error.strerror}.") from error
        for name, content in _NOT_FOR_COPYING.items():
            if not (self.epoch_folder / name).exists():
                _write(self.epoch_folder / name, content)

    def make_secrets(self, *files: Path) -> None:
        for file in files:
            if not file.exists():
                _write(file, secrets.token_urlsafe(32).encode() + b"\n")

    def voucher(self) -> bytes:
        return (_read(self.voucher_file) or b"").strip()

    def token(self) -> bytes:
        return (_read(self.token_file) or b"").strip()

    def new_signing_key(self) -> Ed25519PrivateKey:
        key = Ed25519PrivateKey.generate()
        _write(self.path / f"signing-{public_key(key)}", key.private_bytes_raw())
        return key

    def signing_key(self, public: str) -> Ed25519PrivateKey:
        if (secret := _read(self.path / f"signing-{public}")) is None:
            raise StateError(
                f"{self.path} does not hold the signing key of this database. All replicas need the same folder of "
                "keys: see --keys."
            )
        return Ed25519PrivateKey.from_private_bytes(secret)

    def destroy_signing_key(self, public: str) -> None:
        _destroy(self.path / f"signing-{public}")

    def new_epoch_key(self, epoch: int) -> EpochKey:
        _write(self.epoch_folder / str(epoch), secret := secrets.token_bytes(96))
        return EpochKey(secret)

    def epoch_key(self, epoch: int) -> EpochKey | None:
        """Never cached, so that a destroyed key is gone from every replica."""
        secret = _read(self.epoch_folder / str(epoch))
        return EpochKey(secret) if secret and any(secret) else None

    def epochs_with_keys(self) -> list[int]:
        return [int(path.name) for path in self.epoch_folder.iterdir() if path.name.isdecimal()]

    def destroy_epoch_key(self, epoch: int) -> None:
        _destroy(self.epoch_folder / str(epoch))

    def reached(self) -> Reached:
        return msgspec.json.decode(_read(self.path / "reached") or b"{}", type=Reached)

    def mark_reached(self, reached: Reached) -> None:
        _write(self.path / "reached", msgspec.json.encode(reached))


def _read(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return None
    except OSError as error:
        raise StateError(f"Cannot read {path}: {error.strerror}.") from error


def _write(path: Path, secret: bytes) -> None:
    with replacing(path, private=True) as out:
        out.write(secret)


def _destroy(path: Path) -> None:
    with suppress(FileNotFoundError):
        with suppress(OSError), path.open("r+b", buffering=0) as file:  # a full disk may refuse even this
            file.write(bytes(path.stat().st_size))
            os.fsync(file.fileno())
        path.unlink()
        sync_folder(path.parent)
