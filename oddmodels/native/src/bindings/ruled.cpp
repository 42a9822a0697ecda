#include <algorithm>
#include <bit>
#include <stdexcept>
#include <string>

#include "bindings/python.h"
#include "bindings/scoring.h"
#include "ruled/descent.h"

namespace oddmodels {

namespace ruled {

namespace {

void require(bool holds, const char* what) {
    if (!holds) {
        throw std::invalid_argument(std::string("The enumeration was given a wrong ") + what + ".");
    }
}

// An attribute that is an array of just this size.
template <class T> Array<T> sized(nb::handle owner, const char* name, std::size_t size) {
    auto array = nb::cast<Array<T>>(owner.attr(name));
    require(array.size() == size, name);
    return array;
}

// So many vectors. They are copied, since NumPy would not align them.
Array<Vector> costs_of(nb::handle table, std::size_t size) {
    const auto numbers = sized<const Cost>(table, "costs", size * Vector::SIZE);
    Array<Vector> vectors = uninitialised<Vector>(size);
    for (std::size_t i = 0; i < size; ++i) {
        vectors[i] = Vector::load(numbers.line(i, Vector::SIZE));
    }
    return vectors;
}

// The numbers of the constraints that a table concerns, of so many in all.
Array<const std::int64_t> constraints_of(nb::handle table, std::int64_t count) {
    auto numbers = nb::cast<Array<const std::int64_t>>(table.attr("constraints"));
    const auto exists = [&](std::int64_t number) { return number >= 0 && number < count; };
    require(std::ranges::all_of(numbers, exists), "constraint");
    return numbers;
}

Samples read_samples(nb::handle samples) {
    const int count = Attribute{samples, "count"}, features = Attribute{samples, "features"};
    require(count > 0, "count");
    const std::size_t lines = features + 1;
    return {.count = count,
            .features = features,
            .classes = Attribute{samples, "classes"},
            .rank = sized<const std::int32_t>(samples, "rank", lines * count),
            .sample_keys = sized<const Word>(samples, "sample_keys", 2 * count),
            .feature_keys = sized<const Word>(samples, "feature_keys", lines),
            .sources = Attribute{samples, "sources"},
            .column_source = sized<const std::int64_t>(samples, "column_source", features)};
}

Shape read_shape(nb::handle source) {
    Shape shape{{}, Attribute{source, "key"}, Idle{nb::cast<int>(source.attr("idle"))}};
    const nb::object nodes = source.attr("nodes");
    const int size = static_cast<int>(nb::len(nodes));
    require(size > 0, "shape");
    for (const nb::handle item : nodes) {
        const Node node{.child = {Attribute{item, "low"}, Attribute{item, "high"}},
                        .layer_end = Attribute{item, "layer_end"},
                        .kind = Attribute{item, "kind"},
                        .is_merged = Attribute{item, "is_merged"},
                        .precedes_merge = Attribute{item, "precedes_merge"}};
        require(node.layer_end > shape.size() && node.layer_end <= size, "layer");
        for (const int child : node.child) {
            require(child == LEAF || (child >= node.layer_end && child < size), "child");
        }
        shape.nodes.push_back(node);
    }
    return shape;
}

Predictions read_predictions(nb::handle table, const Samples& samples, std::int64_t constraints) {
    const Array<const std::int64_t> own = constraints_of(table, constraints);
    const std::size_t choices = std::size_t(samples.count) * samples.classes;
    return {.classes = samples.classes,
            .constraints = own,
            .activities = sized<const double>(table, "activities", choices * own.size()),
            .costs = costs_of(table, choices)};
}

Visits read_visits(nb::handle table, const Samples& samples, int nodes, std::int64_t constraints) {
    const Array<const std::int64_t> own = constraints_of(table, constraints);
    const std::size_t choices = std::size_t{2} * nodes * samples.count;
    return {.nodes = nodes,
            .samples = samples.count,
            .constraints = own,
            .is_read = sized<const bool>(table, "is_read", nodes * own.size()),
            .activities = sized<const double>(table, "activities", choices * own.size()),
            .costs = table.attr("costs").is_none() ? Array<Vector>() : costs_of(table, choices)};
}

Structure read_structure(nb::handle table, const Samples& samples, int nodes,
                         std::int64_t constraints) {
    Structure structure{nodes, samples.features, samples.classes, {}, {}};
    const std::size_t choices = structure.use(samples.sources, false);
    structure.activities = sized<const double>(table, "activities", choices * constraints);
    structure.costs = costs_of(table, choices);
    return structure;
}

ThresholdRules read_thresholds(nb::handle source, const Samples& samples, int nodes) {
    const auto least = nb::cast<Array<const std::int32_t>>(source.attr("least"));
    require(least.empty() || least.size() == std::size_t(nodes) * (samples.features + 1), "least");
    return {.least = least,
            .greatest = sized<const std::int32_t>(source, "greatest", least.size()),
            .monotone = monotone_table(source.attr("monotone"))};
}

Constraints read_constraints(nb::handle source, const Samples& samples, int nodes) {
    const auto slack = nb::cast<Array<const double>>(source.attr("slack"));
    const auto usable = sized<const bool>(source, "usable", samples.features + 1);
    require(usable.back(), "usable");
    const std::int64_t count = std::ssize(slack);
    return {.predictions = read_predictions(source.attr("predictions"), samples, count),
            .visits = read_visits(source.attr("visits"), samples, nodes, count),
            .structure = read_structure(source.attr("structure"), samples, nodes, count),
            .thresholds = read_thresholds(source.attr("thresholds"), samples, nodes),
            .slack = slack,
            .surrogate_slack = sized<const Cost>(source, "surrogate_slack", Vector::SIZE),
            .usable = usable,
            .limits_features = Attribute{source, "limits_features"},
            .reads_uses = Attribute{source, "reads_uses"}};
}

Solution read_solution(nb::handle source, int samples, int nodes, int constraints) {
    return {.features = sized<std::int32_t>(source, "features", nodes),
            .thresholds = sized<std::int32_t>(source, "thresholds", nodes),
            .labels = sized<std::int32_t>(source, "labels", 2 * nodes),
            .predicted = sized<std::int32_t>(source, "predicted", samples),
            .activities = sized<double>(source, "activities", constraints)};
}

void construct(Workspace* self, nb::handle source, std::size_t bound_slots, std::size_t state_slots,
               std::int64_t interval) {
    require(std::has_single_bit(bound_slots / 8) && std::has_single_bit(state_slots), "cache size");
    const Samples samples = read_samples(source);
    const nb::gil_scoped_release released;
    std::construct_at(self, samples, bound_slots, state_slots, interval);
}

void descend(Workspace& workspace, nb::handle shape_source, nb::handle constraints_source,
             nb::handle solution_source, const std::function<void()>& announce,
             const Spend& spend) {
    const Meter::Listening listening(workspace.meter, spend);
    const Samples& samples = workspace.samples;
    const Shape shape = read_shape(shape_source);
    const Constraints constraints = read_constraints(constraints_source, samples, shape.size());
    Descent descent(workspace, shape, constraints,
                    read_solution(solution_source, samples.count, shape.size(), constraints.size()),
                    announce);
    const nb::gil_scoped_release released;
    descent.run();
}

} // namespace

} // namespace ruled

void bind_ruled(const nb::module_& module) {
    module.attr("LANES") = ruled::Vector::SIZE;
    nb::class_<ruled::Workspace>(module, "Workspace")
        .def("__init__", &ruled::construct, "samples"_a, "bound_slots"_a, "state_slots"_a,
             "interval"_a)
        .def("descend", &ruled::descend, "shape"_a, "constraints"_a, "solution"_a, "announce"_a,
             "spend"_a);
}

} // namespace oddmodels
