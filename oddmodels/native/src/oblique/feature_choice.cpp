#include "oblique/feature_choice.h"

#include <cmath>
#include <numeric>

namespace oddmodels::oblique {

FeatureChoice::FeatureChoice(WorkingDiagram& diagram, Random& random, const Interrupt& interrupt)
    : diagram_(diagram), data_(diagram.data), random_(random), interrupt_(interrupt),
      ranking_(data_.features, interrupt) {}

std::span<const int> FeatureChoice::present(ConstPlane plane) {
    chosen_.clear();
    for (int feature = 0; feature < data_.features && chosen_.size() < MOST_FREE; ++feature) {
        if (plane[feature] != 0) {
            chosen_.push_back(feature);
        }
    }
    return chosen_;
}

std::span<const int> FeatureChoice::promising(Plane plane, int node, DecidedSamples samples) {
    const bool is_counted = data_.has_feature_terms;
    if (!is_counted && data_.features <= MOST_FREE) {
        chosen_.resize(data_.features);
        std::iota(chosen_.begin(), chosen_.end(), 0);
        return chosen_;
    }
    for (int feature = 0; is_counted && feature < data_.features; ++feature) {
        if (diagram_.tests(node, feature)) {
            diagram_.charge_feature(node, feature, -1.0);
        }
    }
    correlate(plane, samples);
    chosen_.clear();
    for (const auto [key, feature] : rank(plane)) {
        const bool has_room = chosen_.size() < MOST_FREE;
        if (is_counted && (has_room || plane[feature] != 0) && !admit(node, feature)) {
            plane[feature] = 0;
        } else if (has_room) {
            chosen_.push_back(feature);
        }
    }
    return chosen_;
}

// A sample's residual is its weight, or a tenth of that if the plane has it on the right side.
void FeatureChoice::correlate(ConstPlane plane, DecidedSamples samples) {
    residual_.clear();
    for (const DecidedSample& sample : samples) {
        const bool is_wrong = data_.score(sample.index, plane) * sample.weight <= 0;
        residual_.push_back(sample.weight * (is_wrong ? 1.0 : 0.1));
    }
    const double mean =
        std::accumulate(residual_.begin(), residual_.end(), 0.0) / double(samples.size());
    covariance_.assign(data_.features, 0.0);
    variance_.assign(data_.features, 1e-9);
    for (std::size_t a = 0; a < samples.size() && !interrupt_; ++a) {
        const std::span<const float> values = data_.values_of(samples[a].index);
        const double centred = residual_[a] - mean;
        for (std::size_t j = 0; j < values.size(); ++j) {
            const double damped = values[j] / (1 + 0.2 * std::abs(values[j])); // tames outliers
            covariance_[j] += centred * damped;
            variance_[j] += damped * damped;
        }
    }
}

// The most promising feature first, with some noise. Where features are counted, those of the plane
// come before all others. Half of the time one loses that right, so that another can replace it.
std::span<const Ranking::Entry> FeatureChoice::rank(ConstPlane plane) {
    const bool is_counted = data_.has_feature_terms;
    const double noise = 3 * random_.uniform();
    const int demoted = is_counted ? int(random_.uniform() * 2 * data_.features) : -1;
    return ranking_.sort(data_.features, [&](int j) {
        const double correlation = std::abs(covariance_[j]) / std::sqrt(variance_[j]) + 1e-3;
        const double merit = correlation * std::pow(random_.uniform(), noise);
        return is_counted && plane[j] != 0 && j != demoted ? -merit - 1e9 : -merit;
    });
}

// Charge the feature to the node, unless that raises the penalties.
bool FeatureChoice::admit(int node, int feature) {
    if (diagram_.charge_feature(node, feature, 1.0) > 0) {
        diagram_.charge_feature(node, feature, -1.0);
        return false;
    }
    return true;
}

} // namespace oddmodels::oblique
