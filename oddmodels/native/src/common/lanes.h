// Several numbers as one value, so that one pass over the data serves as many splits.
//
// This is the only file that knows the processor. It rests on the vector extensions of GCC and
// Clang, and uses x86 instructions by name only where those compile badly.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <span>
#include <type_traits>

#ifdef __AVX2__
#include <immintrin.h>
#endif

namespace oddmodels {

constexpr int LANES = 32;

// One bit for each lane.
using LaneBits = std::uint32_t;

#if defined(__AVX512BW__)
constexpr int REGISTER_BYTES = 64;
#elif defined(__AVX2__)
constexpr int REGISTER_BYTES = 32;
#else
constexpr int REGISTER_BYTES = 16;
#endif

template <class T, int COUNT = LANES> struct Lanes {
    // GCC would drop the attribute from an alias with `using`, and in a std::array.
    typedef T Register __attribute__((vector_size(REGISTER_BYTES), may_alias));
    static constexpr int WIDTH = REGISTER_BYTES / sizeof(T), PARTS = COUNT / WIDTH;

    Register parts[PARTS];

    // The lanes whose register number p is `part(p)`.
    template <class Part> [[gnu::always_inline]] static Lanes by_parts(Part part) {
        Lanes result;
#pragma GCC unroll 16
        for (int p = 0; p < PARTS; ++p) {
            result.parts[p] = part(p);
        }
        return result;
    }

    static Lanes all(T value) {
        return by_parts([&](int) { return Register{} + value; });
    }

    // The numbers from `first` on.
    static Lanes load(const T& first) {
        return by_parts([&](int p) {
            Register part;
            std::memcpy(&part, &first + p * WIDTH, sizeof part);
            return part;
        });
    }

    T operator[](int lane) const { return values(std::span(this, 1))[lane]; }

    // The numbers of several, one after another.
    static std::span<const T> values(std::span<const Lanes> some) {
        return {reinterpret_cast<const T*>(some.data()), some.size() * COUNT};
    }

    friend Lanes operator+(const Lanes& a, const Lanes& b) {
        return by_parts([&](int p) { return a.parts[p] + b.parts[p]; });
    }
    friend Lanes operator-(const Lanes& a, const Lanes& b) {
        return by_parts([&](int p) { return a.parts[p] - b.parts[p]; });
    }
    friend Lanes operator*(const Lanes& a, const Lanes& b) {
        return by_parts([&](int p) { return a.parts[p] * b.parts[p]; });
    }
    friend Lanes operator/(const Lanes& a, const Lanes& b) {
        return by_parts([&](int p) { return a.parts[p] / b.parts[p]; });
    }
    friend Lanes operator&(const Lanes& a, const Lanes& b) {
        return by_parts([&](int p) { return a.parts[p] & b.parts[p]; });
    }
    friend Lanes operator|(const Lanes& a, const Lanes& b) {
        return by_parts([&](int p) { return a.parts[p] | b.parts[p]; });
    }
    friend Lanes min(const Lanes& a, const Lanes& b) {
        return by_parts([&](int p) { return a.parts[p] < b.parts[p] ? a.parts[p] : b.parts[p]; });
    }
    friend Lanes max(const Lanes& a, const Lanes& b) {
        return by_parts([&](int p) { return a.parts[p] > b.parts[p] ? a.parts[p] : b.parts[p]; });
    }
    Lanes& operator+=(const Lanes& other) { return *this = *this + other; }
    Lanes& operator-=(const Lanes& other) { return *this = *this - other; }

    [[nodiscard]] T largest() const {
        T most = (*this)[0];
        for (int lane = 1; lane < COUNT; ++lane) {
            most = std::max(most, (*this)[lane]);
        }
        return most;
    }
};

// `chosen` in the lanes whose bit is set, and `other` in the rest.
template <class T, int COUNT>
[[gnu::always_inline]] inline Lanes<T, COUNT> where(LaneBits bits, const Lanes<T, COUNT>& chosen,
                                                    const Lanes<T, COUNT>& other) {
    using Register = typename Lanes<T, COUNT>::Register;
    constexpr int WIDTH = Lanes<T, COUNT>::WIDTH;
#ifdef __AVX512BW__
    return Lanes<T, COUNT>::by_parts([&](int p) {
        const Register yes = chosen.parts[p], no = other.parts[p];
        const LaneBits own = bits >> p * WIDTH;
        if constexpr (std::is_same_v<T, double>) {
            return (Register)_mm512_mask_mov_pd(no, __mmask8(own), yes);
        } else if constexpr (sizeof(T) == 2) {
            return (Register)_mm512_mask_mov_epi16((__m512i)no, own, (__m512i)yes);
        } else if constexpr (sizeof(T) == 4) {
            return (Register)_mm512_mask_mov_epi32((__m512i)no, __mmask16(own), (__m512i)yes);
        } else {
            return (Register)_mm512_mask_mov_epi64((__m512i)no, __mmask8(own), (__m512i)yes);
        }
    });
#else
    using Whole = std::conditional_t<std::is_same_v<T, double>, std::int64_t, T>;
    using Mask = typename Lanes<Whole, COUNT>::Register;
    return Lanes<T, COUNT>::by_parts([&](int p) {
        // Lanes of 16 bits hold only the bits of their own register. Wider ones hold all.
        const int dropped = sizeof(T) == 2 ? p * WIDTH : 0;
        Mask own_bit{};
        for (int lane = 0; lane < WIDTH; ++lane) {
            own_bit[lane] = Whole(LaneBits{1} << (p * WIDTH + lane - dropped));
        }
        const auto kept = Whole(bits >> dropped);
        const auto is_set = (Mask)((own_bit & kept) == own_bit);
        return (Register)(((Mask)chosen.parts[p] & is_set) | ((Mask)other.parts[p] & ~is_set));
    });
#endif
}

// `value` in the lanes whose bit is set, and 0 in the rest.
template <class T, int COUNT>
[[gnu::always_inline]] inline Lanes<T, COUNT> only(LaneBits bits, const Lanes<T, COUNT>& value) {
    return where(bits, value, Lanes<T, COUNT>{});
}

// The lanes that do not exceed `limit`.
inline LaneBits at_most(const Lanes<std::int32_t>& values, std::int32_t limit) {
    constexpr int WIDTH = Lanes<std::int32_t>::WIDTH;
    LaneBits bits = 0;
#pragma GCC unroll 8
    for (int p = 0; p < Lanes<std::int32_t>::PARTS; ++p) {
#if defined(__AVX512BW__)
        const LaneBits some =
            _mm512_cmple_epi32_mask((__m512i)values.parts[p], _mm512_set1_epi32(limit));
#elif defined(__AVX2__)
        const LaneBits some = _mm256_movemask_ps((__m256)(values.parts[p] <= limit));
#else
        const auto own = (values.parts[p] <= limit) & Lanes<std::int32_t>::Register{1, 2, 4, 8};
        const LaneBits some = own[0] | own[1] | own[2] | own[3];
#endif
        bits |= some << p * WIDTH;
    }
    return bits;
}

// Whether any lane of one register is not 0.
template <class T, int COUNT> inline bool any(const Lanes<T, COUNT>& values) {
    static_assert(Lanes<T, COUNT>::PARTS == 1);
#if defined(__AVX512BW__)
    return _mm512_test_epi64_mask((__m512i)values.parts[0], (__m512i)values.parts[0]) != 0;
#elif defined(__AVX2__)
    return _mm256_testz_si256((__m256i)values.parts[0], (__m256i)values.parts[0]) == 0;
#else
    const auto halves = (Lanes<std::uint64_t>::Register)values.parts[0];
    return (halves[0] | halves[1]) != 0;
#endif
}

// The number of set bits in each lane.
inline Lanes<std::int16_t> popcount(const Lanes<std::int16_t>& words) {
    using Register = Lanes<std::int16_t>::Register;
    return Lanes<std::int16_t>::by_parts([&](int p) {
#ifdef __AVX512BITALG__
        return (Register)_mm512_popcnt_epi16((__m512i)words.parts[p]);
#elif defined(__AVX2__) && !defined(__AVX512BW__)
        // Each half of a byte looks up its count.
        const __m256i counts = _mm256_setr_epi8(0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4, 0,
                                                1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4);
        const auto x = (Lanes<std::uint16_t>::Register)words.parts[p];
        const __m256i bytes =
            _mm256_add_epi8(_mm256_shuffle_epi8(counts, (__m256i)(x & 0x0F0F)),
                            _mm256_shuffle_epi8(counts, (__m256i)(x >> 4 & 0x0F0F)));
        return (Register)_mm256_maddubs_epi16(bytes, _mm256_set1_epi8(1));
#else
        auto x = (Lanes<std::uint16_t>::Register)words.parts[p];
        x -= x >> 1 & 0x5555;
        x = (x & 0x3333) + (x >> 2 & 0x3333);
        x = (x + (x >> 4)) & 0x0F0F;
        return (Register)((x + (x >> 8)) & 0x1F);
#endif
    });
}

} // namespace oddmodels
