// Whether one split can part the classes of some items, which are added one by one.
//
// It can if there are two classes, and on some feature all ranks of one lie below all ranks of the
// other. More items only spoil that, and a few are mostly enough.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>

#include "common/array.h"
#include "common/bits.h"
#include "common/lanes.h"
#include "exact/table.h"

namespace oddmodels::exact {

// The least and the greatest rank of each feature, for each of two classes.
class Boxes {
    static constexpr int WIDTH = REGISTER_BYTES / 2;
    using Ranks = Lanes<std::int16_t, WIDTH>;

  public:
    // There must be fewer than 2^15 items.
    Boxes(const Table& table, std::span<const std::int32_t> label)
        : blocks_((table.features + WIDTH - 1) / WIDTH), classes_(1 + std::ranges::max(label)),
          members_(zeros<Word>(classes_ * table.words)),
          ranks_(zeros<Ranks>(blocks_ * table.items)), ends_(zeros<Ends>(2 * blocks_)) {
        for (int item = 0; item < table.items; ++item) {
            members_.line(label[item], table.words)[item / WORD_BITS] |= Word{1}
                                                                         << item % WORD_BITS;
        }
        for (int feature = 0; feature < table.features; ++feature) {
            for (int item = 0; item < table.items; ++item) {
                ranks_.line(item, blocks_)[feature / WIDTH].parts[0][feature % WIDTH] =
                    std::int16_t(table.ranks(feature)[item]);
            }
        }
    }

    void clear() { labels_ = {NONE, NONE}; }
    [[nodiscard]] bool has_one_class() const { return labels_[1] == NONE; }

    // Add an item. False if no split parts the classes any more.
    bool add(int item, int label) {
        const int k = int(labels_[0] != NONE && labels_[0] != label);
        const bool is_first = labels_[k] == NONE;
        if (!is_first && labels_[k] != label) {
            return false;
        }
        labels_[k] = label;
        const std::span<const Ranks> ranks = ranks_.line(item, blocks_);
        const std::span<Ends> own = ends_.line(k, blocks_), other = ends_.line(1 - k, blocks_);
        Ranks widest{};
        for (std::size_t block = 0; block < ranks.size(); ++block) {
            const Ranks& rank = ranks[block];
            own[block] = is_first ? Ends{rank, rank}
                                  : Ends{min(own[block].least, rank), max(own[block].most, rank)};
            widest = max(widest, gaps(own[block], other[block]));
        }
        return has_one_class() || any(widest);
    }

    // The first split that parts two classes which can be parted.
    [[nodiscard]] std::int64_t parting_split(const Table& table) const {
        for (int feature = 0;; ++feature) {
            const Ends &one = ends_[feature / WIDTH], &other = ends_[blocks_ + feature / WIDTH];
            if (gaps(one, other)[feature % WIDTH] > 0) {
                return table.numbering[feature] + min(one.most, other.most)[feature % WIDTH];
            }
        }
    }

    // For each feature, how many of its values lie before a second class of these items begins:
    // from the low end, and then from the high end. The items must have several classes.
    void count_pure_values(const Table& table, Set items, std::span<int> values) const {
        for (std::size_t block = 0; block < blocks_; ++block) {
            Ends first = Ends::empty(), second = first;
            for (std::size_t k = 0; k < classes_; ++k) {
                const Ends own = ends_of(items, members_.line(k, table.words), block);
                second.include({max(first.least, own.least), min(first.most, own.most)});
                first.include(own);
            }
            const int start = int(block) * WIDTH;
            for (int feature = start; feature < std::min(start + WIDTH, table.features);
                 ++feature) {
                values[std::size_t(2) * feature] = second.least[feature - start];
                values[std::size_t(2) * feature + 1] =
                    table.splits(feature) - second.most[feature - start];
            }
        }
    }

  private:
    static constexpr int NONE = -1;

    struct Ends {
        Ranks least, most;

        static Ends empty() { return {Ranks::all(INT16_MAX), Ranks::all(-1)}; }
        void include(const Ends& other) {
            least = min(least, other.least);
            most = max(most, other.most);
        }
    };

    // Those of the items that are in both sets.
    [[nodiscard]] Ends ends_of(Set one, Set other, std::size_t block) const {
        Ends ends = Ends::empty();
        for (std::size_t w = 0; w < one.size(); ++w) {
            for_each_member(one[w] & other[w], w, [&](int item) {
                const Ranks& rank = ranks_[item * blocks_ + block];
                ends.include({rank, rank});
            });
        }
        return ends;
    }

    // Positive where the two do not overlap.
    static Ranks gaps(const Ends& one, const Ends& other) {
        return max(one.least - other.most, other.least - one.most);
    }

    std::size_t blocks_, classes_;
    // By class, the set of its items.
    Array<Word> members_;
    // By item, the ranks of all features.
    Array<Ranks> ranks_;
    Array<Ends> ends_;
    std::array<int, 2> labels_ = {NONE, NONE};
};

} // namespace oddmodels::exact
