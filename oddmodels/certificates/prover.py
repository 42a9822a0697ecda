"""
A second, slow branch and bound that writes down why each of its bounds holds.

It shares nothing with the exact search, so it repeats none of that search's faults. It reasons
only by the checker's rules of inference, and counts with the checker's functions.
"""

from __future__ import annotations

from bisect import bisect_left
from collections import defaultdict, deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from oddmodels.certificates import checker
from oddmodels.certificates.checker import LEAF, Counts, State, is_single, total, unrolled

#: How many of the latest claims with the same room are tried as similar sets.
_RECENT = 24


@dataclass(eq=False, slots=True)
class Claim:
    """A state costs at least `bound`, for the reason `why`, as in a certificate."""

    state: State
    bound: int
    why: Any
    is_exact: bool


#: A claim, None for the bound by few leaves, or a citation for each part of an unrolled state.
Citation = Claim | list[Any] | None


class Prover:
    """
    Proves that states cost at least what is needed. If one costs less, it finds the exact cost.

    Attributes
    ----------
    recipes
        For each set of samples, how it was first made from other sets.
    """

    def __init__(self, counts: Counts, poll: Callable[[], object]) -> None:
        self.counts, self._poll = counts, poll
        self.recipes: dict[int, tuple[int, ...]] = {counts.everyone: ()}
        self._claims: dict[State, Claim] = {}
        self._recent: dict[Any, deque[Claim]] = defaultdict(lambda: deque(maxlen=_RECENT))
        splits = sum(counts.top)
        self._pairs_pay = splits <= min(max(250, 8 * len(counts.top)), checker.MOST_PAIRED_SPLITS)

    def known(self, state: State, need: int) -> tuple[int, Citation]:
        """The best bound that takes no new claim."""
        best: tuple[int, Citation] = (0, None)
        if need <= 0:
            return best
        if claim := self._claims.get(state):
            best = claim.bound, claim
            if claim.is_exact or claim.bound >= need:
                return best
        if not is_single(state):
            return best
        (samples,), weights = state.waiting, self.counts.weights
        if (bound := self.counts.few_leaves(samples, 1 + state.spare)) > best[0]:
            best = bound, None
        for claim in self._recent[state[2:]]:
            if claim.bound > best[0]:
                bound = claim.bound - total(weights, claim.state.waiting[0] & ~samples)
                if bound > best[0]:
                    best = bound, claim
                    if bound >= need:
                        break
        return best

    def prove(self, state: State, need: int, thorough: bool = True) -> tuple[int, Citation]:
        """A bound of at least `need`, or else the exact cost. Unless `thorough`, only unrolling."""
        single = is_single(state)
        if single:
            need = min(need, self.counts.leaf(state.waiting[0]))
        bound, citation = self.known(state, need)
        if bound >= need or (state in self._claims and self._claims[state].is_exact):
            return bound, citation
        if not single:
            bound, citation = self.prove_sum(unrolled(state), need)
            if bound >= need or not thorough or not (state.spare or state.below):
                return bound, citation
        self._poll()
        if single and (not state.spare or (len(state.widths) == 1 and self._pairs_pay)):
            claim = Claim(state, self.counts.count(state), None, True)
        else:
            claim = _Branching(self, state, need).run()
        self._claims[state] = claim
        if single:
            self._recent[state[2:]].appendleft(claim)
        return claim.bound, claim

    def prove_sum(self, states: list[State], need: int, thorough: bool = True) -> tuple[int, list]:
        """As `prove`, for independent states. The largest is asked first, for the whole need."""
        counts = self.counts
        if len(states) == 1 and not counts.is_tree:
            bound, citation = self.prove(states[0], need, thorough)
            return bound, [citation]
        bounds: list[int] = []
        citations: list[Citation] = []
        for state in states:
            bound, citation = self.known(state, need - counts.price - sum(bounds))
            bounds.append(counts.with_price(state, bound))
            citations.append(citation)
        if sum(bounds) < need:
            for at in sorted(range(len(states)), key=lambda i: -states[i].waiting[0].bit_count()):
                missing = need - sum(bounds) + bounds[at]
                if counts.is_tree:
                    missing = min(missing, counts.leaf(states[at].waiting[0]))
                if missing > bounds[at]:
                    bound, citation = self.prove(states[at], missing - counts.price)
                    if (bound := counts.with_price(states[at], bound)) > bounds[at]:
                        bounds[at], citations[at] = bound, citation
        return sum(bounds), citations


