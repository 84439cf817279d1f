"""Worlds 2 and 4: a robust classifier exists, but is hard to compute or hard to learn.

A row is its label bit, then a Reed-Solomon codeword whose message gives the label away to whoever
can read it (Bubeck, Lee, Price, Razenshteyn 2019; Degwekar, Nakkiran, Vaikuntanathan 2019).
"""

import hashlib
import hmac
from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

import gmpy2
import numpy as np
from reedsolo import ReedSolomonError, RSCodec

from unswayed.arrays import Array, Ints
from unswayed.errors import require_count
from unswayed.limits.worlds.world import Reference, World, generated

_DIGEST_BYTES, _NONCE_BYTES, _STREAM_BYTES = 8, 16, 8


class CodedWorld(World):
    """`radius` is the number of flipped bits that the code always corrects."""

    robust: Reference

    def __init__(self, radius: int) -> None:
        self.radius = require_count("radius", radius, 1, 40)
        self._code = RSCodec(2 * self.radius)
        self.fragile = Reference(lambda X: X[:, 0])
        self.robust = Reference(lambda X: self._read(list(map(self._decode, X))))

    def attack(
        self, X: Array, y: Ints, model: Any = None, *, random_state: Any = None, flips: int = 0
    ) -> Array:
        """Randomise the label bit, and flip `flips` more bits, each in a different byte."""
        rng, X = np.random.default_rng(random_state), np.array(X)
        n_bytes = X.shape[1] // 8
        X[:, 0] = rng.integers(0, 2, len(X))
        hit = rng.random((len(X), n_bytes)).argsort(axis=1)[
            :, : require_count("flips", flips, 0, n_bytes)
        ]
        cells = np.arange(len(X))[:, None], 1 + 8 * hit + rng.integers(0, 8, hit.shape)
        X[cells] = 1 - X[cells]
        return X

    def _draw(self, y: Ints, rng: np.random.Generator) -> Array:
        words = b"".join(self._code.encode(self._message(label, rng)) for label in y.tolist())
        bits = np.unpackbits(np.frombuffer(words, np.uint8)).reshape(len(y), -1)
        return np.column_stack([y.astype(np.uint8), bits])

    def _decode(self, row: Array) -> bytes:
        """Past the code's radius, the message is taken as it stands."""
        word = np.packbits(row[1:] > 0.5).tobytes()
        try:
            return bytes(self._code.decode(word)[0])
        except ReedSolomonError:
            return word[: -2 * self.radius]

    @abstractmethod
    def _message(self, label: int, rng: np.random.Generator) -> bytes: ...

    @abstractmethod
    def _read(self, messages: Sequence[bytes]) -> list[int]: ...


class HardFunctionWorld(CodedWorld):
    """The message is a hash of a secret, and the secret's parity plus the label.

    The robust classifier searches for the secret. `hashes_tried` counts its work.
    """

    name = "2: hard function"

    def __init__(self, rng: np.random.Generator, bits: int, radius: int) -> None:
        super().__init__(radius)
        self.bits, self.hashes_tried = require_count("bits", bits, 1, 48), 0
        self._salt = rng.bytes(16)

    def _hash(self, secret: int) -> bytes:
        return hashlib.sha256(self._salt + secret.to_bytes(8)).digest()[:_DIGEST_BYTES]

    def _message(self, label: int, rng: np.random.Generator) -> bytes:
        secret = int(rng.integers(2**self.bits))
        return self._hash(secret) + bytes([(secret.bit_count() + label) % 2])

    def _read(self, messages: Sequence[bytes]) -> list[int]:
        wanted, parities = {message[:-1] for message in messages}, {}
        for secret in range(2**self.bits):
            if (digest := self._hash(secret)) in wanted:
                parities[digest] = secret.bit_count()
                if len(parities) == len(wanted):
                    break
        self.hashes_tried += secret + 1
        return [(parities.get(message[:-1], 0) + message[-1]) % 2 for message in messages]


