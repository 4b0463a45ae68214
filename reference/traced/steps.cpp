#include "reference/traced/steps.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "core/util/error.h"
#include "core/util/named.h"
#include "reference/bounds/bits.h"
#include "reference/bounds/exact.h"
#include "reference/bounds/functions.h"

namespace opsieve::traced {
namespace {

using Kind = Evaluator::Kind;

constexpr size_t kWordBytes = 16;
// About ten seconds' work.
constexpr int64_t kMostTermsOfAProduct = int64_t{1} << 32;

void require(bool holds) {
  if (!holds) throw DeviceError("the trace of a golden is garbled");
}

std::string_view take(std::string_view& rest, size_t bytes) {
  require(bytes <= rest.size());
  const std::string_view taken = rest.substr(0, bytes);
  rest.remove_prefix(bytes);
  return taken;
}

uint32_t take_number(std::string_view& rest) {
  uint32_t number = 0;
  std::memcpy(&number, take(rest, sizeof number).data(), sizeof number);
  return number;
}

std::string_view take_word(std::string_view& rest) {
  const std::string_view padded = take(rest, kWordBytes);
  return padded.substr(0, padded.find('\0'));
}

template <class T>
std::vector<T> array_of(const Step& step, size_t array) {
  require(array < step.arrays.size());
  std::vector<T> numbers(step.arrays[array].size() / sizeof(T));
  std::copy_n(step.arrays[array].begin(), numbers.size() * sizeof(T),
              reinterpret_cast<char*>(numbers.data()));
  return numbers;
}

DType dtype_of(const Step& step) {
  const std::optional<DType> dtype = parse_dtype(step.word);
  require(dtype.has_value());
  return *dtype;
}

class Applier {
 public:
  Applier(const Step& step, const Leeway& leeway, Choices& choices, Evaluator& evaluator)
      : step_(step), leeway_(leeway), choices_(choices), evaluator_(evaluator) {}

  void apply() {
    const std::string_view name = step_.name;
    if (name == "values" || name == "constant") return add_values();
    if (name == "estimates")
      return evaluator_.add_estimates(array_of<double>(step_, 0), array_of<double>(step_, 1));
    if (name == "add" || name == "multiply") {
      const Kind kind = name == "add" ? Kind::sum : Kind::product;
      return evaluator_.add_link(step_.count, kind, operand(0), operand(1));
    }
    if (name == "cast") return evaluator_.add_cast(step_.count, operand(0), dtype_of(step_));
    if (name == "sum") return add_sums();
    if (name == "matmul") return add_matrix_products();
    if (name == "amax" || name == "either") return fold_rows();
    if (name == "argmax" || name == "sort" || name == "cummax" || name == "softmax")
      return add_whole_rows();
    if (name == "log2" || name == "exp2" || name == "ldexp") return add_with_base_two();
    if (name == "floor") return add_floors();
    if (name == "bits") return add_bits();
    if (name == "select") return add_selection();
    return step_.arrays.size() == 2 ? add_binary() : add_unary();
  }

 private:
  Ids operand(size_t which) const {
    Ids ids = ids_in(step_, which, evaluator_);
    require(ids.size() == 1 || std::ssize(ids) == step_.count);
    return ids;
  }

  void add_values() {
    const Tensor values = Tensor::empty(dtype_of(step_), {step_.count});
    require(step_.arrays.size() == 1 &&
            std::ssize(step_.arrays[0]) == step_.count * size_of(values.dtype));
    std::copy(step_.arrays[0].begin(), step_.arrays[0].end(),
              reinterpret_cast<char*>(values.data()));
    const bool is_whole_constant =
        step_.name == "constant" && !(values.at(0) > std::floor(values.at(0)));
    evaluator_.add_values(values, is_integer(values.dtype) || is_whole_constant);
  }

  std::vector<int64_t> even_ends(int64_t length) const {
    std::vector<int64_t> ends(step_.count);
    for (int64_t i = 0; i < step_.count; ++i) ends[i] = (i + 1) * length;
    return ends;
  }

