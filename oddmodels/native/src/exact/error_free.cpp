#include "exact/error_free.h"

#include <algorithm>
#include <functional>
#include <numeric>
#include <stdexcept>
#include <utility>

namespace oddmodels::exact {

namespace {

constexpr double FIRST_SHARE = 0.35, LEAST_SHARE = 0.02, MOST_SHARE = 0.7;
constexpr std::size_t BATCH = 16;
constexpr double GROWTH = 1.1, SHRINKAGE = 0.8;

} // namespace

ErrorFreeTrees::ErrorFreeTrees(Table table, Array<const std::int32_t> label,
                               std::shared_ptr<Cache> cache, std::int64_t interval)
    : table_(std::move(table)), label_(std::move(label)), shared_cache_(std::move(cache)),
      cache_(*shared_cache_), meter_(interval), boxes_(table_, label_),
      places_(uninitialised<Place>(std::size_t(2) * table_.features * table_.items)) {
    std::vector<int> order(table_.items);
    std::iota(order.begin(), order.end(), 0);
    for (int feature = 0; feature < table_.features; ++feature) {
        // Among equal values the classes are mixed, so that a pass meets its conflict soon.
        const auto ranks = table_.ranks(feature);
        std::ranges::sort(order, {},
                          [&](int item) { return std::pair(ranks[item], scramble(item)); });
        const auto rising = places_.line(std::size_t(2) * feature, table_.items);
        const auto falling = places_.line(std::size_t(2) * feature + 1, table_.items);
        for (std::size_t at = 0; at < order.size(); ++at) {
            const auto item = std::int16_t(order[at]);
            rising[at] = {item, std::int16_t(ranks[item])};
            falling[order.size() - 1 - at] = {item,
                                              std::int16_t(table_.splits(feature) - ranks[item])};
        }
    }
}

std::vector<std::int64_t> ErrorFreeTrees::find(Set items, int nodes, const Spend& spend) {
    const Meter::Listening listening(meter_, cache_.refreshing(spend));
    cache_.refresh();
    shares_.resize(std::max<std::size_t>(shares_.size(), nodes), FIRST_SHARE);
    std::vector<std::int64_t> splits;
    if (fits(items, nodes)) {
        write_tree(items, nodes, splits);
    }
    return splits;
}

void ErrorFreeTrees::write_tree(Set items, int nodes, std::vector<std::int64_t>& splits) {
    if (has_one_class(items)) {
        splits.push_back(0);
        return;
    }
    const Root root =
        fits_stump(items) ? Root{boxes_.parting_split(table_)} : root_for(items, nodes);
    if (root.split == 0) {
        throw std::logic_error("The search for trees without errors lost a solution.");
    }
    splits.push_back(root.split);
    const Arena::Scope scope(arena_);
    const int feature = table_.feature_of(root.split);
    const int values = int(root.split - table_.numbering[feature]) + 1;
    const Set low = prefix_of(items, 2 * feature, values).items;
    write_tree(low, root.low_nodes, splits);
    write_tree(without(items, low), nodes - 1 - root.low_nodes, splits);
}

bool ErrorFreeTrees::has_one_class(Set items) const {
    int front = 0, back = table_.words - 1;
    while (front <= back && items[front] == 0) {
        ++front;
    }
    while (front < back && items[back] == 0) {
        --back;
    }
    return front > back ||
           label_[first_member(items[front], front)] == label_[last_member(items[back], back)];
}

// Taking the items from both ends mixes the classes.
bool ErrorFreeTrees::fits_stump(Set items) {
    if (has_one_class(items)) {
        return true;
    }
    meter_.count(60 + 2 * table_.features);
    boxes_.clear();
    int front = 0, back = table_.words - 1;
    for (Word rising = items[front], falling = items[back];;) {
        while (rising == 0) {
            rising = items[++front];
        }
        while (falling == 0) {
            falling = items[--back];
        }
        const int first = first_member(rising, front), last = last_member(falling, back);
        if (!boxes_.add(first, label_[first]) || !boxes_.add(last, label_[last])) {
            return false;
        }
        if (first + 1 >= last) {
            return true;
        }
        rising &= rising - 1;
        falling ^= Word{1} << last % WORD_BITS;
    }
}

// The cache has either a number of nodes that is known to do, marked as exact, or a lower bound.
bool ErrorFreeTrees::fits(Set items, int nodes) {
    if (nodes < 2) {
        return nodes == 0 ? has_one_class(items) : fits_stump(items);
    }
    const Key key = Key::of({1, 0, 0, 0, items}, 0);
    const Known known = cache_.look_up(key);
    meter_.charge(60 + 4 * table_.words);
    if (known.is_exact ? known.bound <= nodes : known.bound > nodes) {
        return known.is_exact;
    }
    const std::int64_t work_before = meter_.work();
    const bool does_fit = fits_stump(items) || root_for(items, nodes).split != 0;
    cache_.store(key, {nodes + int(!does_fit), does_fit}, meter_.work() - work_before);
    return does_fit;
}

ErrorFreeTrees::Root ErrorFreeTrees::root_for(Set items, int nodes) {
    const Arena::Scope scope(arena_);
    const int directions = 2 * table_.features;
    const auto root_with = [&](const Prefix& prefix, int small) -> Root {
        const int feature = prefix.direction / 2;
        return prefix.direction % 2 == 0
                   ? Root{table_.numbering[feature] + prefix.values - 1, small}
                   : Root{table_.numbering[feature + 1] - prefix.values, nodes - 1 - small};
    };

    // By direction, the longest prefix that is dealt with, and the values that a stump can take.
    const std::span<Prefix> longest = arena_.take<Prefix>(directions);
    const std::span<int> for_stump = arena_.take<int>(directions);
    const std::span<Prefix> for_leaves = arena_.take<Prefix>(directions);
    const std::span<int> for_leaf = arena_.take<int>(directions);
    boxes_.count_pure_values(table_, items, for_leaf);
    meter_.count(4 * directions + size_of(items) * (1 + table_.features / 16));
    std::size_t leaves = 0;
    for (int direction = 0; direction < directions; ++direction) {
        const bool with_stump = nodes > 3 || (nodes == 3 && direction % 2 == 0);
        longest[direction] = prefix_of(items, direction, for_leaf[direction]);
        for_stump[direction] = with_stump ? stump_values(items, direction) : for_leaf[direction];
        if (longest[direction].size > 0) {
            for_leaves[leaves++] = longest[direction];
        }
    }

    // Large prefixes come first, as their rests have few nodes and are settled soon.
    const std::span<Prefix> prefixes = arena_.take<Prefix>(directions);
    for (int small = 1, large = nodes - 2; small <= large; ++small, --large) {
        std::size_t count = 0;
        for (int direction = 0; direction < directions; direction += small == large ? 2 : 1) {
            int values = small == 1 ? for_stump[direction] : longest[direction].values;
            const bool is_open = small == 1 || lengthen(items, direction, values, small, large);
            const Prefix prefix = prefix_of(items, direction, values);
            if (is_open && prefix.size > longest[direction].size) {
                prefixes[count++] = prefix;
            }
            longest[direction] = prefix;
        }
        if (const Prefix* found = with_fitting_rest(items, prefixes.first(count), large)) {
            return root_with(*found, small);
        }
    }
    const Prefix* found = with_fitting_rest(items, for_leaves.first(leaves), nodes - 1);
    return found == nullptr ? Root{} : root_with(*found, 0);
}

int ErrorFreeTrees::stump_values(Set items, int direction) {
    const std::span<const Place> places = places_.line(direction, table_.items);
    boxes_.clear();
    // The items need two nodes, so the pass ends before the list does.
    for (std::size_t start = 0;; start += BATCH) {
        // The members are marked first, as a branch on each place would often be mispredicted.
        const auto batch = places.subspan(start, std::min(BATCH, places.size() - start));
        Word members = 0;
        for (std::size_t at = 0; at < batch.size(); ++at) {
            members |= Word{contains(items, batch[at].item)} << at;
        }
        for (; members != 0; members &= members - 1) {
            const Place& place = batch[std::countr_zero(members)];
            if (!boxes_.add(place.item, label_[place.item])) {
                meter_.count(40 + table_.features + 2 * std::int64_t(start));
                return place.values_before;
            }
        }
    }
}

// Steps double until a prefix does not fit, and then the interval is halved.
bool ErrorFreeTrees::lengthen(Set items, int direction, int& values, int small, int large) {
    int too_many = table_.splits(direction / 2) + 1;
    for (int step = std::max(1, values / 2); too_many - values > 1;) {
        const Arena::Scope scope(arena_);
        const int tried =
            step > 0 ? std::min(values + step, too_many - 1) : (values + too_many) / 2;
        if (fits(prefix_of(items, direction, tried).items, small)) {
            values = tried;
            step *= 2;
            continue;
        }
        too_many = tried;
        step = 0;
        if (too_many - values > 1 &&
            !fits(without(items, prefix_of(items, direction, too_many - 1).items), large)) {
            values = too_many - 1;
            return false;
        }
    }
    return true;
}

const ErrorFreeTrees::Prefix*
ErrorFreeTrees::with_fitting_rest(Set items, std::span<Prefix> prefixes, int nodes) {
    const Arena::Scope scope(arena_);
    const MutableSet group = arena_.take<Word>(table_.words);
    const auto count_outside = [&](const Prefix& prefix) {
        int outside = 0;
        for (std::size_t w = 0; w < group.size(); ++w) {
            outside += std::popcount(prefix.items[w] & ~group[w]);
        }
        return outside;
    };
    if (nodes > 1) {
        std::ranges::sort(prefixes, {},
                          [](const Prefix& p) { return std::pair(-p.size, p.direction); });
    }

    // A stump is tried so quickly that groups would not pay.
    double& share = shares_[nodes];
    const int size = nodes > 1 ? size_of(items) : 0;
    for (int halvings = 0; !prefixes.empty();) {
        const Arena::Scope one_question(arena_);
        const Prefix& first = prefixes.front();
        std::ranges::copy(first.items, group.begin());
        const int most = int(share * size) >> halvings;
        int covered = first.size;
        for (std::size_t j = 1; j < prefixes.size() && covered < most; ++j) {
            if (const int outside = count_outside(prefixes[j]); covered + outside <= most) {
                covered += outside;
                std::ranges::transform(group, prefixes[j].items, group.begin(), std::bit_or{});
            }
        }
        if (!fits(without(items, group), nodes)) {
            share = halvings == 0 ? std::min(share * GROWTH, MOST_SHARE) : share;
            halvings = 0;
            prefixes = prefixes.subspan(1);
            if (nodes > 1) {
                meter_.count(std::ssize(prefixes) * (4 + 2 * table_.words));
                const auto ruled_out = std::ranges::remove(prefixes, 0, count_outside);
                prefixes = prefixes.first(prefixes.size() - ruled_out.size());
            }
        } else if (covered == first.size) {
            return &first;
        } else {
            share = std::max(share * SHRINKAGE, LEAST_SHARE);
            ++halvings;
        }
    }
    return nullptr;
}

ErrorFreeTrees::Prefix ErrorFreeTrees::prefix_of(Set items, int direction, int values) {
    const MutableSet taken = arena_.take<Word>(table_.words);
    const auto ranks = table_.ranks(direction / 2);
    const bool is_high = direction % 2 == 1;
    const int level = is_high ? table_.splits(direction / 2) - values : values - 1;
    int size = 0;
    for (int w = 0; w < table_.words; ++w) {
        taken[w] = values == 0 ? 0 : items[w] & (ranked_up_to(ranks, w, level) ^ -Word(is_high));
        size += std::popcount(taken[w]);
    }
    meter_.count(5 + 4 * table_.words);
    return {direction, values, taken, size};
}

Set ErrorFreeTrees::without(Set items, Set removed) {
    const MutableSet rest = arena_.take<Word>(table_.words);
    for (std::size_t w = 0; w < rest.size(); ++w) {
        rest[w] = items[w] & ~removed[w];
    }
    return rest;
}

} // namespace oddmodels::exact
