// A problem's constraints and objective as linear forms over the terms of a diagram.
// `warmstart.scoring.tables` makes the table.
#pragma once

#include <cstdint>
#include <span>

#include "common/array.h"
#include "common/bits.h"

namespace oddmodels::scoring {

// In the order of `warmstart.scoring.tables.TERMS`.
enum class Term : std::uint8_t { predicts, visits, used, tests, uses, arc };

// An entry adds its value to a form for each bit that its mask shares with the bits charged.
struct Entry {
    int form;
    int word; // of the set of samples that the mask belongs to
    Word mask;
    double value;
};

// The forms are the constraints' activities less their limits, then the numerators of the
// objective's pieces, then their denominators. Entries are grouped by *slot*: a column of a term,
// or for the terms on samples a class or place together with a word of 64 samples.
struct FormTable {
    int constraints;
    int pieces;
    int words;
    Array<const std::int64_t> offset; // each term's first slot, or -1 if no form has the term
    Array<const std::int64_t> start;  // each slot's first entry
    Array<const Entry> entries;
    Array<const double> constant; // by form
    // By constraint: the penalty for a violation of 1 at weight 1, and what is added to any
    // violation so that a small one is not free.
    Array<const double> scale;
    Array<const double> margin;
    double tolerance; // up to which a constraint counts as met

    // Arc 2u + side has `ends` slots: one for each leaf, then one for each place that it may
    // lead to, from `first_child[arc]` on.
    int classes;
    int ends;
    Array<const std::int64_t> first_child;
    // By feature, the slot of `uses` for its column, or -1 if the column has no other feature.
    Array<const std::int64_t> column_source;

    [[nodiscard]] int forms() const { return static_cast<int>(constant.size()); }
    [[nodiscard]] bool has(Term term) const { return offset[static_cast<int>(term)] >= 0; }

    // The entries of `count` slots of a term that some form has.
    [[nodiscard]] std::span<const Entry> slots(Term term, std::int64_t first, int count) const {
        const std::int64_t slot = offset[static_cast<int>(term)] + first;
        return entries.subspan(start[slot], start[slot + count] - start[slot]);
    }
};

} // namespace oddmodels::scoring
