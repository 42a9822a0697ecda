"""Numbering the claims and sets that a proof needs, each after those that it cites."""

from __future__ import annotations

from typing import Any

from oddmodels.certificates.prover import Claim, Prover


class Listing:
    """
    Attributes
    ----------
    sets, claims
        The two lists of a certificate. Set 0 holds all samples, and is not listed.
    """

    def __init__(self, prover: Prover) -> None:
        self.sets: list[list[int]] = []
        self.claims: list[list[Any]] = []
        self._recipes = prover.recipes
        self._set_numbers = {prover.counts.everyone: 0}
        self._claim_numbers: dict[Claim, int] = {}

    def add(self, citation: Claim) -> None:
        """List a claim and all that it rests on. Chains of citations can be too long to recurse."""
        pending = [citation]
        while pending:
            claim = pending[-1]
            if unlisted := [c for c in _cited(claim.why) if c not in self._claim_numbers]:
                pending += unlisted
            elif pending.pop() not in self._claim_numbers:
                waiting, below, spare, widths = claim.state
                sets = [[self._set(samples) for samples in some] for some in (waiting, below)]
                self._claim_numbers[claim] = len(self.claims)
                self.claims.append([*sets, spare, widths, claim.bound, self.numbered(claim.why)])

    def numbered(self, reason: Any) -> Any:
        """A reason or a citation, with numbers in place of its claims."""
        if isinstance(reason, list):
            return [self.numbered(part) for part in reason]
        return self._claim_numbers[reason] if isinstance(reason, Claim) else reason

    def _set(self, samples: int) -> int:
        if samples not in self._set_numbers:
            first, *rest = self._recipes[samples]
            self.sets.append([self._set(first), *(rest if rest[1:] else map(self._set, rest))])
            self._set_numbers[samples] = len(self.sets)
        return self._set_numbers[samples]


def _cited(reason: Any) -> list[Claim]:
    if isinstance(reason, list):
        return [claim for part in reason for claim in _cited(part)]
    return [reason] if isinstance(reason, Claim) else []
