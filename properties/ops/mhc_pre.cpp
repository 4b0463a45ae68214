#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "properties/catalog.h"
#include "properties/check/call_features.h"

namespace opsieve {
namespace {

std::optional<Named<int64_t>> dimensions(const Call& call) {
  const Tensor& x = call.input("x");
  if (x.rank() < 3) return std::nullopt;
  Named<int64_t> dims;
  add_axes(dims, "T", leading(x.shape, 2));
  dims.set("n", x.size(-2));
  dims.set("D", x.size(-1));
  dims.set("A", call.input("alpha").count());
  return dims;
}

void generate(CaseBuilder& s) {
  Draw& draw = s.draw();
  const bool on_a2 = s.aim() == Chip::a2;
  const DType dtype = s.dtype("dtype", {DType::bf16, DType::f16});
  const DType parameters = s.dtype("parameter_dtype", {DType::f32});
  // Only an eps that is large beside the values shows whether it is used, and where.
  s.attribute("norm_eps", {1e-6, 1e-6, 1e-5, 1e-12, 0.25, 3.0, s.strays() ? 0.0 : 1e-3});
  s.attribute("hc_eps", {1e-6, 1e-6, 1e-3, 0.25, s.strays() ? 0.0 : 1e-5});
  s.attribute("out_flag", {int64_t{1}, int64_t{1}, int64_t{on_a2 ? 1 : 0}});
  s.attribute("inner_precise",
              {int64_t{0}, int64_t{0}, int64_t{0}, int64_t{0}, int64_t{on_a2 ? 0 : 1}});

  const std::vector<Expression> tokens = axis_names("T", draw.percent(30) ? 2 : 1);
  // Where decode ends and prefill changes its tiling.
  const Dim token{.thresholds = {16, 32, 128, 256, 512, 1536, 7168, 8192, 9216, 10240},
                  .may_be_empty = s.strays(),
                  .weight = tokens.size() == 1 ? 2 : 1};
  std::vector<Dim> dims = dims_like(tokens, token);
  const std::vector<int64_t> choices = s.strays() ? std::vector<int64_t>{1, 2, 2, 3, 4, 4, 5, 8}
                                       : on_a2    ? std::vector<int64_t>{4}
                                                  : std::vector<int64_t>{4, 4, 6, 8};
  const auto streams = static_cast<int64_t>(std::clamp(
      number_of(s.choose("n", {choices.begin(), choices.end()})).value_or(1), 1.0, 1024.0));
  s.derive("n", streams);
  Dim width{"D", size_of(dtype), {64, 96, 128, 256, 512, 1024, 5120}};
  width.multiple_of = s.strays() ? 1 : on_a2 ? 128 : 16;
  // phi grows with the cube of n, however few the tokens are.
  const int64_t affordable =
      std::min(8 * s.budget(), int64_t{1} << 24) / (streams * streams * (streams + 2));
  width.most = std::clamp<int64_t>(affordable, 2 * width.multiple_of,
                                   on_a2        ? 100000
                                   : s.strays() ? INT64_MAX
                                                : 16384);
  dims.push_back(width);
  s.sizes(dims, 2, streams);

  const int64_t terms = s.size("n") * s.size("D");
  // With two alphas there is no residual mix.
  const Value alphas = s.choose("A", {int64_t{3}, int64_t{3}, int64_t{2}});
  s.derive("A", alphas == Value(int64_t{2}) ? 2 : 3);
  static const Expression kRows = "2*n+(A-2)*n*n";
  s.tensor("x", dtype, tokens + "n" + "D", {.terms = terms});
  // So that the gates are not saturated.
  const double unit_product =
      std::ldexp(1.0, -std::ilogb(static_cast<double>(std::max<int64_t>(terms, 1))) / 2);
  s.tensor("phi", parameters, {kRows, "n*D"}, {.scale = unit_product, .terms = terms});
  TensorSpec& alpha = s.tensor("alpha", parameters, {"A"}, {.scale = 0.5});
  if (alpha.values.kind == Recipe::Kind::integers && draw.percent(70)) {
    alpha.values = {Recipe::Kind::uniform, unit_product / 16, unit_product / 2, draw.seed()};
  }
  s.tensor("bias", parameters, {kRows}, {.edges = {-104, -88.5, -17, 17, 88.5, 89}});
  if (s.has("gamma")) s.tensor("gamma", parameters, {"n", "D"});

  s.can_break_attribute("out_flag", {int64_t{2}, int64_t{-1}});
  s.can_break_attribute("inner_precise", {int64_t{2}, int64_t{-1}});
}

// How far a correct kernel's outputs may be from the truth, for a call that cannot overflow. By
// Cauchy and Schwarz no projection of a normalised token passes sqrt(nD) |gamma * phi[k]|, so the
// matrix product itself is never computed here.
class Errors {
 public:
  static std::optional<Errors> of(const Trial& trial) {
    const Call& call = trial.call;
    const double norm_eps = call.attribute<double>("norm_eps");
    const double hc_eps = call.attribute<double>("hc_eps");
    if (!(norm_eps > 1e-20 && norm_eps < 1e6 && hc_eps >= 0 && hc_eps < 1e3) ||
        call.input("x").count() == 0)
      return std::nullopt;
    // With room for an x that is twice as large.
    const double x = 2 * trial.reach_of("x");
    const double weights = trial.reach_of("gamma") * trial.reach_of("phi") *
                           trial.reach_of("alpha") * (1 + 1 / std::sqrt(norm_eps));
    const auto terms = static_cast<double>(call.input("phi").size(1));
    const auto floor = trial.underflow_within(terms * x * std::max(x, weights) * (1 + hc_eps) +
                                              trial.reach_of("bias"));
    if (!floor || *floor > norm_eps / 4 || trial.growth(2 * terms) > 0.25) return std::nullopt;
    return Errors(trial, *floor);
  }

