// The weight of each class in each of several groups of samples.
#pragma once

#include <algorithm>
#include <numeric>
#include <span>
#include <vector>

#include "construction/data.h"

namespace oddmodels::construction {

class ClassWeights {
  public:
    ClassWeights(int groups, int classes) : classes_(classes), weights_(groups * classes_) {}

    std::span<Weight> operator[](int group) {
        return std::span(weights_).subspan(group * classes_, classes_);
    }
    std::span<const Weight> operator[](int group) const {
        return std::span(weights_).subspan(group * classes_, classes_);
    }

    [[nodiscard]] Weight total(int group) const {
        const std::span<const Weight> weights = (*this)[group];
        return std::accumulate(weights.begin(), weights.end(), Weight{0});
    }

    // The entropy of a group, summed over its samples (thesis 3-2).
    [[nodiscard]] Entropy entropy(int group, std::span<const Entropy> xlogx) const {
        Entropy sum = xlogx[total(group)];
        for (const Weight weight : (*this)[group]) {
            sum -= xlogx[weight];
        }
        return sum;
    }

    // Empty the first groups.
    void clear(int groups) { std::fill_n(weights_.begin(), groups * classes_, Weight{0}); }

  private:
    std::size_t classes_;
    std::vector<Weight> weights_;
};

} // namespace oddmodels::construction
