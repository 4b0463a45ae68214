#pragma once

#include <algorithm>
#include <array>
#include <cmath>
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
  void add_products(const MatrixProduct& product) override;
  void add_softmax(const Ids& scores, int64_t length) override;
  void add_estimates(std::span<const double> values, std::span<const double> errors) override;
  void note_sources(const Ids& sources) override;
  void note_whole() override { nodes_.back().is_whole = true; }
  Id origin(Id id, bool through_casts) override;
  std::optional<Id> operand_of_log2(Id id) override;
  bool are_whole(const Ids& ids) override;
  bool knows_sign(Id id) override;
  double probe(Id id) override;
  Bounded values(const Ids& ids) override;
  Bounded operands(const Ids& ids) override;
  bool is_plus_zero(Id id) override;
  Ids before_cast(Ids ids, DType dtype) override;

  // Whether anything has used an index that a tie left open.
  bool has_read_a_choice() const { return has_read_a_choice_; }
  // Whether the terms of a softmax are rounded to 16 bits. No estimate can narrow what that costs.
  bool rounds_a_softmax() const { return rounds_a_softmax_; }

 private:
  // An error of `relative` times a number's size, and `absolute`.
  struct Slack {
    double relative = 0;
    double absolute = 0;

    Number widen(const Number& x) const;
  };
  // As in Softmax.
  struct Weight {
    Number own;
    double common_error = 0;
    // The same for all the elements of one softmax, and never zero.
    Id row = kZero;

    Number whole() const { return Slack{common_error}.widen(own); }
  };
  struct MatrixRow;
  static constexpr lanes::Tally<double> kNoTerms{0, 0, 0, 0, HUGE_VAL, 1};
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
    bool is_whole = false;
    // It is an exponential or a softmax, or a product with one.
    bool is_exponential = false;
    // As note_sources gives them.
    Ids sources;
    // For a softmax: those of its elements, and of its rows.
    std::vector<Number> weights;
    std::vector<double> common_errors;
    // For a matrix product of rounded operands: the errors that a scale of 1 may bring to each sum.
    std::vector<Slack> slacks;

    // Of a cast.
    Id operand_of(Id id) const {
      const Id operand = left[left.size() == 1 ? 0 : std::abs(id) - first];
      return id < 0 ? -operand : operand;
    }
  };
  struct PartialSum {
    explicit PartialSum(int64_t size) : terms(size), signs(size) {}

    // Joins the terms of a lane of `others` to those of one lane.
    void merge(int64_t lane, const PartialSum& others, int64_t their_lane);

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
  template <class Test>
  bool any_node(const Ids& ids, Test test) {
    if (const Node* node = common_node_of(ids)) return test(*node);
    return std::any_of(ids.begin(), ids.end(), [&](Id id) { return test(node_of(id)); });
  }
  int weight_of(const Ids& ids);
  size_t length_of(const Ids& ids);
  void compute_numbers(Node& node);
  Number number_at(Id id);
  void store(Node& node, const std::function<Bounded(Span)>& block_at);
  void keep_tallies(Node& node, const PartialSum& sums);
  PartialSum gather_sums(const std::vector<int64_t>& ends, Span sums, const FactorsAt& factors_at);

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

  // roundings.cpp
  Slack slack_of(DType dtype) const;
  int moved_roundings(Id id, DType dtype);
  Bounded casts_of(const Ids& ids, DType dtype);
  // Empty unless it is an element of a softmax. The first takes a cast of one too.
  std::optional<Weight> weight_at(Id id);
  std::optional<Weight> weight_at(Id id, std::optional<DType> rounded_to);
  bool may_come_later(Id id);
  void allow_later_roundings(const Monomial& factors, Bounded& product);
  void allow_earlier_scales(const Ids& totals, const std::vector<Operand>& scales,
                            Bounded& product);

  // matrices.cpp
  bool load_weights(std::span<const Id> ids, MatrixRow& row);
  MatrixRow load_row(std::span<const Id> ids);
  void note_casts(const Ids& ids, Slack& slack);
  std::optional<lanes::Tally<double>> tally_of(const MatrixRow& a, const MatrixRow& b,
                                               const std::array<double, 3>& dots) const;
  // False if the sum is left for slow_sums.
  bool add_dot(const MatrixRow& a, const MatrixRow& b, PartialSum& sums, int64_t lane, Node& node);
  PartialSum slow_sums(const MatrixProduct& product, const std::vector<int64_t>& sums);

  const Arithmetic& f_;
  bool distributes_;
  // Adding to a deque moves no node.
  std::deque<Node> nodes_;
  Node* recent_ = nullptr;
  Id top_ = 0;
  bool has_read_a_choice_ = false;
  bool rounds_a_softmax_ = false;
};

}  // namespace opsieve::traced
