#include "ruled/routing.h"

#include <algorithm>

namespace oddmodels::ruled {

Routing::Routing(Workspace& workspace, const Shape& shape)
    : samples_(workspace.samples), shape_(shape), meter_(workspace.meter),
      places_(zeros<Place>((shape.nodes.size() + 1) * samples_.count)), gathered_(samples_.count) {}

Vector Routing::pass(int layer, std::span<const Options> options, const Predictions& predictions) {
    const int next = shape_.nodes[layer].layer_end, count = samples_.count;
    const std::span<const Place> from = places(layer);
    const std::span<Place> to = places_.line(next, count);
    std::ranges::copy(from, to.begin());
    for (int v = layer; v < next; ++v) {
        const Node& node = shape_.nodes[v];
        const Option option = options[v].lowest();
        const std::int32_t highest = options[v].highest().threshold;
        const Place low = node.has_leaf(LOW) ? leaf_of(option.labels[LOW]) : node.child[LOW];
        const Place high = node.has_leaf(HIGH) ? leaf_of(option.labels[HIGH]) : node.child[HIGH];
        const std::span<const std::int32_t> ranks = samples_.ranks(option.feature);
        for (int sample = 0; sample < count; ++sample) {
            const Place unless_low = ranks[sample] >= highest ? high : OPEN;
            const Place target = ranks[sample] < option.threshold ? low : unless_low;
            const Place before = to[sample];
            to[sample] = from[sample] == v ? target : before;
        }
    }
    Vector cost = ZERO;
    for (int sample = 0; sample < count; ++sample) {
        if (to[sample] < 0) {
            cost += predictions.costs_of(sample)[label_of(to[sample])];
        }
    }
    meter_.charge(std::int64_t{count} * (2 + next - layer));
    return cost;
}

Subset Routing::samples_at(int layer, int node) {
    const std::span<const Place> at = places(layer);
    const std::span<Entry> gathered = gathered_;
    const int count = samples_.count;
    std::size_t size = 0;
    // Every sample is written and only those at the node are kept, which needs no branch.
    for (int sample = 0; sample < count; ++sample) {
        gathered[size].sample = sample;
        size += static_cast<std::size_t>(at[sample] == node);
    }
    Subset subset{gathered.first(size), {}};
    for (const Entry entry : subset.entries) {
        subset.key = subset.key + samples_.key(entry.sample);
    }
    meter_.charge(count);
    return subset;
}

Key Routing::key(int layer) const {
    const std::span<const Place> at = places(layer);
    Key key{};
    for (int sample = 0; sample < samples_.count; ++sample) {
        key = key + samples_.key(sample) * static_cast<Word>(at[sample]);
    }
    return key;
}

} // namespace oddmodels::ruled
