// Numbered sets of samples, each padded with zeros to whole vectors.
#pragma once

#include <algorithm>
#include <cstddef>

#include "annealing/word_vector.h"
#include "common/array.h"
#include "common/bits.h"

namespace oddmodels::annealing {

class SampleSets {
  public:
    // The sets are not cleared, so that the nodes which a search never uses take no memory.
    SampleSets(int count, int stride)
        : words_(uninitialised<Word>(std::size_t(count) * stride)), stride_(stride) {}

    MutableSet operator[](int number) { return words_.line(number, stride_); }
    Set operator[](int number) const { return words_.line(number, stride_); }

    // Empty the sets from `begin` up to, but not including, `end`.
    void clear(int begin, int end) {
        std::ranges::fill(words_.subspan(begin * stride_, (end - begin) * stride_), Word{0});
    }

    // Set one to the given words, with the padding.
    void assign(int number, Set members) {
        clear(number, number + 1);
        std::ranges::copy(members, (*this)[number].begin());
    }

  private:
    Array<Word> words_;
    std::size_t stride_;
};

inline void toggle(MutableSet set, int member) {
    set[member >> 6] ^= Word{1} << (member & 63);
}

// The exclusive or with this turns a split's positive samples into those of the given side.
constexpr Word side_mask(int side) {
    return side == 0 ? ~Word{0} : Word{0};
}

} // namespace oddmodels::annealing
