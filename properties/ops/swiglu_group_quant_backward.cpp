#include <algorithm>
#include <cmath>
#include <numeric>

#include "properties/catalog.h"
#include "properties/check/call_features.h"
#include "properties/generate/counts.h"
#include "properties/generate/size_edges.h"

namespace opsieve {
namespace {

// The limit and its neighbours, and where exp overflows and underflows in f16 and f32.
std::vector<double> edges_of_x(DType dtype, std::optional<double> limit) {
  std::vector<double> edges;
  for (const double sign : {1, -1}) {
    for (const double size : {11.09, 17.0, 87.5, 88.5, 89.0, 104.0}) edges.push_back(sign * size);
    for (int copies = 0; copies < 3 && limit && is_float(dtype); ++copies) {
      for (const double value : with_neighbours(dtype, sign * *limit)) edges.push_back(value);
    }
  }
  return edges;
}

// More groups than one tile or a 16-bit index can hold. Most are empty, so that they cover about
// `live` rows.
Recipe many_groups(CaseBuilder& s, int64_t live) {
  Draw& draw = s.draw();
  s.derive("G", log_uniform(draw, std::min(2 * kTall, s.budget()), 5));
  const int64_t mean = live / s.size("G") + 1;
  Recipe counts = Recipe::integers(1, static_cast<double>(2 * mean - 1), draw.seed());
  counts.density = static_cast<double>(live) / static_cast<double>(mean * s.size("G"));
  // The last group has a row, so that a list that is cut short shows.
  counts.overrides.push_back({{-1}, 1});
  return counts;
}

// A list of any usual length, whose counts add up to `live`.
Recipe some_groups(CaseBuilder& s, DType dtype, int64_t live) {
  Draw& draw = s.draw();
  s.derive("G", draw.one_of<int64_t>({1, 2, 3, draw.between(4, 16), draw.between(17, 300),
                                      draw.between(17, draw.one_in(8) ? 2100 : 150)}));
  const int64_t groups = std::clamp<int64_t>(s.size("G"), 1, 1 << 20);
  std::vector<double> counts(groups);
  // Cutting at a few points leaves runs of empty groups.
  int64_t rest = live;
  for (int64_t cut = std::min<int64_t>(groups - 1, 24); cut > 0; --cut) {
    const int64_t taken = draw.between(0, std::min(rest, 2 * rest / (cut + 1) + 1));
    counts[draw.below(groups)] += static_cast<double>(taken);
    rest -= taken;
  }
  counts[draw.below(groups)] += static_cast<double>(rest);
  meet_conditions(draw, "group_index", counts, s.scope().where);
  return Recipe::of(Tensor::of(dtype, {groups}, counts));
}

// Counts whose sum lands on and around the numbers of cores and of rows.
void add_groups(CaseBuilder& s, int64_t rows) {
  Draw& draw = s.draw();
  const auto cores = draw.one_of<int64_t>({8, 16, 56, 64, 72});
  // Rows that are masked show little.
  const int64_t live =
      s.is_expensive() && draw.percent(60)
          ? rows - draw.between(0, std::min<int64_t>(rows, 1))
          : draw.one_of<int64_t>({draw.between(0, rows), draw.between(0, rows), rows, rows + 1,
                                  std::max<int64_t>(rows - 1, 0), 0, 1, cores, cores + 1});
  const DType dtype = s.dtype("group_dtype", {DType::int64});
  const bool has_many = s.is_expensive() && !s.is_limited("G") &&
                        !s.are_counts_limited("group_index") && draw.one_in(4);
  Recipe counts = has_many ? many_groups(s, live) : some_groups(s, dtype, live);
  s.so_far().tensors.set("group_index", {dtype, {"G"}, std::move(counts)});
  s.can_break([](Case& c) { c.tensors.at("group_index").values.overrides.push_back({{-1}, -1}); });
}

std::optional<Named<int64_t>> dimensions(const Call& call) {
  const Tensor& grad_y = call.input("grad_y");
  if (grad_y.rank() == 0) return std::nullopt;
  Named<int64_t> dims;
  add_axes(dims, "T", leading(grad_y.shape));
  dims.set("H", grad_y.size(-1));
  if (const Tensor* groups = call.optional_input("group_index")) dims.set("G", groups->count());
  return dims;
}

void generate(CaseBuilder& s) {
  Draw& draw = s.draw();
  const DType dtype = s.dtype("dtype", kernel_floats());
  const std::optional<double> limit = number_of(s.attribute(
      "clamp_limit", {Value(), Value(), Value(), Value(), 1.0, 0.5, 5.0, 7.0, 0.3, 100.0}));
  const auto axes =
      draw.one_of<int64_t>({1, 1, 1, 1, 2, 2, 3, draw.between(s.strays() ? 0 : 1, 7)});
  const std::vector<Expression> tokens =
      axis_names("T", s.is_expensive() ? std::clamp<int64_t>(axes, 1, 2) : axes);

  std::vector<Dim> dims =
      dims_like(tokens, {.may_be_empty = s.strays(), .weight = tokens.size() == 1 ? 2 : 1});
  if (tokens.size() == 2 && !s.strays()) dims.front().most = 31;
  // The widest rows that fit the unified buffer, by dtype and options.
  Dim width{"H", size_of(dtype), {2047, 2362, 2559, 2791, 3412, 3839, 4388}};
  if (!s.strays()) width.choices = {512, 768, 1024, 1536, 1792, 2048, 2560, 4096};
  width.may_be_empty = s.strays();
  dims.push_back(width);
  s.sizes(dims, 4);

  s.tensor("grad_y", dtype, tokens + "H", {.terms = s.size("H")});
  s.tensor("x", dtype, tokens + "2*H",
           {.scale = std::min(limit.value_or(2), 10.0), .edges = edges_of_x(dtype, limit)});
  const bool has_weight = s.has("weight");
  if (has_weight) {
    // Any shape with one element for each row is legal.
    const std::vector<Expression> flat = {Expression::product(tokens)};
    s.tensor("weight", s.dtype("weight_dtype", {DType::f32}),
             draw.one_of({tokens + "1", tokens + "1", tokens, flat}));
    s.can_break([](Case& c) { c.tensors.erase("y_origin"); });
  }
  if (has_weight || (s.strays() && draw.one_in(20)))
    s.tensor("y_origin", dtype, tokens + "H", {.terms = s.size("H")});
  if (s.has("group_index")) add_groups(s, s.product(tokens));
  s.can_break_attribute("clamp_limit", {-2.0, std::nan("")});
  s.documents_dense_only();
}

// The inputs of a call that cannot overflow, and how far a correct kernel may be from the truth.
class Inputs {
 public:
  static std::optional<Inputs> of(const Trial& trial) {
    const double x = trial.reach_of("x");
    const double width = static_cast<double>(trial.call.input("grad_y").size(-1));
    const auto floor = trial.underflow_within(
        4 * trial.reach_of("grad_y") *
        std::max(trial.reach_of("weight") * x * x, trial.reach_of("y_origin") * width));
    if (!floor || trial.call.input("grad_y").count() == 0) return std::nullopt;
    return Inputs(trial, *floor);
  }

