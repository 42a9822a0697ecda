// Proposes a plane's direction, by Newton steps on a smooth loss.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "common/array.h"
#include "common/random.h"
#include "oblique/data.h"

namespace oddmodels::oblique {

// The loss of a sample is -log(sigmoid(margin) + noise), times the size of its weight.
//
// With no noise this is logistic regression. With more, samples far on the wrong side stop pulling,
// and the loss comes to resemble the error count.
//
// The variables are the free features' weights, the offset, and one factor for all other weights.
class NewtonFit {
  public:
    NewtonFit(const Data& data, Random& random, const Interrupt& interrupt);

    // Take up to `steps` steps from `plane`, and keep the one with the least weight on the wrong
    // side. After an interrupt, the plane is arbitrary.
    void improve(Plane plane, std::span<const int> free, DecidedSamples samples, int steps,
                 double noise);

  private:
    struct Totals {
        double wrong_weight, curvature;
    };

    double fill_design(ConstPlane fixed, std::span<const int> free, DecidedSamples samples);
    Totals differentiate(DecidedSamples samples, double noise);
    void estimate_hessian(std::size_t samples, double curvature, double total_weight);
    void solve_for_step();

    [[nodiscard]] std::span<double> design(std::size_t a) const { return design_.line(a, padded_); }
    [[nodiscard]] std::span<double> hessian(std::size_t k) const {
        return hessian_.line(k, padded_);
    }

    const Data& data_;
    Random& random_;
    const Interrupt& interrupt_;
    std::size_t variables_ = 0, padded_ = 0; // vectors are padded with zeros to whole quads
    Array<double> design_;    // by sample: its margin is the product of its line with the point
    Array<double> curvature_; // by sample: its factor in the Hessian
    Array<double> hessian_;   // only the lower triangle counts
    std::vector<double> point_, step_, best_;
};

} // namespace oddmodels::oblique
