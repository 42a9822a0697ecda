// Random numbers whose whole state is one word, so that each search owns its stream.
#pragma once

#include <cstdint>

namespace oddmodels {

// SplitMix64 (Steele, Lea and Flood, 2014). The same state gives the same numbers on any machine.
class Random {
  public:
    explicit Random(std::uint64_t state) : state_(state) {}

    // A whole number from 0 up to, but not including, `limit`, which is less than 2^32.
    std::int64_t below(std::int64_t limit) {
        return std::int64_t(draw() * std::uint64_t(limit) >> 32);
    }

    // A number strictly between 0 and 1.
    double uniform() { return (double(draw()) + 0.5) * 0x1p-32; }

  private:
    // 32 random bits.
    std::uint64_t draw() {
        std::uint64_t z = state_ += 0x9E3779B97F4A7C15;
        z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9;
        z = (z ^ z >> 27) * 0x94D049BB133111EB;
        return z >> 32;
    }

    std::uint64_t state_;
};

} // namespace oddmodels
