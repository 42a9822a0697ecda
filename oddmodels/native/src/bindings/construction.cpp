#include <nanobind/stl/array.h>
#include <nanobind/stl/vector.h>

#include <numeric>
#include <stdexcept>

#include "bindings/python.h"
#include "construction/builder.h"

namespace oddmodels {

namespace {

construction::Data construction_data(nb::handle source) {
    construction::Data data{.samples = Attribute{source, "samples"},
                            .classes = Attribute{source, "classes"},
                            .features = Attribute{source, "features"},
                            .values = Attribute{source, "values"},
                            .order = Attribute{source, "order"},
                            .first = Attribute{source, "first"},
                            .label = Attribute{source, "label"},
                            .weight = Attribute{source, "weight"},
                            .xlogx = Attribute{source, "xlogx"},
                            .cost = Attribute{source, "cost"},
                            .node_cost = Attribute{source, "node_cost"},
                            .layer_start = Attribute{source, "layer_start"},
                            .is_tree = Attribute{source, "is_tree"}};
    const std::size_t samples = data.samples, values = samples * data.features;
    const auto weight = std::accumulate(data.weight.begin(), data.weight.end(), std::int64_t{0});
    if (samples == 0 || data.values.size() != values || data.order.size() != values ||
        data.first.size() != values || data.label.size() != samples ||
        data.weight.size() != samples || std::ssize(data.xlogx) <= weight ||
        data.cost.size() != samples * data.classes || data.depth < 1 ||
        data.layer_start.back() != data.places) {
        throw std::invalid_argument("The arrays of a construction do not match in size.");
    }
    return data;
}

construction::Options construction_options(nb::handle source) {
    const std::array<double, 2> ratio = Attribute{source, "feature_ratio"};
    const auto is_set = [&](const char* name) { return bool(nb::bool_(source.attr(name))); };
    return {.pure_flow = is_set("pure_flow"),
            .purity = Attribute{source, "purity"},
            .bottom_up = is_set("bottom_up"),
            .random_splits = is_set("random_splits"),
            .random_merges = is_set("random_merges"),
            .least_ratio = ratio[0],
            .most_ratio = ratio[1]};
}

} // namespace

void bind_construction(const nb::module_& module) {
    using namespace construction;
    nb::class_<Node>(module, "Node")
        .def_ro("feature", &Node::feature)
        .def_ro("low", &Node::low)
        .def_ro("high", &Node::high)
        .def_ro("targets", &Node::targets);
    nb::enum_<Decision::Kind>(module, "Kind")
        .value("SPLIT", Decision::Kind::split)
        .value("PURE_FLOW", Decision::Kind::pure_flow)
        .value("MERGE", Decision::Kind::merge)
        .value("LINK", Decision::Kind::link)
        .value("PRUNE", Decision::Kind::prune);
    nb::class_<Decision>(module, "Decision")
        .def_ro("kind", &Decision::kind)
        .def_ro("subject", &Decision::subject)
        .def_ro("other", &Decision::other)
        .def_ro("entropy", &Decision::entropy);
    nb::class_<Builder>(module, "Builder")
        .def(
            "__init__",
            [](Builder* self, nb::handle data, nb::handle options, std::uint64_t random_state) {
                new (self)
                    Builder(construction_data(data), construction_options(options), random_state);
            },
            "data"_a, "options"_a, "random_state"_a)
        .def("run", &Builder::run, "work"_a, "restarts"_a, WithoutGil())
        .def("finish_early", &Builder::finish_early, WithoutGil())
        .def_rw("to_beat", &Builder::to_beat)
        .def_prop_ro("work", &Builder::work)
        .def_prop_ro("restarts", &Builder::restarts)
        .def_prop_ro("objective", &Builder::objective)
        .def_prop_ro("nodes", &Builder::nodes, nb::rv_policy::copy)
        .def_prop_ro("used_places", &Builder::used_places)
        .def_prop_ro("log", &Builder::log, nb::rv_policy::copy);
}

} // namespace oddmodels
