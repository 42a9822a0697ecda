// Eight words as one value: 512 samples of one set, or 64 samples of eight sets.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>

#include "common/bits.h"
#include "common/lanes.h"

namespace oddmodels::annealing {

struct WordVector {
    static constexpr int WORDS = 8;

    // GCC would drop the attribute from an alias with `using`, and in a std::array.
    typedef Word Register __attribute__((vector_size(REGISTER_BYTES)));
    typedef std::int64_t SignedRegister __attribute__((vector_size(REGISTER_BYTES)));
    static constexpr int WIDTH = REGISTER_BYTES / sizeof(Word), PARTS = WORDS / WIDTH;

    Register parts[PARTS];

    // The vector whose register number p is `part(p)`.
    template <class Part> [[gnu::always_inline]] static WordVector by_parts(Part part) {
        WordVector result;
#pragma GCC unroll 4
        for (int p = 0; p < PARTS; ++p) {
            result.parts[p] = part(p);
        }
        return result;
    }

    static WordVector all(Word word) {
        return by_parts([&](int) { return Register{} + word; });
    }

    // The eight words from number `first` on.
    static WordVector load(Set words, std::size_t first) {
        return by_parts([&](int p) {
            Register part;
            std::memcpy(&part, words.subspan(first + p * WIDTH, WIDTH).data(), sizeof part);
            return part;
        });
    }

    void store(MutableSet words, std::size_t first) const {
#pragma GCC unroll 4
        for (int p = 0; p < PARTS; ++p) {
            const Register part = parts[p];
            std::memcpy(words.subspan(first + p * WIDTH, WIDTH).data(), &part, sizeof part);
        }
    }

    friend WordVector operator+(const WordVector& a, const WordVector& b) {
        return by_parts([&](int p) { return a.parts[p] + b.parts[p]; });
    }
    friend WordVector operator-(const WordVector& a, const WordVector& b) {
        return by_parts([&](int p) { return a.parts[p] - b.parts[p]; });
    }
    friend WordVector operator*(const WordVector& a, const WordVector& b) {
        return by_parts([&](int p) { return a.parts[p] * b.parts[p]; });
    }
    friend WordVector operator&(const WordVector& a, const WordVector& b) {
        return by_parts([&](int p) { return a.parts[p] & b.parts[p]; });
    }
    friend WordVector operator|(const WordVector& a, const WordVector& b) {
        return by_parts([&](int p) { return a.parts[p] | b.parts[p]; });
    }
    friend WordVector operator^(const WordVector& a, const WordVector& b) {
        return by_parts([&](int p) { return a.parts[p] ^ b.parts[p]; });
    }
    friend WordVector operator<<(const WordVector& a, int bits) {
        return by_parts([&](int p) { return a.parts[p] << bits; });
    }

    // For words below 2^63, since processors compare signed numbers faster.
    friend WordVector min(const WordVector& a, const WordVector& b) {
        return by_parts([&](int p) {
            const auto x = (SignedRegister)a.parts[p], y = (SignedRegister)b.parts[p];
            return (Register)(x < y ? x : y);
        });
    }

    [[nodiscard]] Word sum() const {
        Word total = 0;
        for (const Register part : parts) {
            for (int lane = 0; lane < WIDTH; ++lane) {
                total += part[lane];
            }
        }
        return total;
    }

    [[nodiscard]] Word least() const {
        Word smallest = ~Word{0};
        for (const Register part : parts) {
            for (int lane = 0; lane < WIDTH; ++lane) {
                smallest = std::min<Word>(smallest, part[lane]);
            }
        }
        return smallest;
    }
};

// The number of set bits in each word.
inline WordVector popcount(const WordVector& words) {
    using Register = WordVector::Register;
    return WordVector::by_parts([&](int p) {
        const Register part = words.parts[p];
#if defined(__AVX512VPOPCNTDQ__)
        return (Register)_mm512_popcnt_epi64((__m512i)part);
#elif defined(__AVX2__)
        // Look up the count of each half byte, then add up the bytes of each word.
        constexpr Word HALF_BYTES = 0x0F0F0F0F0F0F0F0F;
        const __m256i counts = _mm256_broadcastsi128_si256(
            _mm_setr_epi8(0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4));
        const __m256i low = _mm256_shuffle_epi8(counts, (__m256i)(part & HALF_BYTES));
        const __m256i high = _mm256_shuffle_epi8(counts, (__m256i)(part >> 4 & HALF_BYTES));
        return (Register)_mm256_sad_epu8(_mm256_add_epi8(low, high), _mm256_setzero_si256());
#else
        return Register{Word(std::popcount(Word{part[0]})), Word(std::popcount(Word{part[1]}))};
#endif
    });
}

} // namespace oddmodels::annealing
