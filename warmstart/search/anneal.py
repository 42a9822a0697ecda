"""Simulated annealing over the moves."""

from __future__ import annotations

import math

from warmstart.kernels import inner, kernel
from warmstart.native.lanes import load, store
from warmstart.native.stream import below, uniform
from warmstart.native.struct import Ints2
from warmstart.scoring.evaluator import fines, lead
from warmstart.search.audition import audition
from warmstart.search.graph import arrange, flow_down, mismatch
from warmstart.search.moves import divert, propose
from warmstart.search.refit import refit
from warmstart.search.rules import Rules, adapt, charge_diagram, unsettle
from warmstart.search.state import COLUMNS, CUT, FEATURE, HIGH, LOW, TARGET, TIE, Annealing
from warmstart.search.table import set_split

_ADAPT_EVERY = 32
# Temperatures charged per node, or idle nodes would fill a skeleton where they are free.
_THRIFT = 0.5
# How far a move is judged by the pieces' weighted mean, since their largest alone has plateaus.
_SMOOTHING = 0.8


@inner
def copy_nodes(source: Ints2, into: Ints2, begin: int, end: int) -> None:
    """Copy these rows of a table of nodes."""
    for at in range(begin * COLUMNS, end * COLUMNS, COLUMNS):
        store(into, at, load(source, at))


@inner
def keep_best(s: Annealing) -> None:
    """Store the diagram, with the nearest rows that reach each node on both sides of its cut."""
    flow_down(s, s.count)
    copy_nodes(s.nodes, s.best, s.classes, s.top)
    s.best_top, s.best_size = s.top, s.size
    if s.best_mismatch + s.node_cost < s.best_objective - TIE:
        s.best_step = s.steps
    s.best_objective = s.best_mismatch + s.node_cost
    for at in range(1, s.count):
        u = s.sequence[at]
        j = s.nodes[u, FEATURE]
        for side in range(2 if j >= 0 else 0):
            p = s.nodes[u, CUT] - 1 + side
            while (
                0 <= p < s.rows and not s.reach[u, s.order[j, p] >> 6] >> (s.order[j, p] & 63) & 1
            ):
                p += 2 * side - 1
                s.work += 2
            s.best[u, HIGH if side else LOW] = p


@kernel
def anneal(s: Annealing, r: Rules | None, work: int, steps: int) -> None:
    """
    Go on until the work is spent, `s.steps` reaches `steps` or the target is met.

    An infinite `energy` means that `nodes` holds a new diagram. While `tidying`, the only moves
    are the bypasses of each node in turn.
    """
    entry, nodes = s.classes, s.nodes
    work += s.work
    while s.work < work and s.steps < steps and s.best_objective > s.target:
        s.todos = s.open_arc = 0
        s.work += 60
        fresh = moved = s.energy == math.inf
        if fresh:
            for u in range(entry + 1, s.top):
                set_split(s, u, nodes[u, FEATURE], nodes[u, CUT])
        elif s.tidying:
            s.tidying = min(s.tidying, 2 * s.kept_count - 1) - 1
            if s.tidying == 0:
                return
            u = s.kept_sequence[(s.tidying + 1) >> 1]
            divert(s, u, nodes[u, TARGET + (s.tidying & 1)], -1)
            moved = True
        else:
            s.steps += 1
            s.temperature *= s.cooling
            s.discount = max(s.discount - s.fading, 0.0)
            moved = r is None or s.steps % _ADAPT_EVERY != 0
            if moved:
                propose(s)
                if r is not None and below(s.random, 8) == 0:
                    unsettle(s)

        accepted = False
        if arrange(s):
            thorough = r is not None and uniform(s.random) < s.thoroughness
            for at in range(s.todos):
                if s.layer[s.todo[at]] < 0:
                    continue
                if r is not None and thorough:
                    audition(s, r, s.todo[at])
                else:
                    refit(s, s.todo[at])
            wrong = breach = relief = 0.0
            if r is None:
                wrong = mismatch(s)
            else:
                wrong = charge_diagram(s, r)
                if not moved:
                    adapt(s, r)
                breach, relief = fines(r), _SMOOTHING * lead(r)
            score = wrong + s.node_cost + TIE * (s.size + s.count)
            if breach == 0 and score < s.round_score:
                s.round_score, s.round_top = score, s.top
                copy_nodes(nodes, s.round_best, entry, s.top)
                if score < s.best_score - TIE / 2:
                    s.best_score, s.best_mismatch = score, wrong
                    keep_best(s)
                    if r is not None:
                        for place in range(len(r.holder)):
                            r.best_holder[place] = r.holder[place]
            energy = score + breach - relief
            rise = energy - s.energy + _THRIFT * s.temperature * (s.count - s.kept_count)
            rise -= s.discount * (s.node_cost - s.kept_node_cost)
            accepted = not moved or rise <= 0 or rise < -s.temperature * math.log(uniform(s.random))
            if accepted:
                s.energy, s.kept_node_cost = energy, s.node_cost
        if accepted:
            while s.top > entry + 1 and s.layer[s.top - 1] < 0:
                s.top -= 1
            copy_nodes(nodes, s.kept, entry, s.top)
            s.kept_top, s.kept_count = s.top, s.count
            for at in range(s.top - entry):
                s.kept_sequence[at], s.kept_layer[entry + at] = s.sequence[at], s.layer[entry + at]
        else:
            s.top = s.kept_top
            copy_nodes(s.kept, nodes, entry, s.top)
