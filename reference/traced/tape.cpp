#include "reference/traced/tape.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "reference/bounds/exact.h"
#include "reference/bounds/non_finite.h"
#include "reference/bounds/softmax.h"

namespace opsieve::traced {
namespace {

// A node of more weight is computed at once, which limits both recursion and repeated work.
constexpr int kMostWeight = 40;

Ids ids_from(Id first, Span span) {
  Ids ids(span.count);
  std::iota(ids.begin(), ids.end(), static_cast<Id>(first + span.begin));
  return ids;
}

}  // namespace

Tape::Tape(const Profile& profile, bool distributes, const std::atomic<bool>* cancelled)
    : Evaluator(profile, cancelled), f_(arithmetic()), distributes_(distributes) {
  recent_ = &add_node(3, Kind::plain);
  recent_->numbers = {{0}, {1}, exact::kAnything};
  recent_->is_whole = true;
}

Tape::Node& Tape::add_node(int64_t count, Kind kind) {
  // Charging two bytes for each id keeps the ids below 2^31.
  spend(static_cast<int64_t>(sizeof(Node)) + 2 * count);
  Node& node = nodes_.emplace_back(Node{kind, top_, count});
  node.is_whole = kind == Kind::whole || kind == Kind::mask || kind == Kind::choice;
  node.is_exponential = kind == Kind::power || kind == Kind::share;
  top_ += static_cast<Id>(count);
  return node;
}

Tape::Node* Tape::common_node_of(const Ids& ids) {
  Id least = INT32_MAX;
  Id greatest = 0;
  for (const Id id : ids) {
    least = std::min(least, std::abs(id));
    greatest = std::max(greatest, std::abs(id));
  }
  Node& node = node_of(greatest);
  return least >= node.first ? &node : nullptr;
}

Tape::Node& Tape::search_for(Id id) {
  id = std::abs(id);
  const auto after =
      std::upper_bound(nodes_.begin(), nodes_.end(), id,
                       [](Id wanted, const Node& node) { return wanted < node.first; });
  return *(recent_ = &*std::prev(after));
}

int Tape::weight_of(const Ids& ids) {
  if (const Node* node = common_node_of(ids)) return node->weight;
  int weight = 0;
  for (const Id id : ids) weight = std::max(weight, node_of(id).weight);
  return weight;
}

size_t Tape::length_of(const Ids& ids) {
  if (const Node* node = common_node_of(ids)) return node->length;
  size_t length = 1;
  for (const Id id : ids) length = std::max(length, node_of(id).length);
  return length;
}

void Tape::store(Node& node, const std::function<Bounded(Span)>& block_at) {
  spend(node.count * static_cast<int64_t>(sizeof(Number)));
  std::vector<Number> numbers(node.count);
  for (const Span span : blocks(node.count)) {
    stop_if_cancelled();
    const Bounded block = block_at(span);
    for (int64_t i = 0; i < span.count; ++i) numbers[span.begin + i] = block[i];
  }
  node.numbers = std::move(numbers);
}

void Tape::keep_tallies(Node& node, const PartialSum& sums) {
  spend(sums.terms.size() * static_cast<int64_t>(sizeof(LaneTally)));
  for (int64_t i = 0; i < sums.terms.size(); ++i)
    node.tallies.push_back({sums.terms[i], sums.terms.flags(i), sums.signs[i]});
  node.factors = std::max(node.factors, sums.terms.factors());
  node.is_multiplied_out |= sums.is_multiplied_out;
}

void Tape::add_numbers(int64_t count, Kind kind, const std::function<Bounded(Span)>& block_at) {
  store(add_node(count, kind), block_at);
}

void Tape::add_link(int64_t count, Kind kind, Ids left, Ids right) {
  spend(static_cast<int64_t>((left.size() + right.size()) * sizeof(Id)));
  Node& node = add_node(count, kind);
  node.weight = 1 + weight_of(left) + weight_of(right);
  if (kind == Kind::product) node.length = length_of(left) + length_of(right);
  node.is_whole = are_whole(left) && are_whole(right);
  const auto is_exponential = [](const Node& factor) { return factor.is_exponential; };
  node.is_exponential =
      kind == Kind::product && (any_node(left, is_exponential) || any_node(right, is_exponential));
  node.left = std::move(left);
  node.right = std::move(right);
  if (node.weight <= kMostWeight && node.length < kMostOperands) return;
  if (kind == Kind::sum) {
    for (const Span span : blocks(count)) keep_tallies(node, gather({ids_from(node.first, span)}));
  } else {
    compute_numbers(node);
  }
  node.kind = kind == Kind::sum ? Kind::total : Kind::plain;
  node.length = 1;
  node.weight = 0;
}

void Tape::add_cast(int64_t count, Ids operand, DType dtype) {
  spend(static_cast<int64_t>(operand.size() * sizeof(Id)));
  Node& node = add_node(count, Kind::cast);
  node.weight = 1 + weight_of(operand);
  node.is_whole = is_integer(dtype) || are_whole(operand);
  node.left = std::move(operand);
  node.dtype = dtype;
  if (node.weight <= kMostWeight) return;
  compute_numbers(node);
  node.weight = 0;
}

void Tape::PartialSum::merge(int64_t lane, const PartialSum& others, int64_t their_lane) {
  terms.merge(lane, others.terms[their_lane], others.terms.flags(their_lane),
              others.terms.factors());
  signs[lane].add(others.signs[their_lane], false);
}

Tape::PartialSum Tape::gather_sums(const std::vector<int64_t>& ends, Span sums,
                                   const FactorsAt& factors_at) {
  PartialSum all(sums.count);
  const int64_t begin = sums.begin > 0 ? ends[sums.begin - 1] : 0;
  int64_t sum = sums.begin;
  for (const Span part : blocks(ends[sums.begin + sums.count - 1] - begin)) {
    stop_if_cancelled();
    const PartialSum some = gather(factors_at({begin + part.begin, part.count}));
    all.is_multiplied_out |= some.is_multiplied_out;
    for (int64_t i = 0; i < part.count; ++i) {
      while (ends[sum] <= begin + part.begin + i) ++sum;
      all.merge(sum - sums.begin, some, i);
    }
  }
  return all;
}

void Tape::add_totals(const std::vector<int64_t>& ends, const FactorsAt& factors_at,
                      bool is_of_a_mean) {
  Node& node = add_node(std::ssize(ends), Kind::total);
  for (const Span sums : blocks(node.count)) {
    PartialSum all = gather_sums(ends, sums, factors_at);
    for (int64_t i = 0; i < sums.count && is_of_a_mean; ++i) {
      all.signs[i].allow(
          non_finite::of_running_mean(f_.profile(), all.terms[i], all.terms.flags(i)));
      all.terms.allow_running_mean(f_.profile(), i, ends.front());
    }
    keep_tallies(node, all);
  }
}

void Tape::add_softmax(const Ids& scores, int64_t length) {
  spend(2 * std::ssize(scores) * static_cast<int64_t>(sizeof(Number)));
  Node& node = add_node(std::ssize(scores), Kind::share);
  node.numbers.reserve(node.count);
  node.weights.reserve(node.count);
  for (int64_t begin = 0; begin < node.count; begin += length) {
    stop_if_cancelled();
    const Ids row = block_of(scores, {begin, length});
    const bool are_computed = std::ranges::any_of(row, [&](Id id) {
      const Id source = origin(id, false);
      const Node& own = node_of(source);
      return std::abs(source) > kAnything && own.kind != Kind::given && own.kind != Kind::wide;
    });
    std::vector<Number> numbers = numbers_of(row);
    for (int64_t i = 0; i < length; ++i) {
      if (node_of(row[i]).kind == Kind::wide && numbers[i].flags == 0)
        numbers[i] = f_.held(numbers[i].mid);
    }
    const Softmax softmax = softmax_of(f_.profile(), numbers, are_computed);
    node.numbers.insert(node.numbers.end(), softmax.shares.begin(), softmax.shares.end());
    node.weights.insert(node.weights.end(), softmax.weights.begin(), softmax.weights.end());
    node.common_errors.push_back(softmax.common_error);
  }
}

void Tape::add_estimates(std::span<const double> values, std::span<const double> /*errors*/) {
  add_list(std::vector(values.size(), exact::kAnything), Kind::plain);
}

void Tape::note_sources(const Ids& sources) {
  spend(static_cast<int64_t>(sources.size() * sizeof(Id)));
  nodes_.back().sources = sources;
}

Id Tape::origin(Id id, bool through_casts) {
  while (true) {
    const Node& node = node_of(id);
    if (node.kind == Kind::cast && through_casts) {
      id = node.operand_of(id);
      continue;
    }
    if (node.sources.empty() || node.kind == Kind::log2) return id;
    const Id source = node.sources[std::abs(id) - node.first];
    if (source == kAnything) return id;
    id = id < 0 ? -source : source;
  }
}

std::optional<Id> Tape::operand_of_log2(Id id) {
  const Node& node = node_of(id);
  if (node.kind != Kind::log2) return std::nullopt;
  return node.sources[node.sources.size() == 1 ? 0 : std::abs(id) - node.first];
}

bool Tape::are_whole(const Ids& ids) {
  return !any_node(ids, [](const Node& node) { return !node.is_whole; });
}

bool Tape::knows_sign(Id id) {
  const Kind kind = node_of(origin(id, true)).kind;
  return kind != Kind::sum && kind != Kind::product && kind != Kind::total;
}

double Tape::probe(Id id) { return number_at(id).mid; }

Number Tape::number_at(Id id) {
  Node& node = node_of(id);
  if (node.numbers.empty()) compute_numbers(node);
  has_read_a_choice_ |= node.kind == Kind::choice;
  const Number& number = node.numbers[std::abs(id) - node.first];
  return id < 0 ? exact::negative(number) : number;
}

void Tape::compute_numbers(Node& node) {
  store(node, [&](Span span) {
    return node.kind == Kind::cast ? casts_of(block_of(node.left, span), node.dtype)
                                   : evaluate(ids_from(node.first, span));
  });
}

Bounded Tape::values(const Ids& ids) {
  Bounded block(std::ssize(ids));
  Node* const common = common_node_of(ids);
  for (int64_t i = 0; i < block.size(); ++i) {
    Node& node = common != nullptr ? *common : node_of(ids[i]);
    if (node.numbers.empty()) compute_numbers(node);
    has_read_a_choice_ |= node.kind == Kind::choice;
    const Number& number = node.numbers[std::abs(ids[i]) - node.first];
    block.mids()[i] = ids[i] < 0 ? -number.mid : number.mid;
    block.radii()[i] = number.radius;
    if (number.flags != 0) block.set(i, ids[i] < 0 ? exact::negative(number) : number);
  }
  return block;
}

Bounded Tape::operands(const Ids& ids) {
  Bounded block = values(ids);
  if (!has(ids, Kind::wide)) return block;
  Number held;
  for (int64_t i = 0; i < block.size(); ++i) {
    if (node_of(ids[i]).kind != Kind::wide || block[i].flags != 0) continue;
    if (i == 0 || ids[i] != ids[i - 1]) held = f_.held(block.mids()[i]);
    block.set(i, held);
  }
  return block;
}

bool Tape::is_plus_zero(Id id) {
  const Node& node = node_of(id);
  if (id < 0 || (node.kind != Kind::given && node.kind != Kind::wide)) return false;
  const Number& number = node.numbers[id - node.first];
  return number.flags == 0 && number.mid == 0 && !std::signbit(number.mid);
}

Ids Tape::before_cast(Ids ids, DType dtype) {
  for (Id& id : ids) {
    const Node& node = node_of(id);
    if (node.kind == Kind::cast && node.dtype == dtype && is_float(dtype)) id = node.operand_of(id);
  }
  return ids;
}

}  // namespace opsieve::traced
