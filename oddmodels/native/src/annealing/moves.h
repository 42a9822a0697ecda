// The changes that the search tries. Each edits the graph, and lists nodes to be fitted anew.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "annealing/draft.h"
#include "common/random.h"

namespace oddmodels::annealing {

class Moves {
  public:
    Moves(Draft& draft, Random& random)
        : draft_(draft), graph_(draft.graph), kept_(draft.kept), random_(random) {}

    // Forget the last move's nodes.
    void clear() {
        to_fit_.clear();
        open_node_ = Graph::UNUSED;
    }

    // Make one random move.
    void propose();

    // Add to it what only a constraint can make worthwhile: another seat, or a blind new node.
    void perturb();

    // Send the arcs into a node to one of its targets.
    void bypass(int u, int side) { divert(u, graph_.nodes[u].targets[side], std::nullopt); }

    // The nodes whose splits the move wants fitted, in order.
    [[nodiscard]] std::span<const int> to_fit() const { return to_fit_; }

    // The side of this node, if any, whose target the move drew blindly. It is told only once.
    std::optional<int> take_open_side(int u);

  private:
    int below(int limit) { return static_cast<int>(random_.below(limit)); }
    bool happens(double chance) { return random_.uniform() < chance; }
    int random_node() { return kept_.sequence[1 + below(kept_.count - 1)]; }

    void fit_by_chance(int target, double chance);
    void redirect(int u, int side, int from_layer);
    int divert(int from, int to, std::optional<int> only_layer);
    void insert(int u, int side);
    void insert_anywhere(int except);
    void shake(int u);
    void rotate(int u, int side);

    Draft& draft_;
    Graph& graph_;
    const Graph& kept_;
    Random& random_;
    std::vector<int> to_fit_;
    int open_node_ = Graph::UNUSED;
    int open_side_ = 0;
};

} // namespace oddmodels::annealing
