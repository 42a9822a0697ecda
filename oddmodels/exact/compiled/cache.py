"""
What is known of fronts that were searched before.

A bucket holds two entries of four words: two that check the key, the value and the move. Threads
write without locks. The checks cover the value and the move, so a torn entry matches no key.
"""

from __future__ import annotations

from oddmodels.exact.compiled.machine import HEADER, KEY, LATER, NOW, SPARE, Machine
from oddmodels.exact.compiled.pointers import Words, scramble
from oddmodels.exact.compiled.vectors import least, most
from warmstart.kernels import inner
from warmstart.native.lanes import lowest_bit, popcount

#: The number of lists of recent sets. Rooms that share one are told apart within it.
RINGS = 61
_ONE, _OTHER = 0x2545F4914F6CDD1D, 0x5851F42D4C957F2D


@inner
def recall(s: Machine, front: Words, room: int) -> int:
    """Set the front's key, and give twice its known bound, plus 1 if `s.move` attains that."""
    shape = room << 32 | front[SPARE] << 16 | front[NOW] << 8 | front[LATER]
    one, other = scramble(shape + _OTHER), scramble(shape + _ONE)
    for w in range(HEADER, HEADER + (front[NOW] + front[LATER]) * s.words):
        one += scramble(front[w] + w * _ONE)
        other += scramble(front[w] ^ w * _OTHER)
    front[KEY], front[KEY + 1] = one, other
    s.effort += 40 + s.words
    bucket = s.cache + 8 * (one & s.buckets - 1)
    for way in range(0, 8, 4):
        value, move = bucket[way + 2], bucket[way + 3]
        if bucket[way] == one ^ value and bucket[way + 1] == other ^ move:
            s.move = move >> 6
            return value
    return 0


@inner
def remember(s: Machine, front: Words, value: int, effort: int) -> int:
    """Store a value as `recall` gives it, in place of the entry that took less effort to find."""
    one, other = front[KEY], front[KEY + 1]
    move = s.move << 6
    while effort:
        move += 1
        effort >>= 2
    entry = s.cache + 8 * (one & s.buckets - 1)
    if entry[0] ^ entry[2] != one and (entry[4] ^ entry[6] == one or entry[7] & 63 < entry[3] & 63):
        entry = entry + 4
    entry[0], entry[1], entry[2], entry[3] = one ^ value, other ^ move, value, move
    s.stored += 1
    return 0


@inner
def resemble(s: Machine, rows: Words, room: int, bound: int, is_news: int) -> int:
    """
    Raise a bound for `rows` by those of recent sets, less the weight that `rows` lack of them.

    If the bound `is_news`, only add it to the recent ones.
    """
    words, ring = s.words, room % RINGS
    count, recent = s.recent_count[ring], s.recent + ring * s.recent_size * (words + 2)
    if is_news:
        entry = recent + (count & s.recent_size - 1) * (words + 2)
        entry[0], entry[1] = room, bound
        for w in range(words):
            entry[2 + w] = rows[w]
        s.recent_count[ring] = count + 1
        return bound
    for age in range(1, 1 + least(count, s.recent_size)):
        entry = recent + (count - age & s.recent_size - 1) * (words + 2)
        slack = entry[1] - bound
        if entry[0] != room or slack <= 0:
            continue
        lacking = 0
        for w in range(words):
            lacking += popcount(entry[2 + w] & ~rows[w])
        s.effort += 2 + (words >> 2)
        if lacking * s.typical >= slack:
            continue
        for w in range(words):
            bits = entry[2 + w] & ~rows[w]
            while bits:
                slack -= s.weight[64 * w + lowest_bit(bits)] * s.scale
                bits &= bits - 1
        bound += most(slack, 0)
    return bound
