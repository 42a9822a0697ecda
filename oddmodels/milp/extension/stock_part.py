"""Whether the stock blocks of a formulation state the problem, whatever else the user added."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping

import pyomo.environ as pyo

from formulations.block import AnyBlock, origin
from formulations.building.decoding import decode_blocks
from formulations.building.members import function_of, members_of
from formulations.building.stock import is_stock, stock_core
from formulations.formulation import Formulation
from formulations.objective import Objective
from formulations.odd import ObliqueSplits
from formulations.odd.oblique import chosen_nodes
from formulations.soct import ShatteringCuts
from oddmodels.core import Problem
from oddmodels.core.families import AXIS, OBLIQUE
from oddmodels.errors import FormulationError

Blocks = Mapping[str, AnyBlock]


def stock_blocks(model: pyo.ConcreteModel, formulation: Formulation) -> dict[str, AnyBlock]:
    """The stock blocks that are in force in a model, also those that a subclass only adds to."""
    found = {}
    for slot, block in formulation.blocks.items():
        b, core = model.component(slot), stock_core(block)
        built = is_stock(block) or slot in origin(model).stock_slots
        if core is not None and built and b is not None and b.active:
            given, needed = (function_of(members_of(some).separate) for some in (block, core))
            if needed is None or given is needed:
                found[slot] = core
    return found


def departures(
    model: pyo.ConcreteModel, formulation: Formulation, stock: Blocks, problem: Problem
) -> dict[str, str]:
    """By slot, in words, why the model is not the `stock` blocks with additions; empty if it is."""
    found = {}
    for slot, block in formulation.blocks.items():
        b = model.component(slot)
        if slot in stock or b is None or is_stock(block):
            continue
        if any(members_of(block).defining) or b.component("mismatch") is not None:
            found[slot] = "it is a block of your own in the place of a stock one"
    if formulation.decode is not decode_blocks:
        own = formulation.own or ["decode"]
        return dict.fromkeys(own, "the formulation has a decoder of your own") | found
    if not found and not states_problem(stock, problem):
        for slot in formulation.blocks.keys() - stock.keys():
            is_on = (b := model.component(slot)) is not None and b.active
            if is_on and not is_stock(formulation.blocks[slot]):
                found[slot] = "the stock blocks do not state the problem without it"
            elif slot not in formulation.symmetry_breaking:
                found[slot] = "it was deactivated or deleted"
        return found or {"formulation": "it lacks a stock block that the problem needs"}
    return found


def states_problem(stock: Blocks, problem: Problem) -> bool:
    """Whether these stock blocks hold just the problem's diagrams, and can give each its cost."""
    members = [members_of(block) for block in stock.values()]
    decodes = any(b.read_arcs for b in members) and any(b.read_split for b in members)
    if not decodes or not any("mismatch" in (b.provides or ()) for b in members):
        return False
    formulation = Formulation("stock", stock)
    try:
        formulation.check(problem)
    except FormulationError:
        return False
    if formulation.for_problem(problem) is not formulation:
        return False
    if problem.family is AXIS:
        return True
    nodes = problem.skeleton.nodes
    cut = [block for block in stock.values() if isinstance(block, ShatteringCuts)]
    with_cuts = {
        u for b in cut for u in nodes if u not in chosen_nodes(b.except_at, problem.skeleton)
    }
    return with_cuts | set(margins(stock, problem)) == set(nodes)


def margins(stock: Blocks, problem: Problem) -> dict[int, float]:
    """The nodes whose oblique splits are big-M constraints, with the margin that those demand."""
    found: dict[int, float] = {}
    for block in stock.values() if problem.family is OBLIQUE else ():
        if isinstance(planes := getattr(block, "oblique", block), ObliqueSplits):
            for u in chosen_nodes(planes.at, problem.skeleton):
                found[u] = max(found.get(u, 0.0), planes.gap)
    return found


def is_all_stock(formulation: Formulation, problem: Problem) -> bool:
    """Whether a formulation has nothing of the user's, and lacks nothing."""
    blocks = formulation.blocks
    if formulation.own or formulation.value or formulation.decode is not decode_blocks:
        return False
    has_objective = any(isinstance(block, Objective) for block in blocks.values())
    return has_objective and states_problem(blocks, problem)


def with_objective_block(formulation: Formulation, stock: Blocks) -> Formulation:
    """The stock blocks alone, as a formulation."""
    blocks = dict(stock)
    if not any(isinstance(block, Objective) for block in blocks.values()):
        blocks["objective"] = Objective()
    return dataclasses.replace(formulation, blocks=blocks)
