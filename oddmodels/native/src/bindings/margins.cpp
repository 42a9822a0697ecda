#include <nanobind/stl/array.h>
#include <nanobind/stl/vector.h>

#include <stdexcept>

#include "bindings/python.h"
#include "margins/widening.h"

namespace oddmodels {

namespace {

margins::Data margin_data(nb::handle source) {
    margins::Data data{.samples = Attribute{source, "samples"},
                       .features = Attribute{source, "features"},
                       .classes = Attribute{source, "classes"},
                       .values = Attribute{source, "values"},
                       .weight = Attribute{source, "weight"},
                       .order = Attribute{source, "order"},
                       .cost = Attribute{source, "cost"}};
    const std::size_t samples = data.samples, values = samples * data.features;
    if (data.values.size() != values || data.weight.size() != samples ||
        (!data.order.empty() && data.order.size() != values) ||
        (!data.cost.empty() && data.cost.size() != samples * data.classes)) {
        throw std::invalid_argument("The arrays for widening do not match in size.");
    }
    return data;
}

} // namespace

void bind_margins(const nb::module_& module) {
    using namespace margins;
    module.attr("NO_FEATURE") = Node::NO_FEATURE;
    nb::class_<Node>(module, "Node")
        .def(nb::init<int, double, std::array<int, 2>>(), "feature"_a, "threshold"_a, "targets"_a)
        .def_ro("feature", &Node::feature)
        .def_ro("threshold", &Node::threshold)
        .def_ro("targets", &Node::targets);
    nb::class_<Widening>(module, "Widening")
        .def(
            "__init__",
            [](Widening* self, nb::handle data, std::vector<Node> nodes) {
                new (self) Widening(margin_data(data), std::move(nodes));
            },
            "data"_a, "nodes"_a)
        .def("run", &Widening::run, WithoutGil())
        .def_prop_ro("nodes", &Widening::nodes, nb::rv_policy::copy)
        .def_prop_ro("has_idle_node", &Widening::has_idle_node);
}

} // namespace oddmodels
