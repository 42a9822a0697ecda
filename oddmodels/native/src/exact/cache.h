// What is known of frontiers that were searched before. All threads of a search share it.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <mutex>

#include "common/array.h"
#include "common/bits.h"
#include "common/meter.h"
#include "exact/frontier.h"

namespace oddmodels::exact {

// A fingerprint of 128 bits.
struct Key {
    Word one, other;

    // `shape` tells apart frontiers with the same sets, but other nodes below them.
    static Key of(const Frontier& frontier, std::int64_t shape);
};

// A lower bound. If it is exact, the move attains it.
struct Known {
    Cost bound = 0;
    bool is_exact = false;
    Move move = {};
};

class Cache {
    // Threads write without locks. The two checks are the key mixed with the value and the move, so
    // an entry that two threads have torn matches no key.
    struct Slot {
        std::atomic<Word> value_check, move_check, value, move;
    };
    using Bucket = std::array<Slot, 2>;

  public:
    // One thread's access. It stays with the same buckets until it is refreshed.
    class View {
      public:
        explicit View(Cache& cache) : cache_(cache) { refresh(); }

        [[nodiscard]] Known look_up(const Key& key) const;
        // Replaces the entry that took less work to find.
        void store(const Key& key, const Known& known, std::int64_t work);
        void refresh();
        // The same `Spend`, during which Python may see how full the cache is, and make it larger.
        Spend refreshing(const Spend& spend);

      private:
        Cache& cache_;
        Array<Bucket> buckets_;
        std::int64_t stored_ = 0;
    };

    // The number of buckets is a power of two. Each takes 64 bytes.
    explicit Cache(std::size_t buckets) : buckets_(zeros<Bucket>(buckets)) {}

    [[nodiscard]] std::size_t buckets();
    // How often an entry has been written.
    [[nodiscard]] std::int64_t stored() const { return stored_; }
    // Keeps all entries.
    void grow(std::size_t buckets);

  private:
    std::mutex mutex_;
    Array<Bucket> buckets_;
    std::atomic<std::int64_t> stored_ = 0;
};

} // namespace oddmodels::exact
