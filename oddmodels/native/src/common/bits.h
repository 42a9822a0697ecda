// Sets of small numbers as words of bits, and fingerprints.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>

namespace oddmodels {

using Word = std::uint64_t;
using Set = std::span<const Word>;
using MutableSet = std::span<Word>;

constexpr int WORD_BITS = 64;

inline bool contains(Set set, int member) {
    return (set[member >> 6] >> (member & 63) & 1) != 0;
}

inline int size_of(Set set) {
    int size = 0;
    for (const Word word : set) {
        size += std::popcount(word);
    }
    return size;
}

// The first and the last member that word number `w` of a set holds. It must hold some.
inline int first_member(Word bits, int w) {
    return w * WORD_BITS + std::countr_zero(bits);
}
inline int last_member(Word bits, int w) {
    return w * WORD_BITS + WORD_BITS - 1 - std::countl_zero(bits);
}

// Calls `visit` with each member that word number `w` of a set holds, in rising order.
template <class Visit> void for_each_member(Word bits, std::size_t w, const Visit& visit) {
    for (; bits != 0; bits &= bits - 1) {
        visit(static_cast<int>(w) * WORD_BITS + std::countr_zero(bits));
    }
}

template <class Visit> void for_each_member(Set set, const Visit& visit) {
    for (std::size_t w = 0; w < set.size(); ++w) {
        for_each_member(set[w], w, visit);
    }
}

// The finaliser of SplitMix64: one to one, and each bit depends on all others.
constexpr Word scramble(Word z) {
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9;
    z = (z ^ z >> 27) * 0x94D049BB133111EB;
    return z ^ z >> 31;
}

} // namespace oddmodels
