"""Seeds from a seed: for a level of a batch, a block of a world, or another attempt."""

import hashlib


def seed_of(seed: int, *part: int) -> int:
    """Hashed, so that batches of nearby seeds share no level. Its 53 bits survive any JSON."""
    words = " ".join(map(str, (seed, *part)))
    return int.from_bytes(hashlib.blake2b(words.encode(), digest_size=8).digest()) >> 11


def seed_of_turn(seed: int, turn: int) -> int:
    """The seed of a search's first or later attempt. Those of nearby seeds do not meet."""
    return (seed + turn * 0xD1B54A32D192ED03) % 2**64
