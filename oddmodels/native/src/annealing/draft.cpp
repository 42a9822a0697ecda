#include "annealing/draft.h"

#include <bit>

namespace oddmodels::annealing {

Draft::Draft(const SplitTable& splits)
    : table(splits), data(splits.data()), graph(data), kept(data),
      digits_(data.weighted ? static_cast<int>(std::bit_width(unsigned(data.classes - 1))) : 1),
      positives_(2 * data.targets, data.stride), reaching_(data.targets, data.stride),
      outcomes_(data.targets * digits_, data.stride), served_(data.classes, data.stride) {
    positives_.assign(2 * graph.entry, {});
    reaching_.assign(graph.entry, data.everyone);
    for (int label = 0; label < data.classes; ++label) {
        served_.assign(label, data.served_by(label));
        for (int digit = 0; digit < digits_; ++digit) {
            const Set with_digit = (label >> digit & 1) != 0 ? Set(data.everyone) : Set();
            outcomes_.assign(label * digits_ + digit,
                             data.weighted ? with_digit : data.served_by(label));
        }
    }
}

void Draft::load(std::span<const Node> nodes) {
    graph.assign(nodes);
    Node& entry = graph.nodes[graph.entry];
    entry.targets[1] = Graph::UNUSED;
    entry.buffer = 0;
}

void Draft::accept() {
    while (graph.is_node(graph.top - 1) && graph.layer[graph.top - 1] == Graph::UNUSED) {
        --graph.top;
    }
    kept.copy(graph);
}

void Draft::set_split(int u, Split split) {
    Node& node = graph.nodes[u];
    node.split = split;
    node.buffer = 1 - kept.nodes[u].buffer;
    work += table.write(split, positives_[2 * u + node.buffer]);
}

void Draft::flow_down(int end) {
    const int stride = data.stride;
    const int lowest = end == graph.count ? 0 : graph.entry;
    reaching_.clear(lowest, graph.entry);
    reaching_.clear(graph.entry + 1, graph.top);
    for (const int u : std::span(graph.sequence).first(end)) {
        const Set here = reaching(u), positive = positives(u);
        for (int side = 0; side < 2; ++side) {
            const int v = graph.nodes[u].targets[side];
            if (v < lowest) {
                continue;
            }
            const MutableSet there = reaching_[v];
            const WordVector mask = WordVector::all(side_mask(side));
            for (int w = 0; w < stride; w += WordVector::WORDS) {
                const WordVector sent =
                    WordVector::load(here, w) & (WordVector::load(positive, w) ^ mask);
                (WordVector::load(there, w) | sent).store(there, w);
            }
        }
    }
    work += std::int64_t{end + 2} * (6 + stride / 4);
}

void Draft::flow_up(int begin) {
    const int stride = data.stride, digits = digits_;
    for (int at = graph.count - 1; at >= begin; --at) {
        const int u = graph.sequence[at];
        const auto [left, right] = graph.nodes[u].targets;
        const Set positive = positives(u);
        for (int digit = 0; digit < digits; ++digit) {
            const Set if_negative = outcome(left, digit), if_positive = outcome(right, digit);
            const MutableSet here = outcomes_[u * digits + digit];
            for (int w = 0; w < stride; w += WordVector::WORDS) {
                const WordVector negative = WordVector::load(if_negative, w);
                const WordVector differs = negative ^ WordVector::load(if_positive, w);
                (negative ^ (differs & WordVector::load(positive, w))).store(here, w);
            }
        }
    }
    work += std::int64_t{graph.count - begin} * digits * (4 + stride / 8);
}

double Draft::prediction_cost() {
    if (data.weighted) {
        flow_down();
        double cost = data.floor;
        for (int label = 0; label < data.classes; ++label) {
            const Set predicted = reaching(label), served = served_by(label);
            for (int w = 0; w < data.words; ++w) {
                for_each_member(predicted[w] & ~served[w], w, [&](int sample) {
                    cost += data.regret.line(sample, data.classes)[label];
                });
            }
        }
        work += data.samples / 2 + std::int64_t{data.classes} * data.words;
        return cost;
    }
    flow_up(1);
    const Set right = outcome(graph.nodes[graph.entry].targets[0]);
    WordVector counts = WordVector::all(0);
    for (int w = 0; w < data.stride; w += WordVector::WORDS) {
        counts = counts + popcount(WordVector::load(right, w));
    }
    return data.floor + (data.samples - static_cast<int>(counts.sum())) * data.error_cost;
}

} // namespace oddmodels::annealing
