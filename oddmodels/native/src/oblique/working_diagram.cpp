#include "oblique/working_diagram.h"

#include <algorithm>

#include "common/bits.h"

namespace oddmodels::oblique {

using scoring::Term;

std::span<int> WorkingDiagram::samples_at(int node, std::span<int> room) const {
    const int samples = data.samples;
    std::size_t count = 0;
    for (int sample = 0; sample < samples; ++sample) {
        Target at = 0;
        while (0 <= at && at < node) { // arcs lead only to later places
            at = next(at, sample);
        }
        room[count] = sample;
        count += at == node ? 1 : 0;
    }
    return room.first(count);
}

void WorkingDiagram::update_sides(int node) {
    const std::span<std::uint8_t> sides = arrays_.sides.line(node, data.samples);
    const ConstPlane weights = plane(node);
    for (int sample = 0; sample < std::ssize(sides); ++sample) {
        sides[sample] = data.side(sample, weights);
    }
}

double WorkingDiagram::evaluate() {
    evaluator.clear();
    double objective = charge_nodes();
    if (data.has_sample_terms) {
        for (int sample = 0; sample < data.samples; ++sample) {
            charge_path(sample, 0, 1.0);
        }
    }
    if (data.has_feature_terms) {
        charge_features();
    }
    if (evaluator.table.pieces > 0) {
        objective += (evaluator.largest_piece() - data.floor) / data.unit;
    } else {
        for (int sample = 0; sample < data.samples; ++sample) {
            objective += data.cost(sample, label(sample, 0));
        }
    }
    objective_ = objective;
    penalties_ = evaluator.penalties();
    return score();
}

// Find the used nodes, and charge them and their arcs. Returns their cost.
double WorkingDiagram::charge_nodes() {
    std::ranges::fill(arrays_.used, 0);
    arrays_.used[0] = 1;
    double cost = 0;
    for (int node = 0; node < data.nodes; ++node) {
        if (!is_used(node)) {
            continue;
        }
        cost += data.node_cost[node];
        evaluator.charge(Term::used, node);
        for (const int side : {0, 1}) {
            Target target = arc(node, side);
            if (target >= 0) {
                arrays_.used[target] = 1;
            }
            if (side == 1 && target == arc(node, 0)) { // the spare leaf of `Node.passing_to`
                target = target == ~0 ? ~1 : ~0;
            }
            evaluator.charge_arc(2 * node + side, int(target));
        }
    }
    return cost;
}

void WorkingDiagram::charge_features() {
    for (int feature = 0; feature < data.features; ++feature) {
        bool is_tested = false;
        for (int node = 0; node < data.nodes; ++node) {
            if (tests(node, feature)) {
                is_tested = true;
                evaluator.charge(Term::tests, std::int64_t{node} * data.features + feature);
            }
        }
        if (is_tested) {
            evaluator.charge(Term::uses, feature);
        }
    }
}

double WorkingDiagram::charge_path(int sample, Target target, double sign) {
    const int words = evaluator.table.words, word = sample / WORD_BITS;
    const Word bit = Word{1} << (sample % WORD_BITS);
    double change = 0;
    for (; target >= 0; target = next(target, sample)) {
        change += evaluator.charge(Term::visits, target * words + word, bit, sign);
    }
    return change + evaluator.charge(Term::predicts, ~target * words + word, bit, sign);
}

double WorkingDiagram::charge_crossing(int sample, int node, int side) {
    const double leaving = charge_path(sample, arc(node, 1 - side), -1.0);
    return leaving + charge_path(sample, arc(node, side), 1.0);
}

double WorkingDiagram::charge_feature(int node, int feature, double sign) {
    const std::int64_t slot = std::int64_t{node} * data.features + feature;
    const double change = evaluator.charge(Term::tests, slot, 1, sign);
    for (int other = 0; other < data.nodes; ++other) {
        if (other != node && tests(other, feature)) {
            return change;
        }
    }
    return change + evaluator.charge(Term::uses, feature, 1, sign);
}

double WorkingDiagram::price_of_path(int sample, Target target) const {
    const int words = evaluator.table.words, word = sample / WORD_BITS;
    const Word bit = Word{1} << (sample % WORD_BITS);
    double price = 0;
    for (; target >= 0; target = next(target, sample)) {
        price += evaluator.price_of(Term::visits, target * words + word, bit);
    }
    return price + evaluator.price_of(Term::predicts, ~target * words + word, bit);
}

} // namespace oddmodels::oblique
