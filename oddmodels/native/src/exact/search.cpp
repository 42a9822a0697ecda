#include "exact/search.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace oddmodels::exact {

namespace {

// No arcs can merge among this many nodes below one.
constexpr int UNMERGED = 3;

// Ruling out fewer splits than this at once is not worth going through the wirings. If unrolling
// comes near the cutoff, it will probably reach it on narrower intervals.
constexpr int WORTHWHILE = 10, WORTHWHILE_IF_NEAR = 64;

// The terminal solver may push so many sorted lists.
constexpr int LISTS_OF_TERMINAL = 3;

// Looking through the recent sets should cost a small part of solving two layers.
int recent_sets_to_keep(const Costs& costs, bool is_tree) {
    const std::int64_t words = costs.table.words;
    const std::int64_t wanted = std::max<std::int64_t>(costs.terminal_work() / (words + 8), 16);
    const auto most = std::min<std::int64_t>(is_tree ? 32 : 256, 4 + (1 << 15) / words);
    return int(std::bit_floor(Word(std::min(wanted, most))));
}

} // namespace

Search::Search(std::shared_ptr<const Costs> costs, Layers layers, std::shared_ptr<Cache> cache,
               const Settings& settings)
    : costs_(std::move(costs)), table_(costs_->table), layers_(std::move(layers)),
      settings_(settings), shared_cache_(std::move(cache)), cache_(*shared_cache_),
      meter_(settings.interval), lists_(table_, settings.sorted_lists, meter_),
      recent_(table_, recent_sets_to_keep(*costs_, layers_.is_tree), settings.typical_weight,
              meter_),
      terminal_(costs_->solver({meter_, arena_, lists_})), nobody_(zeros<Word>(table_.words)) {}

Cost Search::solve_root(const Frontier& frontier, Cost cutoff, Cost enough, const Spend& spend) {
    const Meter::Listening listening(meter_, cache_.refreshing(spend));
    cache_.refresh();
    is_unrolled_ = false;
    root = {cutoff};
    return branch(frontier, root, enough);
}

Answer Search::solve(const Frontier& frontier, Cost cutoff, const Spend& spend) {
    const Meter::Listening listening(meter_, cache_.refreshing(spend));
    cache_.refresh();
    is_unrolled_ = false;
    return solve_frontier(frontier, cutoff, 1);
}

Cost Search::leaf_cost(Set items) {
    const Spend unheard = [](std::int64_t) {};
    const Meter::Listening listening(meter_, unheard);
    const Arena::Scope scope(arena_);
    return terminal_->tally(items).leaf;
}

Key Search::key_of(const Frontier& frontier, std::int64_t shape) {
    meter_.count(40 + table_.words);
    return Key::of(frontier, shape);
}

Lists Search::lists_for(Set items) {
    return lists_.free_places() > LISTS_OF_TERMINAL ? lists_.of(items) : lists_.holding(items);
}

Answer Search::solve_frontier(const Frontier& frontier, Cost cutoff, int splits) {
    const auto& [now, later, layer, spare, sets] = frontier;
    if (frontier.size() == 0) {
        return {0};
    }
    if (frontier.size() == 1) {
        return solve_node(sets, layer, 1 + spare, cutoff);
    }
    if (later == 0 && (layers_.is_tree || spare == 0 || layer + 1 == layers_.depth)) {
        return divide_budget(frontier, cutoff);
    }

    // Unrolling: let each open node have a copy of all the nodes that it could reach.
    const int nodes = 1 + std::min(later, 2) + spare;
    if (is_unrolled_) {
        return {solve_independently(frontier, nodes, nodes, cutoff)};
    }
    const std::int64_t work_before = meter_.work();
    const Key key = key_of(frontier, layer);
    const Known known = cache_.look_up(key);
    Cost bound = known.bound;
    if (known.is_exact || bound >= cutoff) {
        return {bound, known.move};
    }
    // Unrolling at every node below as well is weaker, but as cheap as searching a tree.
    if (later == 0 && layers_.usable(layer, nodes) > UNMERGED) {
        is_unrolled_ = true;
        bound = std::max(bound, solve_independently(frontier, nodes, nodes, cutoff));
        is_unrolled_ = false;
    }
    if (bound < cutoff) {
        bound = std::max(bound, solve_independently(frontier, nodes, nodes, cutoff));
    }
    const int worthwhile = 4 * bound >= 3 * cutoff ? WORTHWHILE_IF_NEAR : WORTHWHILE;
    if (bound >= cutoff || (1 < splits && splits < worthwhile)) {
        return {bound};
    }

    Branching branching{cutoff};
    const Cost cost = branch(frontier, branching, splits == 1 ? bound : cutoff - 1);
    if (splits > 1 && bound < cost && cost < cutoff) {
        return {bound}; // the search ended at its first solution, which proves nothing
    }
    cache_.store(key, {cost, cost < cutoff, branching.found.move}, meter_.work() - work_before);
    return {cost, branching.found.move};
}

