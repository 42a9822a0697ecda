#include "exact/low_bits.h"

#include <algorithm>

namespace oddmodels::exact {

LowBits::LowBits(const Table& table, Meter& meter)
    : blocks(int((table.splits() + LANES - 1) / LANES)),
      bits_(uninitialised<LaneBits>(std::size_t(table.items) * blocks)) {
    // A few items at a time, whose bits stay in the processor's cache for all the features.
    constexpr int BATCH = 256;
    for (int first = 0; first < table.items; first += BATCH) {
        const int last = std::min(first + BATCH, table.items);
        std::ranges::fill(
            bits_.subspan(std::size_t(first) * blocks, std::size_t(last - first) * blocks), 0);
        for (int feature = 0; feature < table.features; ++feature) {
            const auto ranks = table.ranks(feature);
            const int start = int(table.numbering[feature]) - 1,
                      end = start + table.splits(feature);
            for (int item = first; item < last; ++item) {
                const std::span<LaneBits> bits = bits_.line(item, blocks);
                for (int block = start / LANES; block * LANES < end; ++block) {
                    const int from = std::clamp(start + ranks[item] - block * LANES, 0, LANES);
                    const int to = std::min(end - block * LANES, LANES);
                    bits[block] |= LaneBits((Word{1} << to) - (Word{1} << from));
                }
            }
            meter.charge(std::int64_t{3} * (last - first) * (1 + table.splits(feature) / LANES));
        }
    }
}

} // namespace oddmodels::exact
