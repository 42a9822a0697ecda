#include "ranks/ranks.h"

#include <stdexcept>

#include "bindings/python.h"

namespace oddmodels {

void bind_ranks(nb::module_ module) {
    using namespace ranks;
    module.def(
        "sort_features",
        [](const Array<const double>& values, int features, int begin, int end,
           const Array<std::int32_t>& order, const Array<std::int32_t>& first) {
            if (order.size() != values.size() || first.size() != values.size() || end > features) {
                throw std::invalid_argument("The arrays for sorting do not match in size.");
            }
            sort_features(values, features, begin, end, order, first);
        },
        "values"_a, "features"_a, "begin"_a, "end"_a, "order"_a, "first"_a);
    nb::class_<RowGroups>(module, "RowGroups")
        .def(nb::init<Array<const double>, int>(), "values"_a, "samples"_a)
        .def(
            "extend",
            [](RowGroups& self, int end, const Array<std::int64_t>& group) {
                self.extend(end, group);
            },
            "end"_a, "group"_a, WithoutGil());
}

} // namespace oddmodels
