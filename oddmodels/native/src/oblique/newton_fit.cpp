#include "oblique/newton_fit.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "oblique/vectors.h"

namespace oddmodels::oblique {

namespace {

// Beyond this margin, the loss counts as flat.
constexpr double FLAT_MARGIN = 12;

std::size_t most_variables(const Data& data) {
    return in_whole_quads(std::min(data.features, MOST_FREE) + 2);
}

} // namespace

NewtonFit::NewtonFit(const Data& data, Random& random, const Interrupt& interrupt)
    : data_(data), random_(random), interrupt_(interrupt),
      design_(uninitialised<double>(data.samples * most_variables(data))),
      curvature_(uninitialised<double>(data.samples)),
      hessian_(zeros<double>(most_variables(data) * most_variables(data))) {}

void NewtonFit::improve(Plane plane, std::span<const int> free, DecidedSamples samples, int steps,
                        double noise) {
    const std::size_t offset = free.size(), factor = free.size() + 1;
    variables_ = free.size() + 2;
    padded_ = in_whole_quads(variables_);

    // What has moved from the plane to the point leaves the fixed weights behind.
    point_.assign(padded_, 0.0);
    for (std::size_t k = 0; k < free.size(); ++k) {
        point_[k] = std::exchange(plane[free[k]], 0.0);
    }
    point_[offset] = std::exchange(plane.back(), 0.0);
    point_[factor] = 1;
    const double spread = fill_design(plane, free, samples);
    if (interrupt_) {
        return;
    }

    // The length of the start sets how many samples count as near the plane.
    const double length = std::exp((noise > 0 ? 3.5 : 1.0) * random_.uniform());
    const double sharpness = spread > 1e-9 ? length * double(samples.size()) / spread : 1.0;
    for (std::size_t k = 0; k < variables_; ++k) {
        point_[k] *= sharpness;
    }
    best_ = point_;

    double total_weight = 1e-300, least_wrong = std::numeric_limits<double>::infinity();
    for (const DecidedSample& sample : samples) {
        total_weight += std::abs(sample.weight);
    }
    for (int done = 0;; ++done) {
        const Totals totals = differentiate(samples, noise);
        if (done > 0 && totals.wrong_weight <= least_wrong) {
            least_wrong = totals.wrong_weight;
            best_ = point_;
        }
        if (done == steps || least_wrong == 0 || interrupt_) {
            break;
        }
        estimate_hessian(samples.size(), totals.curvature, total_weight);
        solve_for_step();
        for (std::size_t k = 0; k < variables_; ++k) {
            point_[k] += step_[k];
        }
    }

    for (double& weight : plane) {
        weight *= best_[factor];
    }
    for (std::size_t k = 0; k < free.size(); ++k) {
        plane[free[k]] = best_[k];
    }
    plane.back() = best_[offset];
}

// Returns the sum of the margins' sizes.
double NewtonFit::fill_design(ConstPlane fixed, std::span<const int> free, DecidedSamples samples) {
    const bool has_fixed = std::ranges::any_of(fixed, [](double weight) { return weight != 0; });
    double spread = 1e-12;
    for (std::size_t a = 0; a < samples.size() && !interrupt_; ++a) {
        const std::span<const float> values = data_.values_of(samples[a].index);
        const std::span<double> line = design(a);
        std::ranges::fill(line.last<QUAD>(), 0.0);
        for (std::size_t k = 0; k < free.size(); ++k) {
            line[k] = values[free[k]];
        }
        line[free.size()] = 0;
        line[free.size() + 1] = has_fixed ? data_.score(samples[a].index, fixed) : 0.0;

        // A positive factor leaves a sample on its side, and stops an outlier from owning the fit.
        const double size = dot(line, line) / double(16 * variables_);
        const double shrinkage = size > 1 ? 1 / std::sqrt(size) : 1.0;
        const double factor = samples[a].weight > 0 ? shrinkage : -shrinkage;
        multiply(line, factor);
        line[free.size()] = factor; // the offset's coefficient, which was no part of the size
        spread += std::abs(dot(line, point_));
    }
    return spread;
}

// Set `step_` to the negative gradient at the point, and `curvature_` to a positive stand-in for
// each sample's second derivative.
NewtonFit::Totals NewtonFit::differentiate(DecidedSamples samples, double noise) {
    Totals totals{.wrong_weight = 0, .curvature = 1e-300};
    step_.assign(padded_, 0.0);
    for (std::size_t a = 0; a < samples.size(); ++a) {
        const double margin = dot(design(a), point_), weight = std::abs(samples[a].weight);
        totals.wrong_weight += margin <= 0 ? weight : 0.0;
        curvature_[a] = 0;
        if (margin < FLAT_MARGIN && (margin > -FLAT_MARGIN || noise == 0)) {
            const double sigmoid = 1 / (1 + std::exp(-margin));
            const double trust = noise > 0 ? sigmoid / (sigmoid + noise) : 1.0;
            const double pull = weight * (1 - sigmoid) * trust;
            curvature_[a] = pull * std::max(0.5 / (1 + std::abs(margin)), sigmoid);
            totals.curvature += curvature_[a];
            add_multiple(step_, pull, design(a));
        }
    }
    return totals;
}

// The Hessian needs only some of the samples, drawn in proportion to their part in it.
void NewtonFit::estimate_hessian(std::size_t samples, double curvature, double total_weight) {
    for (std::size_t k = 0; k < variables_; ++k) {
        std::ranges::fill(hessian(k), 0.0);
        hessian(k)[k] = 1e-7 * curvature + 1e-10 * total_weight;
    }
    const double share = curvature / double(16 * variables_ + 60);
    double owed = share * random_.uniform();
    for (std::size_t a = 0; a < samples; ++a) {
        double part = curvature_[a];
        if (part < share) {
            owed += part;
            if (owed < share) {
                continue;
            }
            owed -= share;
            part = share;
        }
        add_outer_product(hessian_, part, design(a), variables_);
    }
    for (std::size_t k = 0; k < variables_; ++k) {
        hessian(k)[k] *= 1.000001;
    }
}

// Divide `step_` by the Hessian, by Cholesky's method. The factor overwrites the Hessian.
void NewtonFit::solve_for_step() {
    for (std::size_t k = 0; k < variables_; ++k) {
        const std::span<double> line = hessian(k);
        for (std::size_t c = 0; c < k; ++c) {
            line[c] = (line[c] - dot(line.first(c), hessian(c))) / hessian(c)[c];
        }
        // A variable without curvature gets so much that it stays where it is.
        const double pivot = line[k] - dot(line.first(k), line);
        line[k] = pivot > 1e-200 ? std::sqrt(pivot) : 1e100;
        step_[k] = (step_[k] - dot(line.first(k), step_)) / line[k];
    }
    for (std::size_t k = variables_; k-- > 0;) {
        const std::span<const double> line = hessian(k);
        step_[k] /= line[k];
        for (std::size_t c = 0; c < k; ++c) {
            step_[c] -= line[c] * step_[k];
        }
    }
}

} // namespace oddmodels::oblique
