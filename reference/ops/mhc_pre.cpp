#include <cmath>

#include "core/util/lists.h"
#include "reference/bounds/exact.h"
#include "reference/bounds/reductions.h"
#include "reference/operator.h"

namespace opsieve {
namespace {

// HF32 keeps about 10 bits of an operand's fraction, and how it drops the rest is not known.
constexpr double kHf32Error = 0x1p-10;

// Also of a flawed call.
struct Sizes {
  explicit Sizes(const Call& call)
      : tokens(leading(call.input("x").shape, 2)),
        n(call.input("x").rank() >= 2 ? call.input("x").size(-2) : 1),
        d(call.input("x").rank() >= 1 ? call.input("x").size(-1) : 1),
        has_residual(call.input("alpha").count() != 2),
        k(has_residual ? n * n + 2 * n : 2 * n) {}

  Shape tokens;
  int64_t n;
  int64_t d;
  bool has_residual;
  int64_t k;
};

std::optional<Flaw> flaw(const Call& call) {
  const Sizes s(call);
  const Tensor* gamma = call.optional_input("gamma");
  if (!all_inputs(call, [](const Tensor& t) { return is_float(t.dtype); })) {
    return Flaw{"an input is not floating-point"};
  }
  if (call.input("x").rank() < 3) return Flaw{"x has fewer than 3 axes"};
  if (s.n * s.d == 0) return Flaw{"a token has no elements to take the mean of"};
  if (!is_one_of(call.input("alpha").shape, {{2}, {3}})) return Flaw{"alpha is not [2] or [3]"};
  if (call.input("phi").shape != Shape{s.k, s.n * s.d}) return Flaw{"phi is not [K, n*D]"};
  if (call.input("bias").shape != Shape{s.k}) return Flaw{"bias is not [K]"};
  if (gamma != nullptr && !is_one_of(gamma->shape, {{s.n, s.d}, {s.n * s.d}})) {
    return Flaw{"gamma is not [n, D]"};
  }
  if (!is_one_of(call.attribute<int64_t>("out_flag"), {0, 1}))
    return Flaw{"out_flag is not 0 or 1"};
  if (!is_one_of(call.attribute<int64_t>("inner_precise"), {0, 1})) {
    return Flaw{"inner_precise is not 0 or 1"};
  }
  return std::nullopt;
}

Omission omission(const Call& call, Chip chip) {
  const Sizes s(call);
  const Tensor& x = call.input("x");
  const Tensor* gamma = call.optional_input("gamma");
  if (!is_one_of(x.dtype, {DType::f16, DType::bf16})) return "x is not f16 or bf16";
  if (!all_inputs(call, [&](const Tensor& t) { return &t == &x || t.dtype == DType::f32; })) {
    return "a parameter is not f32";
  }
  if (x.rank() > 4) return "x has more than 4 axes";
  if (x.count() == 0) return "x is empty";
  if (gamma != nullptr && gamma->rank() != 2) return "gamma is flat";
  for (const char* name : {"norm_eps", "hc_eps"}) {
    const double eps = round_to(DType::f32, call.attribute<double>(name));
    if (!(eps > 0 && std::isfinite(eps))) return "an eps is not a positive number";
  }
  if (chip == Chip::a2) return "its aclnn page lists only the 950, though the A2 has a kernel";
  if (!is_one_of(s.n, {4, 6, 8})) return "n is not 4, 6 or 8";
  if (s.d % 16 != 0 || s.d > 16384) return "D is not a multiple of 16 up to 16384";
  return std::nullopt;
}

Named<OutputSpec> outputs(const Call& call) {
  const Sizes s(call);
  Named<OutputSpec> specs = {{"h_in", {call.input("x").dtype, s.tokens + Shape{s.d}}},
                             {"h_post", {DType::f32, s.tokens + Shape{s.n}}}};
  if (s.has_residual) specs.set("h_res", {DType::f32, s.tokens + Shape{s.n, s.n}});
  if (call.attribute<int64_t>("out_flag") != 0) {
    specs.set("inv_rms", {DType::f32, s.tokens});
    specs.set("h_mix", {DType::f32, s.tokens + Shape{s.k}});
    specs.set("h_pre", {DType::f32, s.tokens + Shape{s.n}});
  }
  return specs;
}

// With two alphas, the 950's kernel and the aclnn page add hc_eps to h_post. The A2's kernel and
// torch_npu's page do not. An invariant rules out the values between the two.
Bounded with_or_without(const Arithmetic& f, const Bounded& gate, const Bounded& eps) {
  const Bounded sum = f.sum({gate, eps});
  Bounded both(sum.size());
  for (int64_t i = 0; i < both.size(); ++i) both.set(i, exact::either(gate[i], sum[i]));
  return both;
}

// For a block of tokens. Each stream is [tokens, D], and its gate has a lane for each token.
void h_in_formula(const std::vector<Tensor>& streams, const std::vector<SharedValue>& h_pre,
                  Span tokens, const Arithmetic& bounds, Results& results) {
  const Tensor& h_in = results.output("h_in");
  const int64_t d = h_in.size(-1);
  const int64_t first = tokens.begin * d;
  const auto mix = [&](const auto& f, Span span) {
    const auto terms = terms_of_each(f, span.count, std::ssize(streams), [&](int64_t i) {
      return f.term({repeat_lanes(h_pre[i].in(f), d, {span.begin - first, span.count}),
                     f.load(streams[i], span)});
    });
    results.expect(h_in, span, f.total(terms));
  };
  for (const Span part : blocks(tokens.count * d))
    results.block(bounds, h_in, {first + part.begin, part.count}, mix);
}

// Each lane is a token.
void formula(const Call& call, Chip, const Arithmetic& bounds, Results& all_results) {
  const Sizes s(call);
  const int64_t count = element_count(s.tokens);
  const Tensor x = call.input("x").reshape({count, s.n, s.d});
  const Tensor v = x.reshape({count, s.n * s.d});
  std::vector<Tensor> streams(s.n);
  for (int64_t i = 0; i < s.n; ++i) streams[i] = x.select(1, i);
  const MatrixProduct mix{v, call.optional_input("gamma"), call.input("phi"),
                          call.attribute<int64_t>("inner_precise") == 1 ? kHf32Error : 0};
  const Bounded norm_eps = bounds.constant(call.attribute<double>("norm_eps"));
  const double hc_eps = call.attribute<double>("hc_eps");
  const auto pre_gate = [&](const auto& g, const auto& z) {
    return g.sum({g.sigmoid(z), g.constant(hc_eps)});
  };
  const Bounded per_element = bounds.constant(1 / static_cast<double>(s.n * s.d));

  const auto of_tokens = [&](const auto& f, Span tokens, Results& results) {
    const auto expect = [&](std::string_view name, int64_t column, const Bounded& expected) {
      if (!call.outputs.contains(name)) return;
      const Tensor& output = results.output(name);
      results.expect(output.reshape({count, output.count() / count}).select(1, column), tokens,
                     expected);
    };
    const Bounded mean_square = f.total(terms_along_rows(f, {v, v}, tokens), {per_element});
    const Bounded inv_rms = f.rsqrt(f.sum({mean_square, norm_eps}));
    expect("inv_rms", 0, inv_rms);

    std::vector<SharedValue> h_pre;
    for (const Span columns : blocks(s.k, 128)) {
      int64_t k = columns.begin;
      for (const Terms& h_mix : terms_of_product(f, mix, tokens, columns)) {
        expect("h_mix", k, f.total(h_mix));
        const Bounded alpha = f.constant(call.input("alpha").at(std::min<int64_t>(k / s.n, 2)));
        const Bounded z =
            f.sum({f.total(h_mix, {inv_rms, alpha}), f.constant(call.input("bias").at(k))});
        if (k < s.n) {
          expect("h_pre", k, h_pre.emplace_back(f, z, pre_gate).in(f));
        } else if (k < 2 * s.n) {
          Bounded h_post = f.product({f.constant(2), f.sigmoid(z)});
          if (!s.has_residual) h_post = with_or_without(f, h_post, f.constant(hc_eps));
          expect("h_post", k - s.n, h_post);
        } else {
          expect("h_res", k - 2 * s.n, z);
        }
        ++k;
      }
    }

    h_in_formula(streams, h_pre, tokens, f, results);
  };
  all_results.each_block_of_rows(bounds, count, s.n * s.d, of_tokens);
}

}  // namespace

Operator mhc_pre() { return {schema_of("mhc_pre"), flaw, omission, outputs, formula}; }

}  // namespace opsieve
