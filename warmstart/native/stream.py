"""Random numbers whose whole state is one word, so that each search owns its stream."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending
from numba.core import types

# Callers do not pass the first parameter of an intrinsic, which type checkers cannot know.
intrinsic: Callable[..., Callable[..., Any]] = extending.intrinsic
_WORD = ir.IntType(64)


def stream(seed: int, index: int) -> np.ndarray:
    """The state of the seed's stream with this index."""
    return np.random.SeedSequence([int(seed) % 2**64, index]).generate_state(2).view(np.int64)


def _draw(context: Any, builder: Any, kind: types.Array, state: Any) -> Any:
    """32 bits of SplitMix64 (Steele, Lea and Flood, 2014)."""
    pointer = context.make_array(kind)(context, builder, state).data
    z = builder.add(builder.load(pointer), _WORD(0x9E3779B97F4A7C15))
    builder.store(z, pointer)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        z = builder.mul(builder.xor(z, builder.lshr(z, _WORD(shift))), _WORD(factor))
    return builder.lshr(z, _WORD(32))


@intrinsic
def below(typing: Any, state: Any, limit: Any) -> Any:
    """A whole number from 0 up to, but not including, `limit`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        bits = _draw(context, builder, state, arguments[0])
        return builder.lshr(builder.mul(bits, arguments[1]), _WORD(32))

    return types.int64(state, types.int64), generate


@intrinsic
def uniform(typing: Any, state: Any) -> Any:
    """A number strictly between 0 and 1."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        real = ir.DoubleType()
        bits = builder.sitofp(_draw(context, builder, state, arguments[0]), real)
        return builder.fmul(builder.fadd(bits, real(0.5)), real(2.0**-32))

    return types.float64(state), generate
