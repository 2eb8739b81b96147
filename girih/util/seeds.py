"""A seed for each part of a whole."""

import hashlib


def seed_of(seed: int, *part: int) -> int:
    """Hashed, so that the wholes of two seeds share no part. Its 53 bits survive any JSON."""
    words = " ".join(map(str, (seed, *part)))
    return int.from_bytes(hashlib.blake2b(words.encode(), digest_size=8).digest()) >> 11