  // The pair of x, and the weighted gradient, that element i of grad_x comes from.
  struct Point {
    bool is_da;
    double a;
    double b;
    double g;
    bool is_live;
  };

  Point at(int64_t i) const {
    const int64_t row = i / (2 * width);
    const int64_t column = i % width;
    return {i % (2 * width) < width, x_[2 * row * width + column],
            x_[(2 * row + 1) * width + column],
            grad_y_[row * width + column] * (weight_.empty() ? 1 : weight_[row]), row < live};
  }

  // No sigmoid is off by more than this, nor above 1.
  double grad_x_error(int64_t i) const {
    const Point p = at(i);
    const double a = std::abs(std::min(p.a, limit));
    const double sigmoid = (trial_.profile.accuracy.sigmoid + 3) * trial_.profile.unit();
    const double size = p.is_da ? 2 * (1 + a) * std::min(std::abs(p.b), limit) : a;
    return std::abs(p.g) * size * (sigmoid + trial_.growth(8)) * (1 + sigmoid) + floor_;
  }

  double grad_weight_error(int64_t row) const {
    double size = 0;
    for (int64_t i = row * width; i < (row + 1) * width; ++i)
      size += std::abs(grad_y_[i] * y_origin_[i]);
    return trial_.growth(static_cast<double>(width)) * size + floor_;
  }

  int64_t width;
  int64_t rows;
  int64_t live;
  double limit = HUGE_VAL;

 private:
  Inputs(const Trial& trial, double floor)
      : width(trial.call.input("grad_y").size(-1)),
        rows(trial.call.input("grad_y").count() / width),
        live(rows),
        trial_(trial),
        floor_(floor),
        grad_y_(trial.call.input("grad_y").values()),
        x_(trial.call.input("x").values()) {
    if (const Tensor* weight = trial.call.optional_input("weight")) {
      weight_ = weight->values();
      y_origin_ = trial.call.input("y_origin").values();
    }
    if (const auto* c = trial.call.optional_attribute<double>("clamp_limit"))
      limit = round_to(DType::f32, *c);
    if (const Tensor* groups = trial.call.optional_input("group_index")) {
      const std::vector<double> counts = groups->values();
      const double sum = std::accumulate(counts.begin(), counts.end(), 0.0);
      live = static_cast<int64_t>(std::min(sum, static_cast<double>(rows)));
    }
  }