  // The terms, and where each sum ends unless all are as long.
  void add_sums() {
    const Ids terms = ids_in(step_, 0, evaluator_);
    std::vector<int64_t> ends = even_ends(std::ssize(terms) / step_.count);
    if (step_.arrays.size() > 1) {
      const Ids given = numbers_in(step_, 1);
      ends.assign(given.begin(), given.end());
    }
    require(std::ssize(ends) == step_.count && std::is_sorted(ends.begin(), ends.end()) &&
            ends.front() >= 0 && ends.back() == std::ssize(terms));
    evaluator_.add_totals(
        ends, [&](Span span) { return std::vector<Ids>(1, block_of(terms, span)); },
        step_.word == "mean");
  }

  // [batch, rows, length] and [batch, columns, length]; then rows, columns and length. A slice also
  // lists the two rows of each sum.
  void add_matrix_products() {
    const Ids sizes = numbers_in(step_, 2);
    require(sizes.size() == 3 && sizes[0] > 0 && sizes[1] > 0 && sizes[2] >= 0);
    const MatrixProduct product{ids_in(step_, 0, evaluator_),
                                ids_in(step_, 1, evaluator_),
                                sizes[2],
                                step_.count,
                                sizes[0],
                                sizes[1],
                                step_.arrays.size() > 3 ? numbers_in(step_, 3) : Ids()};
    if (step_.count * product.length > kMostTermsOfAProduct)
      throw TooLarge("a matrix product of the golden has more than 2^32 terms");
    require(product.pairs.empty() || std::ssize(product.pairs) == 2 * step_.count);
    for (int64_t i = product.pairs.empty() ? step_.count - 1 : 0; i < step_.count; ++i) {
      const MatrixProduct::Rows rows = product.rows_of(i);
      require(std::min(rows.left, rows.right) >= 0 &&
              (rows.left + 1) * product.length <= std::ssize(product.left) &&
              (rows.right + 1) * product.length <= std::ssize(product.right));
    }
    evaluator_.add_products(product);
  }

  void fold_rows() {
    const Ids all = ids_in(step_, 0, evaluator_);
    const int64_t length = std::ssize(all) / step_.count;
    require(length > 0);
    const auto fold = step_.name == "amax" ? exact::maximum : exact::either;
    const auto of_row = [&](int64_t index) {
      Number result;
      for (const Span part : blocks(length)) {
        const Bounded block =
            evaluator_.values(block_of(all, {index * length + part.begin, part.count}));
        for (int64_t i = 0; i < part.count; ++i)
          result = part.begin + i == 0 ? block[i] : fold(result, block[i]);
      }
      return result;
    };
    const Kind kind = evaluator_.are_whole(all) ? Kind::whole : Kind::plain;
    evaluator_.add_numbers(step_.count, kind, [&](Span span) {
      return tabulate(span.count, [&](int64_t i) { return of_row(span.begin + i); });
    });
  }

  // The rows, and their length. A sort also gives its first rank and its number of ranks, and
  // whether it is descending, stable and unsorted.
  void add_whole_rows() {
    const Ids all = ids_in(step_, 0, evaluator_);
    const Ids sizes = step_.name == "argmax" ? Ids{static_cast<Id>(all.size() / step_.count)}
                                             : numbers_in(step_, 1);
    require(sizes.size() == (step_.name == "sort" ? 6 : 1) && sizes[0] > 0 &&
            all.size() % sizes[0] == 0);
    const int64_t length = sizes[0];
    if (step_.name == "argmax") return choices_.add_sort(all, length, {}, false, evaluator_);
    if (step_.name == "sort") {
      const SortOrder order{sizes[1], sizes[2], sizes[3] != 0, sizes[4] != 0, sizes[5] != 0};
      require(order.first >= 0 && order.first + order.count <= length &&
              step_.count == 2 * std::ssize(all) / length * order.count);
      return choices_.add_sort(all, length, order, true, evaluator_);
    }
    require(step_.count == std::ssize(all));
    if (step_.name == "cummax") return choices_.add_running_argmax(all, length, evaluator_);
    evaluator_.add_softmax(all, length);
  }