Answer Search::solve_node(Set items, int layer, int nodes, Cost cutoff) {
    nodes = layers_.usable(layer, nodes);
    Frontier frontier{1, 0, layer, Layers::spare(nodes), items};
    const std::int64_t fitting =
        layers_.shapes.line(layer, Layers::SIZES)[std::min(nodes, Layers::SIZES - 1)];
    const std::int64_t shape = 2 * fitting + int(is_unrolled_ && nodes > UNMERGED);
    const std::int64_t work_before = meter_.work();
    const Key key = key_of(frontier, shape);
    const Known known = cache_.look_up(key);
    if (known.is_exact || (0 < cutoff && cutoff <= known.bound)) {
        return {known.bound, known.move};
    }
    const bool is_stump = nodes == 1;
    const std::int64_t sized_shape = shape << 21 | nodes;
    Cost bound = is_stump ? known.bound : recent_.raised(items, sized_shape, known.bound);
    if (bound >= cutoff) {
        if (bound > known.bound) {
            cache_.store(key, {bound}, 1);
        }
        return {bound};
    }

    const Arena::Scope scope(arena_);
    const Tally tally = terminal_->tally(items);
    bound = std::max(bound, terminal_->bound_with(nodes + 1, tally));
    Branching branching{std::min(cutoff, tally.leaf)};
    const Cost price = table_.price;
    Cost with_more_nodes = INFINITE;
    if (branching.cutoff <= 3 * price) {
        // So few nodes can pay for themselves that the last two layers hold them.
        const int affordable = int(branching.cutoff > price) + int(branching.cutoff > 2 * price);
        with_more_nodes = (affordable + 1) * price;
        nodes = std::min(nodes, affordable);
        frontier.spare = nodes - 1;
    }
    if (nodes == 0) {
        bound = std::max(bound, price);
    } else if (bound < branching.cutoff) {
        bound = std::max(bound, std::min(with_more_nodes, branch(frontier, branching, bound)));
    }

    const Known result = bound >= tally.leaf
                             ? Known{tally.leaf, true}
                             : Known{bound, bound == branching.found.cost, branching.found.move};
    cache_.store(key, result, meter_.work() - work_before);
    if (!is_stump) {
        recent_.add(items, sized_shape, result.bound);
    }
    return {result.bound, result.move};
}

Answer Search::divide_budget(const Frontier& frontier, Cost cutoff) {
    const int budget = 2 + frontier.spare, most = layers_.usable(frontier.layer, budget - 1);
    Answer best{.cost = INFINITE, .share = most};
    for (int share = std::min(std::max(1, budget - most), most); share <= most; ++share) {
        const Cost cost =
            solve_independently(frontier, share, budget - share, std::min(best.cost, cutoff));
        if (cost < best.cost) {
            best = {.cost = cost, .share = share};
        }
    }
    return best;
}

Cost Search::solve_independently(const Frontier& frontier, int first, int others, Cost cutoff) {
    struct Part {
        Set items;
        int layer;
        int nodes;
        // The part is asked for a share of what the total lacks, in proportion to this.
        std::int64_t importance;
        Cost bound;
    };
    const Arena::Scope scope(arena_);
    const std::span<Part> parts = arena_.take<Part>(frontier.size());
    std::int64_t importance_left = 0;
    for (int j = 0; j < frontier.size(); ++j) {
        const Set items = frontier.set(j, table_.words);
        const bool is_later = j >= frontier.now;
        const int nodes = is_later ? 1 + frontier.spare : j == 0 ? first : others;
        const std::int64_t size = size_of(items);
        parts[j] = {items, frontier.layer + int(is_later), nodes, size * size + 1, 0};
        importance_left += parts[j].importance;
    }

    // What is known of all comes first. Then each tries for its share of what is missing, as low
    // cutoffs are far easier. Last, the cheap ones are solved and lower the cutoff of the dear.
    enum class Round { look_up, try_for_share, solve };
    Cost total = 0;
    for (const Round round : {Round::look_up, Round::try_for_share, Round::solve}) {
        for (int j = frontier.size() - 1; j >= 0; --j) {
            Part& part = parts[j];
            Cost missing = cutoff - total;
            if (round == Round::try_for_share) {
                if (layers_.usable(part.layer, part.nodes) > UNMERGED) {
                    const double share = double(part.importance) / double(importance_left);
                    missing = std::min(missing, 1 + Cost(double(missing) * share));
                }
                importance_left -= part.importance;
            }
            const Cost limit = round == Round::look_up ? 0 : part.bound + missing;
            const Cost cost = solve_node(part.items, part.layer, part.nodes, limit).cost;
            if (cost > part.bound) {
                total += cost - std::exchange(part.bound, cost);
            }
            if (total >= cutoff) {
                return total;
            }
        }
    }
    return total;
}

} // namespace oddmodels::exact