class _Branching:
    """One claim by branching. Each solution that it meets lowers what the rest has to reach."""

    def __init__(self, prover: Prover, state: State, need: int) -> None:
        self._prover, self._counts, self._state = prover, prover.counts, state
        self._asked = self._need = need
        self._samples, self._least = state.waiting[0], 4 * checker.WHOLE

    def run(self) -> Claim:
        counts, state = self._counts, self._state
        wirings = counts.wirings(state)
        rest = [] if counts.is_tree else counts.after(state, (LEAF, LEAF), 0, 0)[1]
        to_leaves = self._settle(counts.one_node(self._samples), rest)
        passes = [] if counts.is_tree else [wiring for wiring in wirings if wiring[0] == LEAF]
        passing = [self._settle(*self._after(wiring, 0, self._samples)) for wiring in passes]
        features = range(len(counts.top))
        splits = [[self._intervals(wiring, j) for j in features] for wiring in wirings]
        return Claim(state, self._least, [to_leaves, passing, splits], self._least < self._asked)

    def _record(self, bound: int) -> None:
        self._least, self._need = min(self._least, bound), min(self._need, bound)

    def _settle(self, paid: int, remaining: list[State]) -> list:
        bound, citations = self._prover.prove_sum(remaining, self._need - paid)
        self._record(paid + bound)
        return citations

    def _side(self, feature: int, threshold: int, is_high: bool) -> int:
        low = self._counts.low(feature, threshold)
        samples = self._samples & ~low if is_high else self._samples & low
        self._prover.recipes.setdefault(samples, (self._samples, feature, threshold, int(is_high)))
        return samples

    def _after(self, wiring: tuple[int, int], low: int, high: int) -> tuple[int, list[State]]:
        if self._state.below:
            for samples, target in zip((low, high), wiring):
                if target >= 0:
                    other = self._state.below[target]
                    self._prover.recipes.setdefault(samples | other, (samples, other))
        return self._counts.after(self._state, wiring, low, high)

    def _intervals(self, wiring: tuple[int, int], feature: int) -> list[list]:
        """Intervals that cover a feature's thresholds: the last of each, and its citations."""
        top, leaf = self._counts.top[feature], 0 if self._counts.is_tree else LEAF
        if top > 1 and wiring.count(leaf) == 1:
            return self._beside_leaf(wiring, feature, is_high=wiring[1] == leaf)
        return self._bisect(wiring, feature, 1, top) if top else []

    def _bisect(self, wiring: tuple[int, int], feature: int, first: int, last: int) -> list[list]:
        low, high = self._side(feature, first, False), self._side(feature, last, True)
        is_one_split = low | high == self._samples
        paid, remaining = self._after(wiring, low, high)
        bound, citations = self._prover.prove_sum(remaining, self._need - paid, is_one_split)
        if is_one_split or paid + bound >= self._need:
            self._record(paid + bound)
            return [[last, *citations]]
        middle = (first + last) // 2
        lower = self._bisect(wiring, feature, first, middle)
        return lower + self._bisect(wiring, feature, middle + 1, last)

    def _beside_leaf(self, wiring: tuple[int, int], feature: int, is_high: bool) -> list[list]:
        """
        From the largest leaf down. The other side then only grows, so a bound on it covers all
        smaller leaves for as long as they still cost enough.
        """
        counts, top = self._counts, self._counts.top[feature]
        thresholds = range(top, 0, -1) if is_high else range(1, top + 1)  # the leaf grows

        def leaf_cost(threshold: int) -> int:
            low = counts.low(feature, threshold)
            return counts.leaf(self._samples & (~low if is_high else low))

        intervals, end = [], top
        too_dear = bisect_left(thresholds, self._need, key=leaf_cost)
        while end:
            other = self._side(feature, thresholds[end - 1], not is_high)
            _, remaining = self._after(wiring, *((other, 0) if is_high else (0, other)))
            need = 0 if end > too_dear else self._need - leaf_cost(thresholds[0])
            bound, citations = self._prover.prove_sum(remaining, need)
            begin = bisect_left(thresholds, self._need - bound, hi=end - 1, key=leaf_cost)
            self._record(leaf_cost(thresholds[begin]) + bound)
            intervals.append([max(thresholds[begin], thresholds[end - 1]), *citations])
            end = begin
        return sorted(intervals, key=lambda interval: interval[0])
