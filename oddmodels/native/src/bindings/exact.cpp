#include <nanobind/stl/vector.h>

#include "bindings/python.h"
#include "exact/class_costs.h"
#include "exact/error_free.h"
#include "exact/item_ranks.h"
#include "exact/search.h"
#include "exact/squared_costs.h"

namespace oddmodels {

namespace {

exact::Table exact_table(nb::handle table, exact::Cost scale, exact::Cost price) {
    const Array<const std::int32_t> codes = Attribute{table, "order"};
    const std::span entries(reinterpret_cast<const exact::Entry*>(codes.data()), codes.size());
    return {.weight = Attribute{table, "weight"},
            .rank = Attribute{table, "rank"},
            .order = {entries, std::make_shared<Array<const std::int32_t>>(codes)},
            .starts = Attribute{table, "starts"},
            .numbering = Attribute{table, "numbering"},
            .scale = scale,
            .price = price};
}

exact::Gains exact_gains(nb::handle table) {
    return {Attribute{table, "classes"}, Attribute{table, "label"}, Attribute{table, "gain"}};
}

exact::Moments exact_moments(nb::handle table) {
    return {Attribute{table, "mass"}, Attribute{table, "total"}, Attribute{table, "square"},
            Attribute{table, "factor"}};
}

void bind_costs(nb::module_& module) {
    using namespace exact;
    const nb::class_<Costs> opaque(module, "Costs");
    module.def(
        "class_pairs",
        [](nb::handle table, Cost scale, Cost price, bool by_counting, const Spend& spend) {
            Meter meter(1'000'000);
            const Meter::Listening listening(meter, spend);
            return class_pairs(exact_table(table, scale, price), exact_gains(table), by_counting,
                               meter);
        },
        "table"_a, "scale"_a, "price"_a, "by_counting"_a, "spend"_a);
    module.def(
        "class_sweep",
        [](nb::handle table, Cost scale, Cost price, bool is_narrow, int probes) {
            return class_sweep(exact_table(table, scale, price), exact_gains(table), is_narrow,
                               probes);
        },
        "table"_a, "scale"_a, "price"_a, "is_narrow"_a, "probes"_a);
    module.def(
        "squared_pairs",
        [](nb::handle table, Cost scale, Cost price, const Spend& spend) {
            Meter meter(1'000'000);
            const Meter::Listening listening(meter, spend);
            return squared_pairs(exact_table(table, scale, price), exact_moments(table), meter);
        },
        "table"_a, "scale"_a, "price"_a, "spend"_a);
    module.def(
        "squared_sweep",
        [](nb::handle table, Cost scale, Cost price, int probes) {
            return squared_sweep(exact_table(table, scale, price), exact_moments(table), probes);
        },
        "table"_a, "scale"_a, "price"_a, "probes"_a);
}

void bind_search(nb::module_& module) {
    using namespace exact;
    nb::class_<Search>(module, "Search")
        .def(
            "__init__",
            [](Search* self, std::shared_ptr<Costs> costs, nb::handle layers,
               std::shared_ptr<Cache> cache, nb::handle settings) {
                new (self) Search(std::move(costs),
                                  {Attribute{layers, "is_tree"}, Attribute{layers, "widths"},
                                   Attribute{layers, "reach"}, Attribute{layers, "shapes"}},
                                  std::move(cache),
                                  {.first_feature = Attribute{settings, "first_feature"},
                                   .feature_step = Attribute{settings, "feature_step"},
                                   .sorted_lists = Attribute{settings, "sorted_lists"},
                                   .typical_weight = Attribute{settings, "typical_weight"},
                                   .interval = Attribute{settings, "interval"}});
            },
            "costs"_a, "layers"_a, "cache"_a, "settings"_a)
        .def(
            "solve_root",
            [](Search& self, const Array<const Word>& items, int layer, int nodes, Cost cutoff,
               Cost enough, const Spend& spend) {
                return self.solve_root({1, 0, layer, Layers::spare(nodes), items}, cutoff, enough,
                                       spend);
            },
            "items"_a, "layer"_a, "nodes"_a, "cutoff"_a, "enough"_a, "spend"_a, WithoutGil())
        .def(
            "solve",
            [](Search& self, const Array<const Word>& sets, int now, int later, int layer,
               int spare, Cost cutoff, const Spend& spend) {
                return self.solve({now, later, layer, spare, sets}, cutoff, spend);
            },
            "sets"_a, "now"_a, "later"_a, "layer"_a, "spare"_a, "cutoff"_a, "spend"_a, WithoutGil())
        .def(
            "look_ahead",
            [](Search& self, const Array<const Word>& items, int layer, int width,
               const Spend& spend) { return self.look_ahead(items, layer, width, spend); },
            "items"_a, "layer"_a, "width"_a, "spend"_a, WithoutGil())
        .def("leaf_cost",
             [](Search& self, const Array<const Word>& items) { return self.leaf_cost(items); })
        .def("lower_cutoff",
             [](Search& self, Cost cutoff) {
                 self.root.cutoff = std::min(self.root.cutoff, cutoff);
             })
        .def_prop_ro("found", [](const Search& self) -> Answer { return self.root.found; })
        .def_prop_ro("work", &Search::work);
}

void bind_item_ranks(nb::module_& module) {
    using namespace exact;
    using Whole = std::int32_t;
    nb::class_<ItemRanks>(module, "ItemRanks")
        .def(nb::init<Array<const Whole>, Array<const Whole>, int, Array<const std::int64_t>,
                      Array<Whole>, Array<Whole>>())
        .def(
            "add",
            [](ItemRanks& self, const std::vector<int>& columns) {
                std::ranges::for_each(columns, [&](int column) { self.add(column); });
            },
            "columns"_a)
        .def_ro("columns", &ItemRanks::columns)
        .def_ro("descending", &ItemRanks::descending)
        .def_ro("starts", &ItemRanks::starts)
        .def_ro("numbering", &ItemRanks::numbering);
}

void bind_error_free(nb::module_& module) {
    using namespace exact;
    nb::class_<ErrorFreeTrees>(module, "ErrorFreeTrees")
        .def(
            "__init__",
            [](ErrorFreeTrees* self, nb::handle table, std::shared_ptr<Cache> cache,
               std::int64_t interval) {
                new (self) ErrorFreeTrees(exact_table(table, 1, 0), Attribute{table, "label"},
                                          std::move(cache), interval);
            },
            "table"_a, "cache"_a, "interval"_a)
        .def(
            "find",
            [](ErrorFreeTrees& self, const Array<const Word>& items, int nodes,
               const Spend& spend) { return self.find(items, nodes, spend); },
            "items"_a, "nodes"_a, "spend"_a, WithoutGil());
}

} // namespace

void bind_exact(nb::module_ module) {
    using namespace exact;
    module.attr("LEAF") = LEAF;
    module.attr("INFINITE") = INFINITE;
    module.attr("ANY") = Layers::ANY;
    module.def("spare", &Layers::spare, "nodes"_a);
    module.attr("SIZES") = Layers::SIZES;
    nb::class_<Move>(module, "Move")
        .def_ro("split", &Move::split)
        .def_ro("low", &Move::low)
        .def_ro("high", &Move::high);
    nb::class_<Answer>(module, "Answer")
        .def_ro("cost", &Answer::cost)
        .def_ro("move", &Answer::move)
        .def_ro("share", &Answer::share);
    nb::class_<Cache>(module, "Cache")
        .def(nb::init<std::size_t>(), "buckets"_a)
        .def_prop_ro("buckets", &Cache::buckets)
        .def_prop_ro("stored", &Cache::stored)
        .def("grow", &Cache::grow, "buckets"_a, WithoutGil());
    bind_costs(module);
    bind_search(module);
    bind_item_ranks(module);
    bind_error_free(module);
}

} // namespace oddmodels
