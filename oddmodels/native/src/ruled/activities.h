// The activity of every constraint under the choices made so far, and the features in use.
//
// Each node has its own copy of the activities, so nothing is ever subtracted and no rounding error
// builds up. The number of nodes names one more copy, for the finished diagram.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "common/array.h"
#include "ruled/constraints.h"
#include "ruled/options.h"
#include "ruled/routing.h"
#include "ruled/shape.h"
#include "ruled/workspace.h"

namespace oddmodels::ruled {

class Activities {
  public:
    Activities(Workspace& workspace, const Shape& shape, const Constraints& constraints);

    [[nodiscard]] std::span<const double> at(int v) const { return own_.line(v, size_); }

    // Begin node `v` with what the node before it has handed on.
    void begin(int v);
    // Add who surely does and does not visit a layer's nodes. Gives the cost of that.
    Vector add_visits(int layer, std::span<const Place> places);
    // Add what is known only of a finished diagram: the predictions, and the unused features.
    void add_rest(std::span<const Place> leaves);
    // Whether node `v` is reached within the slack of every constraint.
    bool are_feasible(int v) { return within_slack(at(v)); }

    // Hand on to the next node what `v` has, and its option. Gives the cost of the option's test
    // and leaves, or nothing if a constraint is then broken.
    std::optional<Vector> hand_on(int v, const Option& option);
    // Count a test of a feature in, and out again.
    void push_test(int f) { count_test(f, 1); }
    void pop_test(int f) { count_test(f, -1); }

    // The cost of a test of `f` at node `v` of a layer, or nothing if there is no slack for it.
    std::optional<Vector> test_cost(int layer, int v, int f);
    // Find the features that can still be tested from a layer on, if `beside` is tested too.
    void find_usable(int layer, int beside, Features& features);

    // Mix into a fingerprint all that is known here at node `v`.
    [[nodiscard]] Key mixed_into(Key key, int v) const;

  private:
    void count_test(int f, int change);
    // The entry of `uses` for the column of `f`, if that has several features.
    [[nodiscard]] std::optional<int> column_of(int f) const;
    // The choice that a test of `f` adds by being the first.
    [[nodiscard]] std::optional<int> first_use(int f) const;
    bool have_slack(int v, int choice, std::optional<int> other);
    bool within_slack(std::span<const double> activities);
    Vector add(int choice, std::span<double> activities) const;

    const Samples& samples_;
    const Shape& shape_;
    const Constraints& constraints_;
    Meter& meter_;
    int size_;
    // By node and constraint. Its own are those handed on to it, and the visits if it is the first
    // of a layer.
    Array<double> handed_on_, own_;
    // By entry of `uses`, how many decided nodes test that feature or column.
    std::vector<int> tests_;
};

} // namespace oddmodels::ruled
