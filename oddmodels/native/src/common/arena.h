// Short-lived arrays for a recursion, without a call to the allocator for each.
#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <type_traits>
#include <vector>

#include "common/array.h"

namespace oddmodels {

class Arena {
  public:
    // What is taken while a scope lives is given back when it ends.
    class Scope {
      public:
        explicit Scope(Arena& arena) : arena_(arena), block_(arena.block_), used_(arena.used_) {}
        Scope(const Scope&) = delete;
        Scope& operator=(const Scope&) = delete;
        ~Scope() {
            arena_.block_ = block_;
            arena_.used_ = used_;
        }

      private:
        Arena& arena_;
        std::size_t block_, used_;
    };

    // An array that is not cleared.
    template <class T> std::span<T> take(std::size_t size) {
        static_assert(std::is_trivially_copyable_v<T> && alignof(T) <= ALIGNMENT);
        const std::size_t bytes = (size * sizeof(T) + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
        if (used_ + bytes > blocks_[block_].size()) [[unlikely]] {
            open_block(bytes);
        }
        void* start = blocks_[block_].data() + used_;
        used_ += bytes;
        return {static_cast<T*>(start), size};
    }

  private:
    static constexpr std::size_t ALIGNMENT = 16, BLOCK = std::size_t{1} << 16;

    void open_block(std::size_t bytes) {
        blocks_.resize(std::max(blocks_.size(), block_ + 2));
        if (blocks_[block_ + 1].size() < bytes) {
            blocks_[block_ + 1] = uninitialised<std::byte>(std::max(4 * bytes, BLOCK));
        }
        ++block_;
        used_ = 0;
    }

    std::vector<Array<std::byte>> blocks_{uninitialised<std::byte>(BLOCK)};
    std::size_t block_ = 0, used_ = 0;
};

} // namespace oddmodels
