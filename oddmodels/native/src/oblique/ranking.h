// Sorting that can be interrupted, and that tolerates keys which are not a number.
#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <utility>

#include "common/array.h"
#include "oblique/data.h"

namespace oddmodels::oblique {

class Ranking {
  public:
    struct Entry {
        double key;
        int index;
    };

    Ranking(std::size_t capacity, const Interrupt& interrupt)
        : entries_(uninitialised<Entry>(capacity)), spare_(uninitialised<Entry>(capacity)),
          interrupt_(interrupt) {}

    // The indices below `count` by rising `key_of(index)`, which is called for each in turn. Ties
    // keep their order. After an interrupt, the order is arbitrary.
    template <class KeyOf> std::span<const Entry> sort(int count, KeyOf key_of) {
        std::span<Entry> from = entries_.first(count), to = spare_.first(count);
        for (int index = 0; index < count; ++index) {
            from[index] = {key_of(index), index};
        }
        for (std::size_t run = 1; run < from.size() && !interrupt_; run *= 2) {
            for (std::size_t start = 0; start < from.size(); start += 2 * run) {
                const std::size_t size = std::min(2 * run, from.size() - start);
                merge(from.subspan(start, size), std::min(run, size), to.subspan(start, size));
            }
            std::swap(from, to);
        }
        return from;
    }

  private:
    // `from` is sorted up to `middle`, and from there on.
    static void merge(std::span<const Entry> from, std::size_t middle, std::span<Entry> to) {
        std::size_t left = 0, right = middle, at = 0;
        while (left < middle && right < from.size()) {
            // Arithmetic stands in for a branch that no processor could predict.
            const std::size_t takes_right = from[right].key < from[left].key;
            to[at++] = from[left + ((right - left) & -takes_right)];
            left += 1 - takes_right;
            right += takes_right;
        }
        for (std::size_t rest = left < middle ? left : right; at < to.size(); ++at, ++rest) {
            to[at] = from[rest];
        }
    }

    Array<Entry> entries_, spare_;
    const Interrupt& interrupt_;
};

} // namespace oddmodels::oblique
