#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <queue>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "core/device.h"
#include "properties/catalog.h"
#include "properties/generate/draw.h"

namespace opsieve {

// Asks a device for the plan of a case, without making its tensors.
std::optional<Plan> plan_of(const Case& c, const Subject& subject, const Scope& scope,
                            Device& device);

// The cases on both sides of each edge: a size at which a device's plan changes. A plan costs
// microseconds at any size, so edges are found among millions of elements, and only they are run.
//
// It reads no clock. Unless it is told times, the same plans and seed give the same cases.
class EdgeCases {
 public:
  using Planner = std::function<std::optional<Plan>(const Case&)>;

  // No case has more input elements than `most_elements`.
  EdgeCases(const Subject& subject, Scope scope, uint64_t seed, int64_t most_elements,
            Planner planner);

  // Takes one step: it gives a case, or it looks for more edges and gives none.
  std::optional<Case> next();
  // How long the last case took. A kernel may take a hundred times longer for a million short rows
  // than for one long one.
  void note_seconds(double seconds);
  // It has lately looked in vain, and has no case left. Few steps are then worth taking.
  bool is_idle() const;

  // What judging a case of that many input elements costs, in the unit of work().
  static double cost_of(int64_t elements);
  double work() const { return planning_work_ + running_work(); }

 private:
  // Something that can be said of an edge, as "with key 3, the fifth number becomes 256".
  struct Trait {
    uint64_t id;
    double weight;
  };

  // One size of one case, which is varied while the rest stays.
  struct Axis {
    Case base;
    Feature feature;
    // Every size is a multiple of it.
    int64_t step = 1;
    uint64_t feature_hash = 0;
    // Of the case's dtypes, modes and optional inputs.
    uint64_t choices_hash = 0;
  };

  struct Point {
    int64_t size = 0;
    int64_t elements = 0;
    std::optional<Plan> plan;
  };

  struct Edge {
    std::shared_ptr<const Axis> axis;
    // It lies between this size and the next.
    int64_t size;
    int64_t elements;
    std::vector<Trait> traits;
    // As last worked out. It can only fall.
    double worth = 0;

    bool operator<(const Edge& other) const { return worth < other.worth; }
  };

  // Edges of about one size. Each group gets its share of the work, or large ones would never run.
  struct Group {
    std::priority_queue<Edge> edges;
    double work = 0;
  };

  void explore();
  std::optional<Case> draw_base();
  bool can_be_run(const Case& c, bool is_planned) const;
  std::optional<Point> point_at(const Axis& axis, int64_t size);
  void bisect(const std::shared_ptr<const Axis>& axis, const Point& low, const Point& high);
  static std::vector<Trait> traits_between(const Axis& axis, const Point& low, const Point& high);
  double novelty_of(const Edge& edge) const;
  double cost_on(const Axis& axis, int64_t elements) const;
  double worth_of(const Edge& edge) const;
  Group* group_whose_turn_it_is();
  double running_work() const;

  const Subject& subject_;
  Scope scope_;
  uint64_t seed_;
  int64_t most_elements_;
  Planner planner_;
  RandomDraw draw_;
  int64_t cases_drawn_ = 0;
  // By trait: the elements of the smallest edge that has been found with it.
  std::unordered_map<uint64_t, int64_t> smallest_;
  std::unordered_set<uint64_t> tested_;
  std::array<Group, 4> groups_;
  // The sides of the edge that is being run.
  std::deque<Case> ready_;
  struct {
    uint64_t feature_hash = 0;
    int64_t elements = 0;
  } running_;
  // By feature: the work that an element takes when that size is large.
  std::unordered_map<uint64_t, double> slowness_;
  // Sides of edges, from which other sizes are varied. So two sizes get large together.
  std::vector<Case> bases_;
  double planning_work_ = 0;
  int64_t edges_found_ = 0;
  int64_t vain_sweeps_ = 0;
};

}  // namespace opsieve
