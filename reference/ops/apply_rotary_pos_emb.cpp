#include "core/util/lists.h"
#include "reference/operator.h"

namespace opsieve {
namespace {

// A letter for each axis. BSH is torch_npu's older name for BSND, and has four axes too.
std::string_view axes_of(const Call& call) {
  const std::string_view layout = call.attribute<std::string>("layout");
  return layout == "BSH" ? "BSND" : layout;
}

// The head size must be a multiple of this.
int64_t parts_of(const Call& call) {
  return call.attribute<std::string>("rotary_mode") == "quarter" ? 4 : 2;
}

bool broadcasts(const Shape& from, const Shape& to) {
  for (size_t axis = 0; axis < from.size(); ++axis) {
    if (from[axis] != 1 && from[axis] != to[axis]) return false;
  }
  return true;
}

std::optional<Flaw> flaw(const Call& call) {
  const std::string_view layout = axes_of(call);
  const Tensor& cos = call.input("cos");
  if (!is_one_of(layout, {"BSND", "SBND", "BNSD", "TND"})) return Flaw{"the layout is unknown"};
  if (!is_one_of(call.attribute<std::string>("rotary_mode"), {"half", "quarter", "interleave"})) {
    return Flaw{"the mode is unknown"};
  }
  if (!all_inputs(call, [](const Tensor& t) { return is_float(t.dtype); })) {
    return Flaw{"an input is not floating-point"};
  }
  if (!all_inputs(call, [&](const Tensor& t) { return t.shape.size() == layout.size(); })) {
    return Flaw{"a rank is unlike the layout's", {Chip::ascend950}};
  }
  if (cos.shape != call.input("sin").shape) return Flaw{"cos is shaped unlike sin"};
  for (const Tensor* v : {&call.input("query"), &call.input("key")}) {
    if (!broadcasts(leading(cos.shape), v->shape)) return Flaw{"cos does not fit query and key"};
    if (cos.size(-1) > v->size(-1)) return Flaw{"cos is wider than a head"};
    if (v->overlaps_itself()) {
      return Flaw{"an input that is written in place overlaps itself", {Chip::a2, Chip::ascend950}};
    }
  }
  if (cos.size(-1) % parts_of(call) != 0) {
    return Flaw{"the rotary width does not divide into the mode's parts", {Chip::ascend950}};
  }
  return std::nullopt;
}

// A tensor's extents by the letters of the layout. T counts as S, with a batch of one.
struct Extents {
  Extents(const Call& call, std::string_view name) {
    const std::string_view layout = axes_of(call);
    for (size_t axis = 0; axis < layout.size(); ++axis) {
      const char letter = layout[axis];
      (letter == 'B'   ? b
       : letter == 'N' ? n
       : letter == 'D' ? d
                       : s) = call.input(name).shape[axis];
    }
  }

  int64_t b = 1;
  int64_t s = 1;
  int64_t n = 1;
  int64_t d = 1;
};

Omission a2_omission(const Call& call, const Extents& query, const Extents& key,
                     const Extents& cos) {
  if (!is_one_of(axes_of(call), {"BSND", "TND"})) return "the layout is not BSND or TND";
  if (call.attribute<std::string>("rotary_mode") != "half") return "the mode is not half";
  if (cos.d != query.d || !is_one_of(query.d, {64, 128})) return "D and Dc are not both 64 or 128";
  if (cos.b != query.b) return "cos is shared by the batch";
  const bool is_f16 = call.input("query").dtype == DType::f16;
  const int64_t most_heads = query.d == 128 ? (is_f16 ? 152 : 76) : (is_f16 ? 255 : 152);
  if (query.n + key.n > most_heads) return "the heads of a row may not fit the unified buffer";
  return std::nullopt;
}

Omission omission(const Call& call, Chip chip) {
  const DType dtype = call.input("query").dtype;
  if (!is_kernel_float(dtype) ||
      !all_inputs(call, [&](const Tensor& t) { return t.dtype == dtype; })) {
    return "the dtypes are not all f16, all bf16 or all f32";
  }
  if (!all_inputs(call, [](const Tensor& t) { return t.count() > 0; })) return "an input is empty";
  const Extents query(call, "query");
  const Extents key(call, "key");
  const Extents cos(call, "cos");
  if (key.b != query.b || key.s != query.s || key.d != query.d) {
    return "query and key differ in more than their heads";
  }
  if (cos.n != 1 || cos.s != query.s) return "cos has not one head for each position";
  if (chip == Chip::a2) return a2_omission(call, query, key, cos);
  if (query.d > 1024) return "D is above 1024";
  if (query.d % parts_of(call) != 0) return "D does not divide into the mode's parts";
  return std::nullopt;
}

Named<OutputSpec> outputs(const Call& call) {
  Named<OutputSpec> specs;
  for (const char* name : {"query", "key"}) {
    specs.set(name, {call.input(name).dtype, call.input(name).shape, true});
  }
  return specs;
}

void formula(const Call& call, Chip, const Arithmetic& bounds, Results& results) {
  const auto& mode = call.attribute<std::string>("rotary_mode");
  const int64_t width = call.input("cos").size(-1);
  // Every mode is some groups of two parts that rotate into each other.
  const Shape parts = mode == "half"      ? Shape{1, 2, width / 2}
                      : mode == "quarter" ? Shape{2, 2, width / 4}
                                          : Shape{width / 2, 2, 1};
  for (const char* name : {"query", "key"}) {
    const Tensor& input = call.input(name);
    const Tensor& output = results.output(name);
    const auto split = [&](const Tensor& t) {
      const Tensor rotary = t.slice(-1, 0, width).expand(leading(input.shape) + Shape{width});
      const Tensor pairs = rotary.unflatten(-1, parts);
      return std::array{pairs.select(-2, 0), pairs.select(-2, 1)};
    };
    const auto v = split(input);
    const auto cos = split(call.input("cos"));
    const auto sin = split(call.input("sin"));
    const auto rotated = split(output);
    results.each_block(bounds, rotated[0], [&](const auto& f, Span span) {
      const auto expect = [&](size_t part, const auto& own, const auto& rot) {
        results.expect(rotated[part], span,
                       f.sum({f.product({own, f.load(cos[part], span)}),
                              f.product({rot, f.load(sin[part], span)})}));
      };
      const auto v1 = f.load(v[0], span);
      const auto v2 = f.load(v[1], span);
      expect(0, v1, negative(v2));
      expect(1, v2, v1);
    });
    // The rest of the head stays. As a sum of one term, it may be flushed on its way through.
    const Tensor rest = input.slice(-1, width, input.size(-1) - width);
    const Tensor result = output.slice(-1, width, rest.size(-1));
    results.each_block(bounds, result, [&](const auto& f, Span span) {
      results.expect(result, span, f.sum({f.load(rest, span)}));
    });
  }
}

Profile chip_arithmetic(const Call& call, Chip chip, const Profile& usual) {
  const DType dtype = call.input("query").dtype;
  if (chip != Chip::a2) return usual;
  if (dtype == DType::f16) return usual.computing_in(DType::f16);
  Profile profile = usual;
  if (dtype == DType::bf16) profile.ties = Ties::away_from_zero;
  return profile;
}

}  // namespace

Operator apply_rotary_pos_emb() {
  return {schema_of("apply_rotary_pos_emb"), flaw, omission, outputs, formula, chip_arithmetic};
}

}  // namespace opsieve
