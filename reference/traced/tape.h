#pragma once

#include <cstdlib>
#include <deque>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "core/tensor.h"
#include "reference/bounds/arithmetic.h"

namespace opsieve::traced {

// Names one number of a golden's run. The golden's tensors hold these, so PyTorch moves them as it
// would the values. A negative one stands for the number's negative.
using Id = int32_t;
using Ids = std::vector<Id>;

inline constexpr Id kZero = 0;
inline constexpr Id kOne = 1;
// As in memory that nothing has written.
inline constexpr Id kAnything = 2;

// A part of a list of ids. A list of one stands for that id everywhere.
Ids block_of(std::span<const Id> ids, Span span);

// Every number that a golden has made, a tensor at a time. A sum or a product is kept as its
// operands, so that a chain of them is bounded as one n-ary primitive however it was written and
// whatever was moved in between. Every method throws InputError once the tape passes 2 GiB.
class Tape {
 public:
  enum class Kind : uint8_t {
    plain,
    wide,  // an exact value, which the compute type may have to round
    mask,  // a truth value
    sum,
    product,
    total,  // a sum that is kept as the tally of its terms
    cast,
  };

  // With `distributes`, a product with a sum may be multiplied out.
  Tape(const Arithmetic& f, bool distributes);

  const Arithmetic& arithmetic() const { return f_; }
  // The id that the next number gets. Each of these methods gives its numbers the next ids.
  Id top() const { return top_; }

  void add_values(const Tensor& values);
  void add_numbers(int64_t count, Kind kind, const std::function<Bounded(Span)>& block_at);
  // `kind` is sum or product.
  void add_link(int64_t count, Kind kind, Ids left, Ids right);
  void add_cast(int64_t count, Ids operand, DType dtype);
  // Sum i takes the terms from ends[i - 1] to ends[i]. `factors_at` gives a block of terms.
  void add_totals(const std::vector<int64_t>& ends,
                  const std::function<std::vector<Ids>(Span)>& factors_at);

  // These take at most a block of ids.
  Bounded values(const Ids& ids);
  // The same, as arithmetic reads them.
  Bounded operands(const Ids& ids);
  // With any last cast to this dtype undone: an output's own cast is the comparison's to make.
  Ids before_cast(Ids ids, DType dtype);

 private:
  struct LaneTally {
    lanes::Tally<double> tally;
    Flags flags;
  };
  struct Node {
    Kind kind;
    Id first;
    int64_t count;
    Ids left;
    Ids right;
    DType dtype = DType::f32;
    // How many nodes it may take to work it out.
    int weight = 0;
    // Of a product: the factors of its chain.
    size_t length = 1;
    // Empty until they are needed.
    std::vector<Number> numbers;
    // Of a total.
    std::vector<LaneTally> tallies;
    int factors = 1;
    bool is_multiplied_out = false;
  };
  struct Gathering {
    Terms terms;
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
  // The node of them all, or null. Most blocks have one.
  Node* sole_node_of(const Ids& ids);
  void spend(int64_t bytes);
  int weight_of(const Ids& ids);
  size_t length_of(const Ids& ids);
  void work_out(Node& node);
  void store(Node& node, const std::function<Bounded(Span)>& block_at);
  void keep_tallies(Node& node, const Gathering& sums);

  // chains.cpp
  bool has(const Ids& ids, Kind kind);
  void flatten(const Ids& ids, Kind kind, std::vector<Ids>& operands, size_t most);
  std::vector<Monomial> expand_sum(const Ids& ids, bool& is_multiplied_out);
  std::vector<Monomial> expand_product(const Monomial& factors, bool& is_multiplied_out);
  Gathering gather(const Monomial& factors);
  void add_term(Gathering& sum, const Monomial& term);
  Bounded total(const Gathering& sum, std::vector<Operand> scales = {}) const;
  Bounded multiply(const Monomial& factors);
  Bounded evaluate(const Ids& links);

  const Arithmetic& f_;
  bool distributes_;
  // Adding to a deque moves no node.
  std::deque<Node> nodes_;
  Node* recent_ = nullptr;
  Id top_ = 0;
  int64_t bytes_ = 0;
};

}  // namespace opsieve::traced
