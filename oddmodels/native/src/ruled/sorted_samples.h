// Some samples in the order of each feature.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "common/array.h"
#include "common/meter.h"
#include "ruled/samples.h"

namespace oddmodels::ruled {

// While this lives, the flags of a subset's samples are 1. Before and after, all flags are 0.
class Flagged {
  public:
    Flagged(std::span<std::uint8_t> flags, const Subset& subset)
        : flags_(flags), entries_(subset.entries) {
        set(1);
    }
    Flagged(const Flagged&) = delete;
    Flagged& operator=(const Flagged&) = delete;
    ~Flagged() { set(0); }

    [[nodiscard]] int operator[](Entry entry) const { return flags_[entry.sample]; }

  private:
    void set(std::uint8_t value) {
        const std::span<std::uint8_t> flags = flags_;
        for (const Entry entry : entries_) {
            flags[entry.sample] = value;
        }
    }

    std::span<std::uint8_t> flags_;
    std::span<const Entry> entries_;
};

class SortedSamples {
  public:
    // It has room for all samples, and holds none.
    explicit SortedSamples(const Samples& samples);

    // Hold all samples.
    void sort(const Samples& samples);
    // Hold a subset of what `wider` holds. Only the lists of these features are made.
    void narrow(const SortedSamples& wider, const Subset& subset, const Features& features,
                Meter& meter);

    [[nodiscard]] int size() const { return size_; }
    [[nodiscard]] std::span<const Entry> operator[](int f) const { return entries_.line(f, size_); }

  private:
    Array<Entry> entries_;
    std::vector<std::uint8_t> flags_;
    int size_ = 0;
};

} // namespace oddmodels::ruled
