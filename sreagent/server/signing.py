"""Ed25519 signatures on what crosses Temporal, to whose queues every worker can write."""

import os
from enum import Enum
from pathlib import Path

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from sreagent.contracts.errors import Refused, SreagentError
from sreagent.paths import write_private
from sreagent.store.locks import in_turn

SERVER_KEY, WORKER_KEY = "server.key", "worker.key"
_KEY_BYTES, _SIGNATURE_BYTES = 32, 64


class Purpose(Enum):
    """Signed along with a message, so that one kind cannot pass for another."""

    JOB = b"sreagent job\n"
    POLICY = b"sreagent policy\n"
    REPORT = b"sreagent report\n"


class Signer:
    def __init__(self, path: Path) -> None:
        """Makes the key if there is none."""
        with in_turn(path.with_name(".keys.lock")):
            if not path.exists():
                write_private(path, os.urandom(_KEY_BYTES).hex())
        try:
            self._key = Ed25519PrivateKey.from_private_bytes(bytes.fromhex(path.read_text()))
        except ValueError:
            raise SreagentError(f"{path} is damaged; restore it, or delete it to get a new key") from None
        self.public = self._key.public_key().public_bytes_raw().hex()

    def sign(self, purpose: Purpose, message: bytes) -> bytes:
        # The signature comes last, where a worker of 0.1.0 ignores it.
        return message + bytes.fromhex(self.public) + self._key.sign(purpose.value + message)


def verified(purpose: Purpose, signed: bytes) -> tuple[bytes, str]:
    """The message, and the public key that signed it. The caller decides whether to trust that key."""
    rest, signature = signed[:-_SIGNATURE_BYTES], signed[-_SIGNATURE_BYTES:]
    message, key = rest[:-_KEY_BYTES], rest[-_KEY_BYTES:]
    try:
        Ed25519PublicKey.from_public_bytes(key).verify(signature, purpose.value + message)
    except (InvalidSignature, ValueError):
        raise Refused(f"the {purpose.name.lower()} has no valid signature") from None
    return message, key.hex()