  const Trial& trial_;
  double floor_;
  std::vector<double> grad_y_;
  std::vector<double> x_;
  std::vector<double> weight_;
  std::vector<double> y_origin_;
};

void matches_numerical_derivative(Trial& trial, const Inputs& in) {
  const auto forward = [&](double a, double b) {
    a = std::min(a, in.limit);
    return a / (1 + std::exp(-a)) * std::clamp(b, -in.limit, in.limit);
  };
  const Observed grad_x = trial.answer["grad_x"];
  for (int64_t i = 0; i < 2 * in.live * in.width; ++i) {
    const Inputs::Point p = in.at(i);
    const double point = p.is_da ? p.a : p.b;
    const double h = 0x1p-16 * std::max(1.0, std::abs(point));
    // The forward has a corner at the limit.
    if (std::abs(std::abs(point) - in.limit) <= h) continue;
    const double rise = p.is_da ? forward(p.a + h, p.b) - forward(p.a - h, p.b)
                                : forward(p.a, p.b + h) - forward(p.a, p.b - h);
    // The difference's own error, about 2^-32 of the same size, is inside the margin of growth().
    trial.expect_near(grad_x, i, p.g * rise / (2 * h), in.grad_x_error(i));
  }
}

void zero_where_masked(Trial& trial) {
  if (trial.call.optional_input("group_index") == nullptr &&
      is_none(trial.call.attributes.at("clamp_limit")))
    return;
  const std::optional<Inputs> in = Inputs::of(trial);
  if (!in) return;
  const Observed grad_x = trial.answer["grad_x"];
  for (int64_t i = 0; i < grad_x.count(); ++i) {
    const Inputs::Point p = in->at(i);
    if (!p.is_live || (p.is_da ? p.a : std::abs(p.b)) >= in->limit)
      trial.expect_near(grad_x, i, 0, 0);
  }
  if (!trial.answer.outputs.contains("grad_weight")) return;
  const Observed grad_weight = trial.answer["grad_weight"];
  for (int64_t row = in->live; row < in->rows; ++row) trial.expect_near(grad_weight, row, 0, 0);
}

// Row r of the twin's outputs must be `factor` times row source(r) of the call's.
void expect_rows(Trial& trial, const Inputs& in, const Call& twin, double factor,
                 const std::function<int64_t(int64_t)>& source = std::identity()) {
  const auto slack_at = [&](const Observed& output, int64_t i) {
    return 2 * factor * (output.name == "grad_x" ? in.grad_x_error(i) : in.grad_weight_error(i));
  };
  trial.expect_same_rows(twin, in.rows, slack_at, source, factor);
}

void scales_with_grad_y(Trial& trial, const Inputs& in) {
  const Tensor& grad_y = trial.call.input("grad_y");
  if (4 * trial.reach_of("grad_y") > highest_of(grad_y.dtype)) return;
  Call twin = trial.call;
  const std::vector<double> values = grad_y.values();
  twin.inputs.set("grad_y",
                  tabulate(grad_y.dtype, grad_y.shape, [&](int64_t i) { return 4 * values[i]; }));
  expect_rows(trial, in, twin, 4);
}

void only_group_total_matters(Trial& trial, const Inputs& in) {
  const Tensor* groups = trial.call.optional_input("group_index");
  if (groups == nullptr) return;
  const auto total = static_cast<double>(in.live);
  const double half = std::floor(total / 2);
  Call twin = trial.call;
  twin.inputs.set("group_index", groups->count() == 1
                                     ? Tensor::of(DType::int64, {3}, {half, 0, total - half})
                                     : Tensor::of(DType::int64, {1}, {total}));
  expect_rows(trial, in, twin, 1);
}

void rows_are_independent(Trial& trial, const Inputs& in) {
  if (in.live < 2) return;
  const auto reversed = [&](int64_t row) { return row < in.live ? in.live - 1 - row : row; };
  Call twin = trial.call;
  for (auto& [name, tensor] : twin.inputs) {
    if (name == "group_index") continue;
    const std::vector<double> values = tensor.values();
    const int64_t width = tensor.count() / in.rows;
    tensor = tabulate(tensor.dtype, tensor.shape,
                      [&](int64_t i) { return values[reversed(i / width) * width + i % width]; });
  }
  expect_rows(trial, in, twin, 1, reversed);
}

}  // namespace

Subject swiglu_group_quant_backward_subject() {
  return {swiglu_group_quant_backward(),
          generate,
          {{"numerical derivative", "grad_x agrees with a central difference of the forward",
            where_bounded(matches_numerical_derivative), false},
           {"zero where masked", "the gradient is 0 past the clamp and in masked rows",
            zero_where_masked, false},
           {"scales with grad_y", "4 * grad_y gives 4 times each output",
            where_bounded(scales_with_grad_y)},
           {"only the group total matters", "counts with the same sum give the same outputs",
            where_bounded(only_group_total_matters)},
           {"rows are independent", "reversing the live rows reverses the outputs",
            where_bounded(rows_are_independent)}},
          dimensions};
}

}  // namespace opsieve
