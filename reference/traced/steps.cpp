#include "reference/traced/steps.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "core/util/error.h"
#include "core/util/named.h"
#include "reference/bounds/exact.h"
#include "reference/bounds/functions.h"

namespace opsieve::traced {
namespace {

using Kind = Evaluator::Kind;

constexpr size_t kWordBytes = 16;
// About ten seconds' work.
constexpr int64_t kMostTermsOfAProduct = int64_t{1} << 28;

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

Ids numbers_in(const Step& step, size_t array) {
  require(array < step.arrays.size());
  Ids numbers(step.arrays[array].size() / sizeof(Id));
  std::copy_n(step.arrays[array].begin(), numbers.size() * sizeof(Id),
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
  Applier(const Step& step, const Leeway& leeway, Evaluator& evaluator)
      : step_(step), leeway_(leeway), evaluator_(evaluator) {}

  void apply() {
    const std::string_view name = step_.name;
    if (name == "values") return add_values();
    if (name == "add" || name == "multiply") {
      const Kind kind = name == "add" ? Kind::sum : Kind::product;
      return evaluator_.add_link(step_.count, kind, operand(0), operand(1));
    }
    if (name == "cast") return evaluator_.add_cast(step_.count, operand(0), dtype_of(step_));
    if (name == "sum") return add_sums();
    if (name == "matmul") return add_matrix_products();
    if (name == "amax" || name == "argmax") return add_maxima();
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
    evaluator_.add_values(values);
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

  // [batch, rows, length] and [batch, columns, length], and then rows and columns.
  void add_matrix_products() {
    const Ids left = ids_in(step_, 0, evaluator_);
    const Ids right = ids_in(step_, 1, evaluator_);
    const Ids sizes = numbers_in(step_, 2);
    require(sizes.size() == 2 && sizes[0] > 0 && sizes[1] > 0 && step_.count >= sizes[1]);
    const int64_t rows = sizes[0];
    const int64_t columns = sizes[1];
    const int64_t length = std::ssize(left) / (step_.count / columns);
    require(step_.count % (rows * columns) == 0 &&
            std::ssize(right) == step_.count / rows * length);
    if (step_.count * length > kMostTermsOfAProduct)
      throw InputError("a matrix product of the golden has more than 2^28 terms");
    evaluator_.add_totals(
        even_ends(length),
        [&](Span span) {
          std::vector<Ids> factors(2);
          for (int64_t term = span.begin, end = span.begin + span.count; term < end;) {
            const int64_t row = term / length / columns;
            const int64_t column = row / rows * columns + term / length % columns;
            const int64_t run = std::min(length - term % length, end - term);
            const auto of_left = left.begin() + row * length + term % length;
            const auto of_right = right.begin() + column * length + term % length;
            factors[0].insert(factors[0].end(), of_left, of_left + run);
            factors[1].insert(factors[1].end(), of_right, of_right + run);
            term += run;
          }
          return factors;
        },
        false);
  }

  void add_maxima() {
    const Ids all = ids_in(step_, 0, evaluator_);
    const int64_t length = std::ssize(all) / step_.count;
    require(length > 0);
    std::vector<Number> row(length);
    const auto of_row = [&](int64_t index) {
      for (const Span part : blocks(length)) {
        const Bounded block =
            evaluator_.values(block_of(all, {index * length + part.begin, part.count}));
        for (int64_t i = 0; i < part.count; ++i) row[part.begin + i] = block[i];
      }
      if (step_.name == "argmax") return exact::position_of_maximum(row);
      Number greatest = row.front();
      for (const Number& each : row) greatest = exact::maximum(greatest, each);
      return greatest;
    };
    evaluator_.add_numbers(step_.count, Kind::plain, [&](Span span) {
      return tabulate(span.count, [&](int64_t i) { return of_row(span.begin + i); });
    });
  }

  void add_selection() {
    const std::array<Ids, 3> ids = {operand(0), operand(1), operand(2)};
    evaluator_.add_numbers(step_.count, Kind::plain, [&](Span span) {
      const Bounded condition = evaluator_.values(block_of(ids[0], span));
      const Bounded a = evaluator_.values(block_of(ids[1], span));
      const Bounded b = evaluator_.values(block_of(ids[2], span));
      return tabulate(span.count,
                      [&](int64_t i) { return exact::select(condition[i], a[i], b[i]); });
    });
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
    const Kind kind = step_.name == "maximum" ? Kind::plain : Kind::mask;
    const bool needs_reals = leeway_.compares_only_reals && kind == Kind::mask;
    const std::array<Ids, 2> ids = {operand(0), operand(1)};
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
                                                            {"floor", exact::floor},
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
    evaluator_.add_numbers(step_.count, name == "isnan" ? Kind::mask : Kind::plain, [&](Span span) {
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

void write_step(const Step& step, std::string& message) {
  const auto write_number = [&](size_t wide) {
    const auto number = static_cast<uint32_t>(wide);
    message.append(reinterpret_cast<const char*>(&number), sizeof number);
  };
  for (const std::string_view word : {step.name, step.word})
    message.append(word).append(kWordBytes - word.size(), '\0');
  write_number(step.count);
  write_number(step.arrays.size());
  for (const std::string_view array : step.arrays) {
    write_number(array.size());
    message += array;
  }
}

int64_t terms_of(const Step& step) {
  if (step.count == 0 || (step.name != "matmul" && !step.reduces_rows())) return 0;
  require(!step.arrays.empty());
  const auto ids = static_cast<int64_t>(step.arrays[0].size() / sizeof(Id));
  return step.reduces_rows() ? ids : ids * numbers_in(step, 2).at(1);
}

int64_t work_of(const std::vector<Step>& steps) {
  int64_t work = 0;
  for (const Step& step : steps) work += step.count + terms_of(step);
  return work;
}

Ids ids_in(const Step& step, size_t array, const Evaluator& evaluator) {
  Ids ids = numbers_in(step, array);
  require(std::all_of(ids.begin(), ids.end(),
                      [top = evaluator.top()](Id id) { return id > -top && id < top; }));
  return ids;
}

void apply(const Step& step, const Leeway& leeway, Evaluator& evaluator) {
  if (step.count > 0) Applier(step, leeway, evaluator).apply();
}

}  // namespace opsieve::traced
