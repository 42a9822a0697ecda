// The penalties of a diagram's violated constraints, and the value of its objective's pieces.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <limits>
#include <utility>
#include <vector>

#include "common/bits.h"
#include "scoring/form_table.h"

namespace oddmodels::scoring {

// A search *charges* the terms of its diagram, and reads off what the diagram is worth.
//
// A constraint's weight rises while it is violated and falls while it is met. A piece's weight
// rises while it is the largest. From the weights the search draws prices, which enter the costs
// by which it proposes splits, as Lagrange multipliers would.
class Evaluator {
  public:
    explicit Evaluator(FormTable forms)
        : table(std::move(forms)), activity(table.forms(), 1.0), weight(table.constraints, 1.0),
          price(table.forms(), 1.0) {
        weight.resize(table.constraints + table.pieces, 1.0 / std::max(table.pieces, 1));
    }

    FormTable table;
    std::vector<double> activity; // the value of each form
    std::vector<double> weight;   // by constraint, then by piece
    std::vector<double> price;    // of each form, in proposals

    // Forget what was charged.
    void clear() { std::ranges::copy(table.constant, activity.begin()); }

    // Add one slot of a term to the forms, or with a sign of -1 take it off. For the terms on
    // samples, `bits` says which of the slot's 64. Returns the change in the penalties.
    double charge(Term term, std::int64_t slot, Word bits = 1, double sign = 1.0) {
        double change = 0.0;
        if (table.has(term)) {
            for (const Entry& entry : table.slots(term, slot, 1)) {
                if (const Word shared = entry.mask & bits; shared != 0) {
                    change -= penalty(entry.form);
                    activity[entry.form] += sign * entry.value * std::popcount(shared);
                    change += penalty(entry.form);
                }
            }
        }
        return change;
    }

    // Add a whole set of samples at one class or place. Returns the work.
    std::int64_t charge_set(Term term, std::int64_t column, Set samples) {
        if (!table.has(term)) {
            return 0;
        }
        const std::span<const Entry> entries = table.slots(term, column * table.words, table.words);
        for (const Entry& entry : entries) {
            activity[entry.form] += entry.value * std::popcount(samples[entry.word] & entry.mask);
        }
        return 4 + 2 * std::ssize(entries);
    }

    // Add arc 2u + side, whose target is a place, or ~k for the leaf of class k.
    void charge_arc(int arc, int target) {
        const std::int64_t end =
            target < 0 ? ~target : table.classes + target - table.first_child[arc];
        charge(Term::arc, std::int64_t{arc} * table.ends + end);
    }

    // What one bit of a slot costs at the present prices.
    [[nodiscard]] double price_of(Term term, std::int64_t slot, Word bit) const {
        double sum = 0.0;
        if (table.has(term)) {
            for (const Entry& entry : table.slots(term, slot, 1)) {
                if ((entry.mask & bit) != 0) {
                    sum += price[entry.form] * entry.value;
                }
            }
        }
        return sum;
    }

    // What the violated constraints cost; exactly 0 if there are none.
    [[nodiscard]] double penalties() const {
        double sum = 0.0;
        for (int constraint = 0; constraint < table.constraints; ++constraint) {
            sum += penalty(constraint);
        }
        return sum;
    }

    // The value of the objective, without the costs of the nodes.
    [[nodiscard]] double largest_piece() const {
        double most = -std::numeric_limits<double>::infinity();
        for (int piece = first_piece(); piece < end_of_pieces(); ++piece) {
            most = std::max(most, ratio(piece));
        }
        return most;
    }

    // By how much the largest piece exceeds the weighted mean of the pieces.
    [[nodiscard]] double lead() const {
        const double level = largest_piece();
        double excess = 0.0;
        for (int piece = first_piece(); piece < end_of_pieces(); ++piece) {
            excess += weight[piece] * (level - ratio(piece));
        }
        return excess;
    }

    // Update the weights by these factors, and keep those of the constraints within these limits.
    void reweigh(double rise, double fall, double least, double most) {
        for (int constraint = 0; constraint < table.constraints; ++constraint) {
            const double factor = activity[constraint] > table.tolerance ? rise : fall;
            weight[constraint] = std::clamp(weight[constraint] * factor, least, most);
        }
        const double level = largest_piece();
        double total = 0.0;
        for (int piece = first_piece(); piece < end_of_pieces(); ++piece) {
            weight[piece] = (weight[piece] + 1e-3) * (ratio(piece) >= level ? rise : 1.0);
            total += weight[piece];
        }
        for (int piece = first_piece(); piece < end_of_pieces(); ++piece) {
            weight[piece] /= total;
        }
    }

    // Price a piece by its weighted gradient, as a step of Dinkelbach's method would.
    void price_piece(int piece, double factor) {
        const int denominator = piece + table.pieces;
        price[piece] = factor * weight[piece] / activity[denominator];
        price[denominator] = -price[piece] * activity[piece] / activity[denominator];
    }

    // A piece has the number of its numerator's form.
    [[nodiscard]] int first_piece() const { return table.constraints; }
    [[nodiscard]] int end_of_pieces() const { return table.constraints + table.pieces; }

  private:
    [[nodiscard]] double ratio(int piece) const {
        return activity[piece] / activity[piece + table.pieces];
    }

    [[nodiscard]] double penalty(int form) const {
        if (form >= table.constraints || activity[form] <= table.tolerance) {
            return 0.0;
        }
        return weight[form] * table.scale[form] * (activity[form] + table.margin[form]);
    }
};

} // namespace oddmodels::scoring
