#include <nanobind/stl/array.h>
#include <nanobind/stl/vector.h>

#include <stdexcept>

#include "annealing/annealer.h"
#include "bindings/python.h"
#include "bindings/scoring.h"

namespace oddmodels {

namespace {

std::shared_ptr<const annealing::Data> annealing_data(nb::handle source) {
    using namespace annealing;
    const Array<const std::int64_t> widths = Attribute{source, "widths"};
    const Array<const std::int64_t> layer_start = Attribute{source, "layer_start"};
    if (layer_start.size() != widths.size() + 1) {
        throw std::invalid_argument("Each layer needs a width and a start.");
    }
    const Data data{.samples = Attribute{source, "samples"},
                    .classes = Attribute{source, "classes"},
                    .features = Attribute{source, "features"},
                    .order = Attribute{source, "order"},
                    .first = Attribute{source, "first"},
                    .usable = Attribute{source, "usable"},
                    .widths = widths,
                    .layer_start = layer_start,
                    .layer_cost = Attribute{source, "layer_cost"},
                    .is_tree = Attribute{source, "is_tree"},
                    .regret = Attribute{source, "regret"},
                    .right = Attribute{source, "right"},
                    .everyone = Attribute{source, "everyone"},
                    .floor = Attribute{source, "floor"},
                    .error_cost = Attribute{source, "error_cost"},
                    .weighted = Attribute{source, "weighted"},
                    .steered = Attribute{source, "steered"},
                    .names_places = Attribute{source, "names_places"},
                    .focus = Attribute{source, "focus"},
                    .noise = Attribute{source, "noise"}};
    const std::size_t samples = data.samples, words = data.words;
    if (samples == 0 || data.order.size() != samples * data.features ||
        data.first.size() != data.order.size() || data.regret.size() != samples * data.classes ||
        data.right.size() != words * data.classes || data.everyone.size() != words ||
        data.layer_cost.size() != widths.size() || data.noise.size() != NOISE + WordVector::WORDS) {
        throw std::invalid_argument("The arrays of a search do not match in size.");
    }
    return std::make_shared<Data>(data);
}

annealing::ThresholdRules threshold_rules(nb::handle source) {
    return {.constraint = Attribute{source, "constraint"},
            .place = Attribute{source, "place"},
            .feature = Attribute{source, "feature"},
            .lowest = Attribute{source, "lowest"},
            .highest = Attribute{source, "highest"},
            .weight = Attribute{source, "weight"},
            .pinned_feature = Attribute{source, "pinned_feature"},
            .pinned_cut = Attribute{source, "pinned_cut"},
            .monotone = monotone_table(source.attr("monotone"))};
}

void bind_snapshot(nb::module_& module) {
    using namespace annealing;
    nb::class_<Node>(module, "Node")
        .def(
            "__init__",
            [](Node* self, int feature, int cut, std::array<int, 2> targets, int seat) {
                new (self) Node{.split = {feature, cut}, .targets = targets, .seat = seat};
            },
            "feature"_a, "cut"_a, "targets"_a, "seat"_a)
        .def_prop_ro("feature", [](const Node& self) { return self.split.feature; })
        .def_prop_ro("cut", [](const Node& self) { return self.split.cut; })
        .def_ro("targets", &Node::targets)
        .def_ro("low", &Node::low)
        .def_ro("high", &Node::high);
    nb::class_<Snapshot>(module, "Snapshot")
        .def(nb::init<std::vector<Node>>(), "nodes"_a)
        .def_ro("nodes", &Snapshot::nodes, nb::rv_policy::copy)
        .def_ro("occupants", &Snapshot::occupants);
}

void bind_annealer(nb::module_& module) {
    using namespace annealing;
    nb::class_<Schedule>(module, "Schedule")
        .def(nb::init<double, double, double, double, double>(), "temperature"_a, "cooling"_a,
             "discount"_a, "fading"_a, "evaluated_share"_a);
    nb::class_<Record>(module, "Record")
        .def_ro("objective", &Record::objective)
        .def_ro("score", &Record::score)
        .def_ro("prediction_cost", &Record::prediction_cost)
        .def_ro("size", &Record::size)
        .def_ro("step", &Record::step);
    nb::class_<Annealer>(module, "Annealer")
        .def(
            "__init__",
            [](Annealer* self, std::shared_ptr<SplitTable> table, nb::handle forms,
               nb::handle thresholds, std::uint64_t random_state) {
                new (self)
                    Annealer(std::move(table),
                             forms.is_none() ? std::nullopt : std::optional(form_table(forms)),
                             threshold_rules(thresholds), random_state);
            },
            "table"_a, "forms"_a.none(), "thresholds"_a, "random_state"_a)
        .def("begin_round", &Annealer::begin_round, "origin"_a, "schedule"_a)
        .def("run", &Annealer::run, "work"_a, "steps"_a, "target"_a, WithoutGil())
        .def("tidy", &Annealer::tidy, "work"_a, WithoutGil())
        .def_prop_ro("work", &Annealer::work)
        .def_prop_ro("steps", &Annealer::steps)
        .def_prop_ro("round_score", &Annealer::round_score)
        .def_prop_ro("record", &Annealer::record, nb::rv_policy::copy)
        .def_prop_ro("best", &Annealer::best, nb::rv_policy::copy)
        .def_prop_ro("round_best", &Annealer::round_best, nb::rv_policy::copy);
}

} // namespace

void bind_annealing(nb::module_ module) {
    using namespace annealing;
    module.attr("NO_FEATURE") = NO_FEATURE;
    module.attr("NOISE_LENGTH") = NOISE + WordVector::WORDS;
    nb::class_<SplitTable>(module, "SplitTable")
        .def(
            "__init__",
            [](SplitTable* self, nb::handle source, int thresholds, const Spend& spend) {
                const auto data = annealing_data(source);
                const nb::gil_scoped_release release;
                new (self) SplitTable(data, thresholds, spend);
            },
            "data"_a, "thresholds"_a, "spend"_a);
    bind_snapshot(module);
    bind_annealer(module);
}

} // namespace oddmodels
