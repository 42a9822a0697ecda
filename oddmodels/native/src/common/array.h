// Arrays that Python owns, and arrays of our own. The sanitized build checks every index.
#pragma once

#include <cstddef>
#include <memory>
#include <new>
#include <span>
#include <type_traits>
#include <utility>

#ifdef __linux__
#include <sys/mman.h>
#endif

namespace oddmodels {

// A view that keeps its memory alive. A NumPy array of any shape arrives as one, flattened.
template <class T> class Array : public std::span<T> {
  public:
    Array() = default;
    Array(std::span<T> values, std::shared_ptr<const void> owner)
        : std::span<T>(values), owner_(std::move(owner)) {}

    // One line of a matrix that has so many columns.
    [[nodiscard]] std::span<T> line(std::size_t number, std::size_t columns) const {
        return this->subspan(number * columns, columns);
    }

  private:
    std::shared_ptr<const void> owner_;
};

// A new array that starts on a cache line. It is not cleared, so it costs nothing until used.
template <class T> Array<T> uninitialised(std::size_t size) {
    static_assert(std::is_trivially_destructible_v<T>);
    constexpr std::size_t CACHE_LINE = 64, PAGE = 4096, LARGE = std::size_t{1} << 22;
    const std::size_t bytes = size * sizeof(T);
    const std::align_val_t alignment{bytes < LARGE ? CACHE_LINE : PAGE};
    const std::shared_ptr<void> memory(::operator new(bytes, alignment),
                                       [=](void* block) { ::operator delete(block, alignment); });
#ifdef MADV_HUGEPAGE
    if (bytes >= LARGE) { // large pages make scattered reads much faster
        madvise(memory.get(), bytes, MADV_HUGEPAGE);
    }
#endif
    return {{static_cast<T*>(memory.get()), size}, memory};
}

template <class T> Array<T> zeros(std::size_t size) {
    Array<T> array = uninitialised<T>(size);
    std::uninitialized_value_construct(array.begin(), array.end());
    return array;
}

} // namespace oddmodels
