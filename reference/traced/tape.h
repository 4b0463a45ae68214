#pragma once

#include <cstdlib>
#include <deque>
#include <functional>
#include <optional>
#include <vector>

#include "reference/traced/evaluator.h"
#include "reference/traced/signs.h"

namespace opsieve::traced {

// An interval for every number that a golden has made. A sum or a product is kept as its operands,
// so that a chain of them is bounded as one n-ary primitive however it was written and whatever
// was moved in between.
class Tape final : public Evaluator {
 public:
  // With `distributes`, a product with a sum may be multiplied out.
  Tape(const Profile& profile, bool distributes, const std::atomic<bool>* cancelled);

  Id top() const override { return top_; }
  void add_numbers(int64_t count, Kind kind, const std::function<Bounded(Span)>& block_at) override;
  void add_link(int64_t count, Kind kind, Ids left, Ids right) override;
  void add_cast(int64_t count, Ids operand, DType dtype) override;
  void add_totals(const std::vector<int64_t>& ends, const FactorsAt& factors_at,
                  bool is_of_a_mean) override;
  Bounded values(const Ids& ids) override;
  Bounded operands(const Ids& ids) override;
  bool is_plus_zero(Id id) override;
  Ids before_cast(Ids ids, DType dtype) override;

 private:
  struct LaneTally {
    lanes::Tally<double> tally;
    Flags flags;
    SignedTerms signs;
  };
  struct Node {
    Kind kind;
    Id first;
    int64_t count;
    Ids left;
    Ids right;
    DType dtype = DType::f32;
    // How many nodes must be visited to compute its numbers.
    int weight = 0;
    // For a product, the number of factors in its chain.
    size_t length = 1;
    // Empty until they are needed.
    std::vector<Number> numbers;
    // For a total, the tally of the terms of each sum.
    std::vector<LaneTally> tallies;
    int factors = 1;
    bool is_multiplied_out = false;
  };
  struct PartialSum {
    explicit PartialSum(int64_t size) : terms(size), signs(size) {}

    Terms terms;
    std::vector<SignedTerms> signs;
    bool is_multiplied_out = false;
  };
  // The factors of one term, for a block.
  using Monomial = std::vector<Ids>;

  // tape.cpp
  Node& add_node(int64_t count, Kind kind);
  Node& node_of(Id id) {
    const auto index = static_cast<uint64_t>(std::abs(id) - recent_->first);
    return index < static_cast<uint64_t>(recent_->count) ? *recent_ : search_for(id);
  }
  Node& search_for(Id id);
  // The one node that holds all these ids, or null. Most blocks have one.
  Node* common_node_of(const Ids& ids);
  int weight_of(const Ids& ids);
  size_t length_of(const Ids& ids);
  void compute_numbers(Node& node);
  void store(Node& node, const std::function<Bounded(Span)>& block_at);
  void keep_tallies(Node& node, const PartialSum& sums);

  // chains.cpp
  bool has(const Ids& ids, Kind kind);
  void flatten(const Ids& ids, Kind kind, std::vector<Ids>& operands, size_t most);
  std::vector<Monomial> expand_sum(const Ids& ids, bool& is_multiplied_out);
  std::vector<Monomial> expand_product(const Monomial& factors, bool& is_multiplied_out);
  PartialSum gather(const Monomial& factors);
  void add_term(PartialSum& sum, const Monomial& term);
  void add_term(PartialSum& sum, Term term) const;
  Bounded total(const PartialSum& sum, std::vector<Operand> scales = {}) const;
  Bounded multiply(const Monomial& factors);
  Bounded evaluate(const Ids& links);

  const Arithmetic& f_;
  bool distributes_;
  // Adding to a deque moves no node.
  std::deque<Node> nodes_;
  Node* recent_ = nullptr;
  Id top_ = 0;
};

}  // namespace opsieve::traced