  // For log2 and exp2: the operand, and the result as the other primitives bound it.
  void add_with_base_two() {
    const std::array<Ids, 2> ids = {operand(0), operand(1)};
    const Profile& profile = evaluator_.arithmetic().profile();
    const bool is_log2 = step_.name == "log2";
    const bool is_ldexp = step_.name == "ldexp";
    const bool is_exact = !is_log2 && !is_ldexp && evaluator_.are_whole(ids[0]);
    const Kind kind = is_log2 ? Kind::log2 : is_ldexp || is_exact ? Kind::plain : Kind::power;
    evaluator_.add_numbers(step_.count, kind, [&](Span span) {
      const Bounded a = evaluator_.values(block_of(ids[0], span));
      const Bounded b = evaluator_.values(block_of(ids[1], span));
      return tabulate(span.count, [&](int64_t i) {
        if (is_ldexp) return bits::scaled(profile, a[i], b[i]);
        const bool is_normal = a[i].flags == 0 && a[i].low() >= profile.compute.min_exponent;
        return is_exact && is_normal ? bits::scaled(profile, {1}, a[i]) : b[i];
      });
    });
    if (is_log2) evaluator_.note_sources(ids[0]);
  }

  void add_floors() {
    const Ids ids = operand(0);
    const Profile& profile = evaluator_.arithmetic().profile();
    evaluator_.add_numbers(step_.count, Kind::whole, [&](Span span) {
      const Ids some = block_of(ids, span);
      const Bounded x = evaluator_.values(some);
      return tabulate(span.count, [&](int64_t i) {
        const Number usual = exact::floor(x[i]);
        if (usual.radius == 0) return usual;
        const Id source = evaluator_.origin(some[i], false);
        const std::optional<Id> inner = evaluator_.operand_of_log2(source);
        if (!inner) return usual;
        return bits::floor_of_log2(profile, evaluator_.values({*inner})[0], source < 0 ? -1 : 1,
                                   usual);
      });
    });
  }

  void add_bits() {
    const Ids ids = operand(0);
    const DType dtype = dtype_of(step_);
    evaluator_.add_numbers(step_.count, Kind::whole, [&](Span span) {
      const Ids some = block_of(ids, span);
      const Bounded x = evaluator_.values(some);
      return tabulate(span.count, [&](int64_t i) {
        return bits::pattern_of(x[i], dtype, evaluator_.knows_sign(some[i]));
      });
    });
  }

  void add_selection() {
    const std::array<Ids, 3> ids = {operand(0), operand(1), operand(2)};
    const bool is_whole = evaluator_.are_whole(ids[1]) && evaluator_.are_whole(ids[2]);
    Ids sources(step_.count);
    evaluator_.add_numbers(step_.count, is_whole ? Kind::whole : Kind::plain, [&](Span span) {
      const std::array<Ids, 2> sides = {block_of(ids[1], span), block_of(ids[2], span)};
      const Bounded condition = evaluator_.values(block_of(ids[0], span));
      const Bounded a = evaluator_.values(sides[0]);
      const Bounded b = evaluator_.values(sides[1]);
      return tabulate(span.count, [&](int64_t i) {
        const std::optional<double> decision = exact::only_value(condition[i]);
        sources[span.begin + i] = decision ? sides[*decision != 0 ? 0 : 1][i] : kAnything;
        return !decision ? exact::either(a[i], b[i]) : *decision != 0 ? a[i] : b[i];
      });
    });
    evaluator_.note_sources(sources);
  }

  void add_binary() {
    static const Named<Number (*)(const Number&, const Number&)> kBinary = {
        {"maximum", exact::maximum},
        {"or", exact::maximum},
        {"less", exact::is_less},
        {"equal", exact::is_equal},
        {"at most", exact::is_at_most}};
    const auto* function = kBinary.find(step_.name);
    require(function != nullptr);
    const std::array<Ids, 2> ids = {operand(0), operand(1)};
    const bool is_whole = evaluator_.are_whole(ids[0]) && evaluator_.are_whole(ids[1]);
    const Kind kind = step_.name != "maximum" ? Kind::mask : is_whole ? Kind::whole : Kind::plain;
    const bool needs_reals = leeway_.compares_only_reals && kind == Kind::mask;
    evaluator_.add_numbers(step_.count, kind, [&](Span span) {
      const Bounded a = evaluator_.values(block_of(ids[0], span));
      const Bounded b = evaluator_.values(block_of(ids[1], span));
      return tabulate(span.count, [&](int64_t i) {
        return needs_reals && (a[i].flags | b[i].flags) != 0 ? exact::kUndecided
                                                             : (*function)(a[i], b[i]);
      });
    });
  }

