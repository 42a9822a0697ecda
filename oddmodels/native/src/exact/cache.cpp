#include "exact/cache.h"

#include <bit>
#include <utility>

namespace oddmodels::exact {

namespace {

// The low bits of a stored move say how much work it took, as a power of 4.
constexpr int WORK_BITS = 6;
constexpr Word WORK_MASK = (1 << WORK_BITS) - 1;

Word packed(const Move& move, std::int64_t work) {
    const Word code = Word(move.split) << 16 | (move.low + 1) << 8 | (move.high + 1);
    return code << WORK_BITS | (std::bit_width(Word(work)) + 1) / 2;
}

Move unpacked(Word word) {
    const Word code = word >> WORK_BITS;
    return {std::int64_t(code >> 16), int(code >> 8 & 255) - 1, int(code & 255) - 1};
}

Word read(const std::atomic<Word>& word) {
    return word.load(std::memory_order_relaxed);
}

void write(std::atomic<Word>& word, Word value) {
    word.store(value, std::memory_order_relaxed);
}

} // namespace

Key Key::of(const Frontier& frontier, std::int64_t shape) {
    constexpr Word ONE = 0x2545F4914F6CDD1D, OTHER = 0x5851F42D4C957F2D;
    const Word head =
        Word(shape) << 40 | Word(frontier.spare) << 16 | frontier.now << 8 | frontier.later;
    Key key{scramble(head + OTHER), scramble(head + ONE)};
    for (std::size_t w = 0; w < frontier.sets.size(); ++w) {
        key.one += scramble(frontier.sets[w] + (w + 1) * ONE);
        key.other += scramble(frontier.sets[w] ^ (w + 1) * OTHER);
    }
    return key;
}

Known Cache::View::look_up(const Key& key) const {
    for (const Slot& slot : buckets_[key.one & (buckets_.size() - 1)]) {
        const Word value = read(slot.value), move = read(slot.move);
        if (read(slot.value_check) == (key.one ^ value) &&
            read(slot.move_check) == (key.other ^ move)) {
            return {Cost(value) >> 1, (value & 1) != 0, unpacked(move)};
        }
    }
    return {};
}

void Cache::View::store(const Key& key, const Known& known, std::int64_t work) {
    auto& [first, second] = buckets_[key.one & (buckets_.size() - 1)];
    const auto has_key = [&](const Slot& slot) {
        return (read(slot.value_check) ^ read(slot.value)) == key.one;
    };
    const bool is_cheaper = (read(second.move) & WORK_MASK) < (read(first.move) & WORK_MASK);
    Slot& slot = !has_key(first) && (has_key(second) || is_cheaper) ? second : first;
    const Word value = Word(known.bound) << 1 | Word(known.is_exact);
    const Word move = packed(known.move, work);
    write(slot.value_check, key.one ^ value);
    write(slot.move_check, key.other ^ move);
    write(slot.value, value);
    write(slot.move, move);
    ++stored_;
}

void Cache::View::refresh() {
    cache_.stored_ += std::exchange(stored_, 0);
    const std::scoped_lock lock(cache_.mutex_);
    buckets_ = cache_.buckets_;
}

Spend Cache::View::refreshing(const Spend& spend) {
    return [this, &spend](std::int64_t work) {
        refresh();
        spend(work);
        refresh();
    };
}

std::size_t Cache::buckets() {
    const std::scoped_lock lock(mutex_);
    return buckets_.size();
}

void Cache::grow(std::size_t buckets) {
    const std::scoped_lock lock(mutex_);
    if (buckets <= buckets_.size()) {
        return; // another thread was first
    }
    const Array<Bucket> larger = zeros<Bucket>(buckets);
    for (const Bucket& bucket : buckets_) {
        for (std::size_t way = 0; way < bucket.size(); ++way) {
            const Slot& old = bucket[way];
            const Word check = read(old.value_check), value = read(old.value);
            if (check != 0) {
                Slot& slot = larger[(check ^ value) & (buckets - 1)][way];
                write(slot.value_check, check);
                write(slot.move_check, read(old.move_check));
                write(slot.value, value);
                write(slot.move, read(old.move));
            }
        }
    }
    buckets_ = larger;
}

} // namespace oddmodels::exact