  // Of element i of an output. `drift` is a further relative error of the normalised projections.
  double at(std::string_view output, int64_t i, double drift = 0) const {
    const auto k = std::ssize(projection_);
    if (output == "inv_rms") return relative_ / std::sqrt(mean_square[i] + norm_eps);
    if (output == "h_mix")
      return relative_ * std::sqrt(mean_square[i / k]) * projection_[i % k] + floor_;
    if (output == "h_res") return of_logit(2 * n + i % (n * n), drift);
    if (output == "h_pre") return of_gate(i % n, drift);
    if (output == "h_post") return 2 * of_gate(n + i % n, drift);
    double error = 0;
    for (int64_t stream = 0; stream < n; ++stream) {
      error += std::abs(x[(i / d * n + stream) * d + i % d]) *
               (of_gate(stream, drift) + trial_.growth(static_cast<double>(n)) * (2 + hc_eps));
    }
    return error + floor_;
  }

  // Of a sigmoid plus hc_eps, whatever its argument.
  double of_sigmoid() const {
    return (trial_.profile.accuracy.sigmoid + 3) * trial_.profile.unit() +
           trial_.growth(2) * (1 + hc_eps);
  }

  int64_t n;
  int64_t d;
  double norm_eps;
  double hc_eps;
  std::vector<double> x;
  std::vector<double> mean_square;

 private:
  Errors(const Trial& trial, double floor)
      : n(trial.call.input("x").size(-2)),
        d(trial.call.input("x").size(-1)),
        norm_eps(trial.call.attribute<double>("norm_eps")),
        hc_eps(trial.call.attribute<double>("hc_eps")),
        x(trial.call.input("x").values()),
        mean_square(x.size() / (n * d)),
        trial_(trial),
        floor_(floor),
        alpha_(trial.call.input("alpha").values()),
        bias_(trial.call.input("bias").values()),
        projection_(bias_.size()) {
    const auto terms = static_cast<double>(n * d);
    for (size_t i = 0; i < x.size(); ++i) mean_square[i / (n * d)] += x[i] * x[i] / terms;
    const Tensor* given = trial.call.optional_input("gamma");
    const std::vector<double> gamma =
        given != nullptr ? given->values() : std::vector<double>(n * d, 1);
    const std::vector<double> phi = trial.call.input("phi").values();
    for (size_t k = 0; k < projection_.size(); ++k) {
      for (int64_t j = 0; j < n * d; ++j) {
        const double weight = phi[k * n * d + j] * gamma[j];
        projection_[k] += weight * weight;
      }
      projection_[k] = std::sqrt(terms * projection_[k]);
    }
    // The dot product's own sum, that of the squares, their underflow, and HF32's operands.
    const bool is_hf32 = trial.call.attribute<int64_t>("inner_precise") == 1;
    relative_ = trial.growth(2 * terms + 8 + trial.profile.accuracy.rsqrt) + floor / norm_eps +
                (is_hf32 ? 0x1p-8 : 0);
  }

