"""Writes an Ogg Vorbis file of noise that uses what today's encoders do not: floor 0 of odd and
even order, residue 0, two submaps, ordered code lengths, and listed and cumulative vectors."""

import random
import struct
import sys

rng = random.Random(1)


def pack(fields):
    """Packs (value, bits) pairs, least significant bit first."""
    number = width = 0
    for value, bits in fields:
        number |= value << width
        width += bits
    return number.to_bytes((width + 7) // 8, "little")


def book(code_bits, dimensions, values=None, least=0, exponent=0, cumulative=0):
    """Every code has the same length. Vectors are (least + value) * 2 ** exponent."""
    entries = 1 << code_bits
    fields = [(0x564342, 24), (dimensions, 16), (entries, 24)]
    fields += [(1, 1), (code_bits - 1, 5), (entries, code_bits + 1)]
    if values is None:
        return fields + [(0, 4)]
    fields += [(2, 4), (abs(least), 21), (788 + exponent, 10), (least < 0, 1)]
    fields += [(1, 21), (788 + exponent, 10), (0, 1), (3, 4), (cumulative, 1)]
    return fields + [(rng.randrange(values), 4) for _ in range(entries * dimensions)]


def floor(order):
    return [(0, 16), (order, 8), (8000, 16), (64, 16), (4, 6), (20, 8), (0, 4), (1, 8)]


def residue(kind):
    head = [(kind, 16), (0, 24), (96, 24), (11, 24), (1, 6), (0, 8)]
    return head + [(1, 4), (5, 4), (2, 8), (2, 8), (3, 8)]


def page(index, flags, granule, packets):
    lacing = b"".join(bytes([255] * (len(p) // 255) + [len(p) % 255]) for p in packets)
    head = b"OggS" + struct.pack("<BBqII", 0, flags, granule, 7, index)
    rest = bytes([len(lacing)]) + lacing + b"".join(packets)
    crc = 0
    for byte in head + bytes(4) + rest:
        crc ^= byte << 24
        for _ in range(8):
            crc = crc << 1 ^ (0x104C11DB7 if crc >> 31 else 0)
    return head + struct.pack("<I", crc) + rest


setup = [(3, 8)] + book(2, 2) + book(3, 3, 8, least=22, exponent=-6, cumulative=1)
setup += book(4, 4, 16, least=-8, exponent=-11) + book(3, 3, 16, least=-8, exponent=-13)
setup += [(0, 6), (0, 16), (1, 6)] + floor(6) + floor(7) + [(1, 6)] + residue(0) + residue(1)
setup += [(0, 6), (0, 16), (1, 1), (1, 4), (0, 1), (0, 2), (0, 4), (1, 4)]
setup += [(0, 8), (0, 8), (0, 8), (0, 8), (1, 8), (1, 8)]
setup += [(0, 6), (0, 1), (0, 32), (0, 8), (1, 1)]


def audio():
    floors = [(rng.randrange(1, 12), 4), (0, 1), (rng.getrandbits(6), 6)]
    floors += [(rng.randrange(1, 12), 4), (0, 1), (rng.getrandbits(9), 9)]
    return pack([(0, 1)] + floors + [(rng.getrandbits(420), 420)])


identification = b"\1vorbis" + struct.pack("<IBI12xBB", 0, 2, 8000, 0x88, 1)
pages = [page(0, 2, 0, [identification])]
pages.append(page(1, 0, 0, [b"\3vorbis" + bytes(8) + b"\1", b"\5vorbis" + pack(setup)]))
for n in range(1, 5):
    pages.append(page(n + 1, 4 * (n == 4), (16 * n - 1) * 128, [audio() for _ in range(16)]))
sys.stdout.buffer.write(b"".join(pages))