  void add_unary() {
    static const Named<Number (*)(const Number&)> kExact = {{"abs", exact::magnitude},
                                                            {"isnan", exact::is_nan},
                                                            {"exponent", bits::exponent_of},
                                                            {"trunc", exact::truncate},
                                                            {"round", exact::round_to_even}};
    static const Named<Number (*)(const Profile&, const Number&)> kFunctions = {
        {"reciprocal", functions::reciprocal},
        {"sqrt", functions::sqrt},
        {"exp", functions::exp},
        {"log", functions::log},
        {"tanh", functions::tanh},
        {"erf", functions::erf},
        {"sin", functions::sin},
        {"cos", functions::cos}};
    const std::string_view name = step_.name;
    const Arithmetic& f = evaluator_.arithmetic();
    const Ids ids = operand(0);
    const Kind kind = name == "isnan"                          ? Kind::mask
                      : name == "exp"                          ? Kind::power
                      : name != "abs" && kExact.contains(name) ? Kind::whole
                                                               : Kind::plain;
    evaluator_.add_numbers(step_.count, kind, [&](Span span) {
      if (kExact.contains(name)) {
        const auto map =
            name == "round" && leeway_.any_tie ? exact::round_either_way : kExact.at(name);
        const Bounded x = evaluator_.values(block_of(ids, span));
        return tabulate(span.count, [&](int64_t i) { return map(x[i]); });
      }
      const Ids some = block_of(ids, span);
      const bool divides = name == "reciprocal" || name == "rsqrt";
      const Bounded x =
          divides || name == "log" ? evaluator_.divisors(some) : evaluator_.operands(some);
      if (name == "sigmoid") return f.sigmoid(x);
      const auto* map = kFunctions.find(name);
      require(map != nullptr || name == "rsqrt");
      Bounded y = map == nullptr
                      ? f.rsqrt(x)
                      : tabulate(span.count, [&](int64_t i) { return (*map)(f.profile(), x[i]); });
      for (int64_t i = 0; divides && y.has_flags() && i < span.count; ++i) {
        if (evaluator_.is_plus_zero(some[i])) y.set(i, Number::exactly(HUGE_VAL));
      }
      return y;
    });
  }

  const Step& step_;
  const Leeway& leeway_;
  Choices& choices_;
  Evaluator& evaluator_;
};

}  // namespace

std::vector<Step> read_steps(std::string_view message) {
  std::vector<Step> steps;
  while (!message.empty()) {
    Step& step = steps.emplace_back();
    step.name = take_word(message);
    step.word = take_word(message);
    step.count = take_number(message);
    for (uint32_t arrays = take_number(message); arrays > 0; --arrays) {
      const uint32_t bytes = take_number(message);
      step.arrays.push_back(take(message, bytes));
    }
  }
  require(!steps.empty());
  return steps;
}

int64_t work_of(const std::vector<Step>& steps) {
  int64_t work = 0;
  for (const Step& step : steps) {
    work += step.count;
    if (step.name == "matmul") work += step.count * numbers_in(step, 2).at(2);
    if (step.reduces_rows()) work += static_cast<int64_t>(step.arrays.at(0).size() / sizeof(Id));
  }
  return work;
}

Ids numbers_in(const Step& step, size_t array) { return array_of<Id>(step, array); }

Ids ids_in(const Step& step, size_t array, const Evaluator& evaluator) {
  Ids ids = numbers_in(step, array);
  require(std::all_of(ids.begin(), ids.end(),
                      [top = evaluator.top()](Id id) { return id > -top && id < top; }));
  return ids;
}

void apply(const Step& step, const Leeway& leeway, Choices& choices, Evaluator& evaluator) {
  if (step.count > 0) Applier(step, leeway, choices, evaluator).apply();
}

}  // namespace opsieve::traced