  double of_logit(int64_t k, double drift) const {
    const double size = std::abs(alpha_[std::min<int64_t>(k / n, 2)]) * projection_[k];
    return size * (relative_ + drift) + trial_.growth(1) * (size + std::abs(bias_[k])) + floor_;
  }

  // The sigmoid's slope is at most a quarter.
  double of_gate(int64_t k, double drift) const {
    return std::min(of_logit(k, drift) / 4, 1.0) + of_sigmoid();
  }

  const Trial& trial_;
  double floor_;
  double relative_;
  std::vector<double> alpha_;
  std::vector<double> bias_;
  std::vector<double> projection_;
};

void gates_are_in_range(Trial& trial, const Errors& e) {
  const auto expect_range = [&](const char* name, double low, double size) {
    if (!trial.answer.outputs.contains(name)) return;
    const Observed gate = trial.answer[name];
    for (int64_t i = 0; i < gate.count(); ++i)
      trial.expect_near(gate, i, low + size / 2, size * (0.5 + e.of_sigmoid()));
  };
  expect_range("h_pre", e.hc_eps, 1);
  expect_range("h_post", 0, trial.call.outputs.contains("h_res") ? 2 : 2 + e.hc_eps);
}

void h_post_has_one_form(Trial& trial, const Errors& e) {
  constexpr double kStep = 0.5;
  if (trial.call.outputs.contains("h_res")) return;
  Call twin = trial.call;
  twin.attributes.set("hc_eps", e.hc_eps + kStep);
  const std::optional<Answer> answer = trial.rerun(twin);
  if (!answer) return;
  const Observed before = trial.answer["h_post"];
  const Observed after = (*answer)["h_post"];
  // The first element that has not moved by `step`, or the count if all have.
  const auto first_unlike = [&](double step) {
    int64_t i = 0;
    while (i < after.count() && std::abs(after[i] - before[i] - step) <=
                                    2 * e.at("h_post", i) + trial.growth(2) * (3 + e.hc_eps)) {
      ++i;
    }
    return i;
  };
  const int64_t unlike = std::max(first_unlike(0), first_unlike(kStep));
  trial.expect(unlike == after.count(), [&] {
    return fmt::format(
        "{} becomes {:.6g} when hc_eps grows by {}, so h_post as a whole neither "
        "stays nor grows by that much",
        before.describe(unlike), after[unlike], kStep);
  });
}

void h_in_is_weighted_sum(Trial& trial) {
  const std::optional<Errors> e =
      trial.answer.outputs.contains("h_pre") ? Errors::of(trial) : std::nullopt;
  const auto floor =
      trial.underflow_within(trial.reach_of("x") * static_cast<double>(e ? e->n : 1));
  if (!e || !floor) return;
  const Observed h_pre = trial.answer["h_pre"];
  const Observed h_in = trial.answer["h_in"];
  const double growth = trial.growth(static_cast<double>(e->n));
  for (int64_t i = 0; i < h_in.count(); ++i) {
    double sum = 0;
    double size = 0;
    for (int64_t row = i / e->d * e->n; row < (i / e->d + 1) * e->n; ++row) {
      const double term = h_pre[row] * e->x[row * e->d + i % e->d];
      sum += term;
      size += std::abs(term);
    }
    trial.expect_near(h_in, i, sum, growth * size + *floor);
  }
}

// Token t of the twin must give what token source(t) of the call gave, in every shared output.
void expect_same_outputs(Trial& trial, const Errors& e, const Call& twin,
                         const std::function<int64_t(int64_t)>& source = std::identity()) {
  const auto slack_at = [&](const Observed& output, int64_t i) { return 2 * e.at(output.name, i); };
  trial.expect_same_rows(twin, std::ssize(e.mean_square), slack_at, source);
}

void gates_ignore_scale(Trial& trial, const Errors& e) {
  const Tensor& x = trial.call.input("x");
  if (2 * trial.reach_of("x") > highest_of(x.dtype)) return;
  Call twin = trial.call;
  twin.inputs.set("x", tabulate(x.dtype, x.shape, [&](int64_t i) { return 2 * e.x[i]; }));
  const std::optional<Answer> answer = trial.rerun(twin);
  for (const char* name : {"h_pre", "h_post", "h_res"}) {
    if (!answer || !answer->outputs.contains(name)) continue;
    const Observed before = trial.answer[name];
    const int64_t width = before.count() / std::ssize(e.mean_square);
    trial.expect_same((*answer)[name], before, [&](int64_t i) {
      // Doubling x is dividing norm_eps by four.
      const double mean = e.mean_square[i / width];
      const double drift = std::sqrt((mean + e.norm_eps) / (mean + e.norm_eps / 4)) - 1;
      return e.at(name, i) + e.at(name, i, drift);
    });
  }
}

void no_gamma_is_ones(Trial& trial, const Errors& e) {
  if (trial.call.inputs.contains("gamma")) return;
  Call twin = trial.call;
  twin.inputs.set("gamma", fill(Recipe::constant(1), DType::f32, {e.n, e.d}));
  expect_same_outputs(trial, e, twin);
}

void out_flag_changes_nothing_shared(Trial& trial, const Errors& e) {
  Call twin = trial.call;
  twin.attributes.set("out_flag", 1 - trial.call.attribute<int64_t>("out_flag"));
  expect_same_outputs(trial, e, twin);
}

void decode_equals_prefill(Trial& trial, const Errors& e) {
  constexpr int64_t kPrefill = 513;
  constexpr int64_t kMostElementsToGrow = 1 << 16;
  const auto tokens = std::ssize(e.mean_square);
  const int64_t width = e.n * e.d;
  // A few tokens become a prefill, where that is cheap; many become their last one alone.
  const int64_t count = tokens <= 2 && kPrefill * width <= kMostElementsToGrow ? kPrefill : 1;
  if (count == tokens) return;
  const auto source = [&](int64_t token) { return tokens - 1 - token % tokens; };
  const Tensor x = trial.call.input("x").reshape({tokens, e.n, e.d});
  Call twin = trial.call;
  const Tensor& other = twin.inputs.set("x", Tensor::empty(x.dtype, {count, e.n, e.d}));
  for (int64_t token = 0; token < count; ++token)
    other.select(0, token).copy_from(x.select(0, source(token)));
  expect_same_outputs(trial, e, twin, source);
}

}  // namespace

Subject mhc_pre_subject() {
  return {mhc_pre(),
          generate,
          {{"gates in range", "h_pre is in [hc_eps, 1 + hc_eps] and h_post in [0, 2 + hc_eps]",
            where_bounded(gates_are_in_range), false},
           {"h_post has one form", "with 2 alphas, hc_eps is added to all of h_post or to none",
            where_bounded(h_post_has_one_form)},
           {"h_in is the weighted sum", "h_in is x weighted by the device's own h_pre",
            h_in_is_weighted_sum, false},
           {"gates ignore scale", "2 * x gives the same gates, up to norm_eps",
            where_bounded(gates_ignore_scale)},
           {"no gamma is ones", "leaving gamma out equals a gamma of ones",
            where_bounded(no_gamma_is_ones)},
           {"out_flag only adds", "out_flag changes no output that both modes have",
            where_bounded(out_flag_changes_nothing_shared)},
           {"decode equals prefill", "a token's outputs do not depend on the batch around it",
            where_bounded(decode_equals_prefill)}},
          dimensions};
}

}  // namespace opsieve