class PseudorandomWorld(CodedWorld):
    """The message is a nonce, and one bit of its HMAC under `key` plus the label."""

    name = "4: pseudorandom function"

    def __init__(self, rng: np.random.Generator, radius: int) -> None:
        super().__init__(radius)
        self.key = rng.bytes(32)

    def _masked(self, nonce: bytes, bit: int) -> int:
        return (hmac.digest(self.key, nonce, "sha256")[0] + bit) % 2

    def _message(self, label: int, rng: np.random.Generator) -> bytes:
        nonce = rng.bytes(_NONCE_BYTES)
        return nonce + bytes([self._masked(nonce, label)])

    def _read(self, messages: Sequence[bytes]) -> list[int]:
        return [self._masked(message[:-1], message[-1]) for message in messages]


class TrapdoorWorld(CodedWorld):
    """The message is a Blum-Blum-Shub generator's last state, after its output or after noise.

    Label 0 has the real output. With the modulus's `factors` the generator can be run backwards,
    which tells the two apart except with chance 2^-64.
    """

    name = "4: Blum-Blum-Shub"

    def __init__(self, rng: np.random.Generator, modulus_bits: int, radius: int) -> None:
        super().__init__(radius)
        self._half = require_count("modulus_bits", modulus_bits, 128, 1024) // 16
        self.factors = self._blum_prime(rng), self._blum_prime(rng)
        self.modulus = self.factors[0] * self.factors[1]

    def _blum_prime(self, rng: np.random.Generator) -> int:
        while True:
            candidate = int.from_bytes(rng.bytes(self._half)) | 3 | 1 << (8 * self._half - 1)
            if gmpy2.is_prime(candidate):
                return candidate

    def _run(self, state: int) -> bytes:
        output = 0
        for _ in range(8 * _STREAM_BYTES):
            output, state = 2 * output + state % 2, state * state % self.modulus
        return output.to_bytes(_STREAM_BYTES) + state.to_bytes(2 * self._half)

    def _message(self, label: int, rng: np.random.Generator) -> bytes:
        real = self._run(pow(int.from_bytes(rng.bytes(3 * self._half)), 2, self.modulus))
        return rng.bytes(_STREAM_BYTES) + real[_STREAM_BYTES:] if label else real

    def _read(self, messages: Sequence[bytes]) -> list[int]:
        # The squares form a group of odd order, so squaring has an inverse power.
        order = (self.factors[0] - 1) * (self.factors[1] - 1) // 4
        back = pow(2, -8 * _STREAM_BYTES, order)
        starts = (
            gmpy2.powmod(int.from_bytes(m[_STREAM_BYTES:]), back, self.modulus) for m in messages
        )
        return [int(self._run(int(start)) != m) for start, m in zip(starts, messages, strict=True)]


def make_hard_function(
    n_samples: int = 100,
    *,
    bits: int = 20,
    radius: int = 8,
    random_state: Any = None,
    return_world: bool = False,
) -> Any:
    """World 2. Returns X and y, and with `return_world` its `HardFunctionWorld` too."""
    return generated(
        lambda rng: HardFunctionWorld(rng, bits, radius), n_samples, random_state, return_world
    )


def make_pseudorandom(
    n_samples: int = 100, *, radius: int = 8, random_state: Any = None, return_world: bool = False
) -> Any:
    """World 4. Returns X and y, and with `return_world` its `PseudorandomWorld` too."""
    return generated(
        lambda rng: PseudorandomWorld(rng, radius), n_samples, random_state, return_world
    )


def make_trapdoor(
    n_samples: int = 100,
    *,
    modulus_bits: int = 512,
    radius: int = 8,
    random_state: Any = None,
    return_world: bool = False,
) -> Any:
    """World 4. Returns X and y, and with `return_world` its `TrapdoorWorld` too."""
    return generated(
        lambda rng: TrapdoorWorld(rng, modulus_bits, radius), n_samples, random_state, return_world
    )
