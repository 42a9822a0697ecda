#include "annealing/split_fitter.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <utility>

namespace oddmodels::annealing {

namespace {

constexpr double BLUR = 0.5; // the temperature at which candidates are drawn, over the search's
constexpr int LONGEST_SCAN = 1 << 17; // in vectors; it keeps a step short on any data

// A scan compares keys: a noisy loss, above so many bits that hold 2 * candidate + is_flipped.
constexpr int NAME_BITS = 28;
constexpr std::array<Word, SplitTable::BLOCK> NAMES_IN_BLOCK{0, 2, 4, 6, 8, 10, 12, 14};

} // namespace

SplitFitter::SplitFitter(Draft& draft, Random& random, std::span<const double> costs)
    : draft_(draft), data_(draft.data), random_(random), costs_(costs), concerned_(1, data_.stride),
      prefers_positive_(1, data_.stride), stakes_(data_.weighted ? data_.samples : 0),
      rounded_stakes_(PRECISION, data_.stride) {}

void SplitFitter::fit(int u, std::optional<int> open_side, double temperature) {
    Graph& graph = draft_.graph;
    Node& node = graph.nodes[u];
    const auto at = static_cast<int>(std::ranges::find(graph.sequence, u) - graph.sequence.begin());
    draft_.flow_down(at);
    draft_.flow_up(at + 1);
    if (open_side && graph.is_leaf(node.targets[*open_side])) {
        choose_leaf(u, *open_side);
    }
    double unit = data_.error_cost;
    if (data_.weighted) {
        unit = find_stakes(u) / ((1 << PRECISION) - 1.001);
        round_stakes(unit);
    } else {
        find_preferences(u);
    }

    // Where features have a price or a limit, some fits keep to a feature that is in use.
    int feature = graph.nodes[graph.in_use()[random_.below(graph.count - 1)]].split.feature;
    CutRange cuts{0, data_.samples};
    std::optional<bool> is_flipped;
    if (feature == NO_FEATURE || random_.uniform() >= data_.focus) {
        const Choice candidate = data_.weighted
                                     ? scan<PRECISION>(rounded_stakes_, unit, temperature)
                                     : scan<1>(concerned_, unit, temperature);
        feature = draft_.table[candidate.number].feature;
        cuts = draft_.table.cuts_around(candidate.number);
        is_flipped = candidate.is_flipped;
    }
    const Choice cut = sweep(feature, cuts, is_flipped);
    draft_.set_split(u, {feature, cut.number});
    if (cut.is_flipped) {
        std::swap(node.targets[0], node.targets[1]);
    }
    for (int side = 0; side < 2; ++side) {
        if (data_.classes > 2 && !data_.weighted && graph.is_leaf(node.targets[side])) {
            relabel(u, side);
        }
    }
}

// End an arc at a class that would help some sample which the other side serves badly.
void SplitFitter::choose_leaf(int u, int side) {
    Node& node = draft_.graph.nodes[u];
    const int other = node.targets[1 - side];
    auto label = static_cast<int>(random_.below(data_.classes));
    for (int attempt = 0; attempt < 4 && !data_.weighted; ++attempt) {
        const std::int64_t w = random_.below(data_.words);
        Word wrong = draft_.reaching(u)[w] & ~draft_.outcome(other)[w];
        if (wrong == 0) {
            continue;
        }
        for (std::int64_t skipped = random_.below(std::popcount(wrong)); skipped > 0; --skipped) {
            wrong &= wrong - 1;
        }
        const int sample = static_cast<int>(w) * WORD_BITS + std::countr_zero(wrong);
        for (int k = 0; k < data_.classes; ++k) {
            label = contains(draft_.served_by(k), sample) ? k : label;
        }
        break;
    }
    node.targets[side] = label != other ? label : (label + 1) % data_.classes;
}

// Under equal costs: find the samples concerned, and the side that each prefers.
void SplitFitter::find_preferences(int u) {
    const auto [left, right] = draft_.graph.nodes[u].targets;
    const Set here = draft_.reaching(u);
    const Set if_negative = draft_.outcome(left), if_positive = draft_.outcome(right);
    const MutableSet concerned = concerned_[0], prefers_positive = prefers_positive_[0];
    for (int w = 0, stride = data_.stride; w < stride; w += WordVector::WORDS) {
        const WordVector positive = WordVector::load(if_positive, w);
        const WordVector differs = positive ^ WordVector::load(if_negative, w);
        (differs & WordVector::load(here, w)).store(concerned, w);
        positive.store(prefers_positive, w);
    }
}

// The same under unequal costs, with what each sample has at stake. Returns the largest stake.
double SplitFitter::find_stakes(int u) {
    const auto [left, right] = draft_.graph.nodes[u].targets;
    const int digits = draft_.digits();
    const std::size_t classes = data_.classes;
    double most = 1e-300;
    std::array<Word, 32> if_negative{}, if_positive{}; // by digit of the predicted class
    for (int w = 0; w < data_.words; ++w) {
        Word concerned = 0, prefers_positive = 0;
        for (int digit = 0; digit < digits; ++digit) {
            if_negative[digit] = draft_.outcome(left, digit)[w];
            if_positive[digit] = draft_.outcome(right, digit)[w];
            concerned |= if_negative[digit] ^ if_positive[digit];
        }
        concerned &= draft_.reaching(u)[w];
        for_each_member(concerned, 0, [&](int bit) {
            Word negative = if_negative[0] >> bit & 1, positive = if_positive[0] >> bit & 1;
            for (int digit = 1; digit < digits; ++digit) {
                negative |= (if_negative[digit] >> bit & 1) << digit;
                positive |= (if_positive[digit] >> bit & 1) << digit;
            }
            const std::size_t sample = w * WORD_BITS + bit;
            const auto costs = costs_.subspan(sample * classes, classes);
            const double gain = costs[negative] - costs[positive];
            prefers_positive |= Word{gain > 0} << bit;
            stakes_[sample] = std::abs(gain);
            most = std::max(most, std::abs(gain));
        });
        concerned_[0][w] = concerned;
        prefers_positive_[0][w] = prefers_positive;
        draft_.work += 10 + 8 * std::popcount(concerned);
    }
    return most;
}

void SplitFitter::round_stakes(double unit) {
    for (int w = 0; w < data_.words; ++w) {
        std::array<Word, PRECISION> with_digit{};
        double carried = random_.uniform(); // passing the remainder on keeps sums unbiased
        for_each_member(concerned_[0][w], 0, [&](int bit) {
            carried += stakes_[w * WORD_BITS + bit] / unit;
            const double whole = std::trunc(carried);
            carried -= whole;
            for (int digit = 0; digit < PRECISION; ++digit) {
                with_digit[digit] |= Word(static_cast<int>(whole) >> digit & 1) << bit;
            }
        });
        for (int digit = 0; digit < PRECISION; ++digit) {
            rounded_stakes_[PRECISION - 1 - digit][w] = with_digit[digit];
        }
    }
}

// Draw a candidate from a stretch of the table, favouring low loss. A stake of 1 costs `unit`.
template <int DIGITS>
SplitFitter::Choice SplitFitter::scan(const SampleSets& stakes, double unit, double temperature) {
    const int words = data_.words, blocks = draft_.table.blocks();
    const Set prefers_positive = prefers_positive_[0], noise = data_.noise;
    std::int64_t at_stake = 0;
    for (int digit = 0; digit < DIGITS; ++digit) {
        at_stake = 2 * at_stake + size_of(stakes[digit].first(words));
    }
    // Adding Gumbel noise and taking the least draws from the Boltzmann distribution. The noise
    // is in units of 1/256, and the limit on the sharpness keeps the keys below 2^62.
    const double sharpness =
        std::min(256 * unit / (BLUR * temperature + 1e-300), 0x1p33 / double(at_stake + 1));
    const Word scale = static_cast<Word>(sharpness) + 1;
    const auto shift = static_cast<int>(random_.below(NOISE));
    auto block = static_cast<int>(random_.below(blocks));
    const int length = std::min(blocks, 1 + LONGEST_SCAN / (words * DIGITS));

    WordVector best = WordVector::all(Word{1} << 62);
    for (int step = 0; step < length; ++step) {
        const Set positives = draft_.table.block(block);
        WordVector loss = WordVector::all(0);
        for (int digit = 0; digit < DIGITS; ++digit) {
            const Set counted = stakes[digit];
            loss = loss + loss;
#pragma GCC unroll 4
            for (int w = 0; w < words; ++w) {
                const WordVector astray =
                    WordVector::load(positives, std::size_t{SplitTable::BLOCK} * w) ^
                    WordVector::all(prefers_positive[w]);
                loss = loss + popcount(astray & WordVector::all(counted[w]));
            }
        }
        const int first = block * SplitTable::BLOCK;
        const WordVector jitter = WordVector::load(noise, (shift + first) & (NOISE - 1));
        const WordVector names = WordVector::all(2 * first) + WordVector::load(NAMES_IN_BLOCK, 0);
        const WordVector straight = loss * WordVector::all(scale);
        const WordVector flipped = WordVector::all(at_stake * scale) - straight;
        best = min(best, min((straight + jitter) << NAME_BITS | names,
                             (flipped + jitter) << NAME_BITS | names | WordVector::all(1)));
        block = block + 1 < blocks ? block + 1 : 0;
    }
    draft_.work += 30 + std::int64_t{length} * (6 + words * DIGITS) / 2;
    const auto name = static_cast<int>(best.least() & ((Word{1} << NAME_BITS) - 1));
    return {name / 2, name % 2 != 0};
}

// The best of some cuts, by the exact stakes. Without `is_flipped`, either way round.
SplitFitter::Choice SplitFitter::sweep(int feature, CutRange cuts, std::optional<bool> is_flipped) {
    draft_.work += 10 + std::int64_t{2} * (cuts.highest - cuts.lowest);
    double loss = 0.0, least = 0.0, most = 0.0; // compared with that of the lowest cut
    int least_at = cuts.lowest, most_at = cuts.lowest;
    if (feature != NO_FEATURE) {
        const auto sorted = data_.sorted(feature), first = data_.first_equal(feature);
        const Set concerned = concerned_[0], prefers_positive = prefers_positive_[0];
        for (int cut = cuts.lowest + 1; cut <= cuts.highest; ++cut) {
            const int sample = sorted[cut - 1];
            const int vote = static_cast<int>(contains(concerned, sample)) *
                             (2 * static_cast<int>(contains(prefers_positive, sample)) - 1);
            loss += data_.weighted ? vote * stakes_[sample] : vote;
            if (cut == cuts.highest || first[cut] == cut) {
                if (loss < least) {
                    least = loss;
                    least_at = cut;
                }
                if (loss > most) {
                    most = loss;
                    most_at = cut;
                }
            }
        }
    }
    return is_flipped.value_or(loss - most < least) ? Choice{most_at, true}
                                                    : Choice{least_at, false};
}

// Give the leaf on this side the class that suits most of its samples.
void SplitFitter::relabel(int u, int side) {
    Node& node = draft_.graph.nodes[u];
    const Set here = draft_.reaching(u), positive = draft_.positives(u);
    const WordVector mask = WordVector::all(side_mask(side));
    Word most = 0;
    for (int label = 0; label < data_.classes; ++label) {
        const Set served = draft_.served_by(label);
        WordVector counts = WordVector::all(0);
        for (int w = 0; w < data_.stride; w += WordVector::WORDS) {
            const WordVector sent =
                WordVector::load(here, w) & (WordVector::load(positive, w) ^ mask);
            counts = counts + popcount(sent & WordVector::load(served, w));
        }
        if (const Word right = counts.sum(); right > most && label != node.targets[1 - side]) {
            most = right;
            node.targets[side] = label;
        }
    }
    draft_.work += std::int64_t{data_.classes} * (3 + data_.stride / 8);
}

} // namespace oddmodels::annealing
