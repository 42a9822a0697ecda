#include <nanobind/stl/vector.h>

#include <stdexcept>

#include "bindings/python.h"
#include "bindings/scoring.h"
#include "oblique/descent.h"

namespace oddmodels {

namespace {

void require_size(std::size_t size, std::size_t lines, std::size_t columns) {
    if (size != lines * columns) {
        throw std::invalid_argument("An array of the oblique search has the wrong size.");
    }
}

oblique::Data oblique_data(nb::handle source) {
    oblique::Data data{.samples = Attribute{source, "samples"},
                       .features = Attribute{source, "features"},
                       .classes = Attribute{source, "classes"},
                       .nodes = Attribute{source, "nodes"},
                       .values = Attribute{source, "values"},
                       .costs = Attribute{source, "costs"},
                       .node_cost = Attribute{source, "node_cost"},
                       .children = Attribute{source, "children"},
                       .unit = Attribute{source, "unit"},
                       .floor = Attribute{source, "floor"},
                       .has_sample_terms = Attribute{source, "has_sample_terms"},
                       .has_feature_terms = Attribute{source, "has_feature_terms"}};
    require_size(data.values.size(), data.samples, data.features);
    require_size(data.costs.size(), data.samples, data.classes);
    require_size(data.node_cost.size(), data.nodes, 1);
    require_size(data.children.size(), data.nodes, 4);
    return data;
}

oblique::NodeArrays oblique_arrays(nb::handle source, const oblique::Data& data) {
    oblique::NodeArrays arrays{.planes = Attribute{source, "planes"},
                               .arcs = Attribute{source, "arcs"},
                               .sides = Attribute{source, "sides"},
                               .used = Attribute{source, "used"},
                               .settled = Attribute{source, "settled"}};
    require_size(arrays.planes.size(), data.nodes, data.features + 1);
    require_size(arrays.arcs.size(), data.nodes, 2);
    require_size(arrays.sides.size(), data.nodes, data.samples);
    require_size(arrays.used.size(), data.nodes, 1);
    require_size(arrays.settled.size(), data.nodes, 1);
    return arrays;
}

int checked_node(const oblique::Data& data, int node) {
    if (node < 0 || node >= data.nodes) {
        throw std::out_of_range("The skeleton has no such node.");
    }
    return node;
}

oblique::ConstPlane checked_plane(const oblique::Data& data, oblique::ConstPlane plane) {
    require_size(plane.size(), 1, data.features + 1);
    return plane;
}

void bind_working_diagram(nb::module_& module) {
    using oblique::WorkingDiagram;
    nb::class_<WorkingDiagram>(module, "WorkingDiagram")
        .def(
            "__init__",
            [](WorkingDiagram* self, nb::handle data, nb::handle arrays, nb::handle forms) {
                const oblique::Data problem = oblique_data(data);
                new (self)
                    WorkingDiagram(problem, oblique_arrays(arrays, problem), form_table(forms));
            },
            "data"_a, "arrays"_a, "forms"_a)
        .def("evaluate", &WorkingDiagram::evaluate, WithoutGil())
        .def_prop_ro("objective", &WorkingDiagram::objective)
        .def_prop_ro("penalties", &WorkingDiagram::penalties)
        .def_prop_ro("score", &WorkingDiagram::score)
        .def(
            "update_sides",
            [](WorkingDiagram& self, int node) {
                self.update_sides(checked_node(self.data, node));
            },
            "node"_a, WithoutGil())
        .def(
            "samples_at",
            [](const WorkingDiagram& self, int node, const Array<int>& room) {
                require_size(room.size(), self.data.samples, 1);
                return self.samples_at(checked_node(self.data, node), room).size();
            },
            "node"_a, "room"_a, WithoutGil())
        .def_prop_rw(
            "weights", [](const WorkingDiagram& self) { return self.evaluator.weight; },
            [](WorkingDiagram& self, const std::vector<double>& weights) {
                require_size(weights.size(), self.evaluator.weight.size(), 1);
                self.evaluator.weight = weights;
            })
        .def(
            "reweigh",
            [](WorkingDiagram& self, double rise, double fall, double least, double most) {
                self.evaluator.reweigh(rise, fall, least, most);
            },
            "rise"_a, "fall"_a, "least"_a, "most"_a);
}

void bind_descent(nb::module_& module) {
    using oblique::Descent;
    using Start = const Array<const double>&;
    nb::class_<Descent>(module, "Descent")
        .def(nb::init<std::shared_ptr<oblique::WorkingDiagram>, std::uint64_t>(), "diagram"_a,
             "random_state"_a)
        .def_prop_rw(
            "interrupt", [](const Descent& self) { return self.interrupt.load(); },
            [](Descent& self, bool value) { self.interrupt = value; })
        .def(
            "improve_plane",
            [](Descent& self, int node) {
                return self.improve_plane(checked_node(self.data(), node));
            },
            "node"_a, WithoutGil())
        .def(
            "force_plane",
            [](Descent& self, int node, Start start, double tilt) {
                return self.force_plane(checked_node(self.data(), node),
                                        checked_plane(self.data(), start), tilt);
            },
            "node"_a, "start"_a, "tilt"_a, WithoutGil())
        .def(
            "try_features",
            [](Descent& self, int node, Start start) {
                return self.try_features(checked_node(self.data(), node),
                                         checked_plane(self.data(), start));
            },
            "node"_a, "start"_a, WithoutGil())
        .def(
            "try_direction",
            [](Descent& self, int node, Start start) {
                return self.try_direction(checked_node(self.data(), node),
                                          checked_plane(self.data(), start));
            },
            "node"_a, "start"_a, WithoutGil())
        .def(
            "improve_arcs",
            [](Descent& self, int node, bool prune) {
                self.improve_arcs(checked_node(self.data(), node), prune);
            },
            "node"_a, "prune"_a, WithoutGil());
}

} // namespace

void bind_oblique(nb::module_ module) {
    module.attr("TIE") = oblique::TIE;
    module.attr("MOST_FREE") = oblique::MOST_FREE;
    bind_working_diagram(module);
    bind_descent(module);
}

} // namespace oddmodels
