// Standard containers: template instantiation for the front end.
#include <limits>
#include <utility>
#include <vector>

using Road = std::pair<unsigned, double>;

std::vector<double> distances(const std::vector<std::vector<Road>> &roads, unsigned start) {
  std::vector<double> best(roads.size(), std::numeric_limits<double>::infinity());
  std::vector<unsigned> pending{start};
  best[start] = 0;
  while (!pending.empty()) {
    unsigned town = pending.back();
    pending.pop_back();
    for (auto [next, length] : roads[town])
      if (best[town] + length < best[next]) {
        best[next] = best[town] + length;
        pending.push_back(next);
      }
  }
  return best;
}
