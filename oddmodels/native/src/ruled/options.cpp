#include "ruled/options.h"

#include <algorithm>
#include <tuple>

namespace oddmodels::ruled {

namespace {

// Bounds are ranked in steps of this, so that the rounding of costs seldom decides the order.
constexpr Cost RANKING_STEP = Cost{1} << 24;

bool differ_only_in_threshold(const Option& a, const Option& b) {
    return a.feature == b.feature && a.labels[0] == b.labels[0] && a.labels[1] == b.labels[1] &&
           a.low_samples != b.low_samples;
}

} // namespace

void Options::clear() {
    listed_.clear();
    bounds_.clear();
    runs_.clear();
}

void Options::add(const Option& option, const Vector& bound) {
    listed_.push_back({option, static_cast<int>(bounds_.size())});
    bounds_.push_back(bound);
}

void Options::form_runs(bool joins_thresholds, Meter& meter) {
    if (joins_thresholds) {
        std::ranges::sort(listed_, {}, [](const Listed& listed) {
            const auto& [option, number] = listed;
            return std::tuple(option.feature, option.labels[0], option.labels[1],
                              option.low_samples, number);
        });
    }
    const int count = static_cast<int>(listed_.size());
    for (int first = 0, last = 0; last < count; ++last) {
        const bool goes_on =
            joins_thresholds && last + 1 < count &&
            differ_only_in_threshold(listed_[last].option, listed_[last + 1].option);
        if (!goes_on) {
            const Cost least = take({first, last}, meter).first();
            runs_.push_back({least - least % RANKING_STEP, {first, last}});
            first = last + 1;
        }
    }
    std::ranges::sort(runs_, [](const RankedRun& a, const RankedRun& b) {
        return a.least != b.least ? a.least < b.least : a.run.first < b.run.first;
    });
    meter.charge(std::int64_t{50} * count);
}

Vector Options::take(Run run, Meter& meter) {
    Vector bound = Vector::all(UNLIMITED);
    for (int position = run.first; position <= run.last; ++position) {
        bound = min(bound, bounds_[listed_[position].number]);
    }
    taken_ = run;
    meter.charge(10 + 2 * (run.last - run.first));
    return bound;
}

} // namespace oddmodels::ruled
