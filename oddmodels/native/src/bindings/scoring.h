// Reading the tables of `warmstart.scoring`, which several searches use.
#pragma once

#include <stdexcept>

#include "bindings/python.h"
#include "scoring/form_table.h"
#include "scoring/monotone.h"

namespace oddmodels {

inline scoring::FormTable form_table(nb::handle table) {
    const Array<const std::int64_t> form = Attribute{table, "form"};
    const Array<const std::int64_t> word = Attribute{table, "word"};
    const Array<const Word> mask = Attribute{table, "mask"};
    const Array<const double> value = Attribute{table, "value"};
    if (word.size() != form.size() || mask.size() != form.size() || value.size() != form.size()) {
        throw std::invalid_argument("The arrays of a table of forms differ in length.");
    }
    const Array<scoring::Entry> entries = uninitialised<scoring::Entry>(form.size());
    for (std::size_t e = 0; e < entries.size(); ++e) {
        entries[e] = {static_cast<int>(form[e]), static_cast<int>(word[e]), mask[e], value[e]};
    }
    return {.constraints = Attribute{table, "constraints"},
            .pieces = Attribute{table, "pieces"},
            .words = Attribute{table, "words"},
            .offset = Attribute{table, "offset"},
            .start = Attribute{table, "start"},
            .entries = {entries, std::make_shared<Array<scoring::Entry>>(entries)},
            .constant = Attribute{table, "constant"},
            .scale = Attribute{table, "scale"},
            .margin = Attribute{table, "margin"},
            .tolerance = Attribute{table, "tolerance"},
            .classes = Attribute{table, "classes"},
            .ends = Attribute{table, "ends"},
            .first_child = Attribute{table, "first_child"},
            .column_source = Attribute{table, "column_source"}};
}

inline scoring::MonotoneTable monotone_table(nb::handle table) {
    return {.constraint = Attribute{table, "constraint"},
            .raised = Attribute{table, "raised"},
            .rank = Attribute{table, "rank"},
            .has_numbers = Attribute{table, "has_numbers"},
            .others = Attribute{table, "others"},
            .column = Attribute{table, "column"},
            .is_indicator = Attribute{table, "is_indicator"},
            .ones = Attribute{table, "ones"},
            .zero_at = Attribute{table, "zero_at"},
            .one_at = Attribute{table, "one_at"}};
}

} // namespace oddmodels
