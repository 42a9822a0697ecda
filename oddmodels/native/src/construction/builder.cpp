#include "construction/builder.h"

#include <utility>

namespace oddmodels::construction {

Builder::Builder(Data data, const Options& options, std::uint64_t random_state)
    : data_(std::move(data)), options_(options), random_(random_state), scan_(data_),
      merger_(data_), slot_of_(data_.samples), next_slot_(2 * std::size_t(data_.widest())),
      arc_costs_(next_slot_.size() * data_.classes),
      arcs_taken_(uninitialised<int>(std::size_t(data_.depth) * data_.samples)),
      cheapest_(2 * std::size_t(data_.places)), predicted_(data_.samples), saving_(data_.places),
      is_used_(data_.places), nodes_(data_.places) {}

bool Builder::run(std::int64_t work, std::int64_t restarts) {
    const std::int64_t before = work_;
    while (work_ - before < work && restarts_ < restarts) {
        count_step();
        if (!is_under_way_) {
            begin();
        } else if (next_feature_ < data_.features) {
            scan_.scan(next_feature_++, options_.random_splits ? &random_ : nullptr);
        } else if (finish_layer(layer_ + 1 < data_.depth)) {
            return true;
        }
    }
    return false;
}

bool Builder::finish_early() {
    if (!is_under_way_) {
        return false;
    }
    count_step();
    return finish_layer(false);
}

// Returns whether that ended a construction which beats `to_beat`.
bool Builder::finish_layer(bool may_grow) {
    work_ += std::int64_t{20} * data_.samples;
    split_layer();
    if (may_grow) {
        link_layer();
        if (width_ > 0) {
            ++layer_;
            open_layer();
            return false;
        }
    }
    prune();
    ++restarts_;
    is_under_way_ = false;
    return objective_ < to_beat && nodes_[0].exists();
}

std::vector<int> Builder::used_places() const {
    std::vector<int> places;
    for (int u = 0; u < data_.places; ++u) {
        if (is_used_[u] != 0) {
            places.push_back(u);
        }
    }
    return places;
}

} // namespace oddmodels::construction
