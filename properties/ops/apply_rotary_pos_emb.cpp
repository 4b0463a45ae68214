#include <fmt/format.h>

#include <cmath>

#include "core/util/lists.h"
#include "properties/catalog.h"
#include "properties/check/call_features.h"

namespace opsieve {
namespace {

// BSH is torch_npu's older name for BSND.
std::string_view axes_of(std::string_view layout) { return layout == "BSH" ? "BSND" : layout; }

// Orders the extents as the layout's letters do.
std::vector<Expression> arranged(std::string_view layout, const Expression& batch,
                                 const Expression& heads, const Expression& width) {
  std::vector<Expression> shape;
  for (const char letter : axes_of(layout)) {
    shape.push_back(letter == 'B'   ? batch
                    : letter == 'N' ? heads
                    : letter == 'D' ? width
                                    : Expression::symbol({letter}));
  }
  return shape;
}

std::optional<Named<int64_t>> dimensions(const Call& call) {
  const std::string_view letters = axes_of(call.attribute<std::string>("layout"));
  const auto has_its_rank = [&](const Tensor& t) { return t.shape.size() == letters.size(); };
  if (!is_one_of(letters, {"BSND", "SBND", "BNSD", "TND"}) || !all_inputs(call, has_its_rank))
    return std::nullopt;
  const Shape& query = call.input("query").shape;
  const Shape& key = call.input("key").shape;
  const Shape& cos = call.input("cos").shape;
  Named<int64_t> dims;
  for (size_t axis = 0; axis < letters.size(); ++axis) {
    if (letters[axis] == 'N') {
      dims.set("Nq", query[axis]);
      dims.set("Nk", key[axis]);
      continue;
    }
    if (query[axis] != key[axis]) return std::nullopt;
    dims.set(letters.substr(axis, 1), query[axis]);
    if (letters[axis] == 'B') add_own_extent(dims, "cos", cos[axis]);
  }
  dims.set("Dc", cos.back());
  return dims;
}

void generate(CaseBuilder& s) {
  Draw& draw = s.draw();
  const bool on_a2 = s.aim() == Chip::a2;
  const DType dtype = s.dtype("dtype", kernel_floats());
  using Options = std::vector<Value>;
  const std::string layout = format_value(s.attribute(
      "layout", on_a2 ? Options{"BSND", "TND"} : Options{"BSND", "SBND", "BNSD", "TND"}));
  const std::string mode = format_value(s.attribute(
      "rotary_mode", on_a2 ? Options{"half"} : Options{"half", "quarter", "interleave"}));
  const int64_t parts = mode == "quarter" ? 4 : 2;

  // A kernel works on one part of a head at a time, so that is what meets the 32-byte block.
  Dim width{"D",
            draw.one_of({size_of(dtype), std::max<int64_t>(size_of(dtype) / parts, 1)}),
            {64, 96, 128, 192, 256},
            parts};
  if (!s.strays()) width.most = 1024;
  if (on_a2) width.choices = {64, 128};
  // Head counts at which a row stops fitting the unified buffer, alone or as query and key
  // together.
  const Dim heads{"Nq",
                  size_of(dtype),
                  {38, 76, 95, 124, 152, 191, 248, 255},
                  1,
                  on_a2 && draw.percent(80) ? 76 : INT64_MAX};
  std::vector<Dim> dims = {{.name = layout == "TND" ? "T" : "S", .weight = 4}, heads, width};
  if (layout != "TND") dims.insert(dims.begin(), {"B"});
  for (Dim& dim : dims) dim.may_be_empty = s.strays();
  s.sizes(dims, 2);
  const int64_t query_heads = s.size("Nq");
  const bool swaps = draw.weighted_in_turn({2, 1}) == 1;
  const auto other_heads = draw.one_of<int64_t>(
      {query_heads, 1, (query_heads + 3) / 4, draw.between(1, query_heads), draw.between(1, 3)});
  s.derive("Nq", swaps ? other_heads : query_heads);
  s.derive("Nk", swaps ? query_heads : other_heads);

  const int64_t units = s.size("D") / parts;
  const bool is_partial = !on_a2 &&
                          s.choose(Feature::compound(Feature::Kind::difference, {"D", "Dc"}),
                                   {int64_t{0}, int64_t{0}, parts}) != Value(int64_t{0}) &&
                          units > 1;
  s.derive("Dc",
           parts * (is_partial ? draw.one_of({units / 2, units - 1, draw.between(1, units - 1)})
                               : units),
           parts);
  // The run's conditions may have asked for a wider table.
  if (s.size("Dc") > s.size("D"))
    s.derive("D", s.size("Dc") + (is_partial ? s.size("D") : 0), parts);
  const bool is_whole = s.size("Dc") == s.size("D") && !s.is_limited("Dc");
  if (is_whole) s.take("Dc");

  s.tensor("query", dtype, arranged(layout, "B", "Nq", "D"));
  s.tensor("key", dtype, arranged(layout, "B", "Nk", "D"));
  const bool is_shared = s.choose({"cos", Feature::Kind::form},
                                  {"full", "full", on_a2 ? "full" : "broadcast"}) != Value("full");
  const auto table = arranged(layout, is_shared ? "1" : "B", "1", is_whole ? "D" : "Dc");
  s.tensor("cos", dtype, table, {.scale = 0.7, .edges = {0, 1, -1}});
  s.tensor("sin", dtype, table, {.scale = 0.7, .edges = {0, 1, -1}});

  s.can_break_attribute("layout", {"BHSD", "NTD", ""});
  s.can_break_attribute("rotary_mode", {"full", ""});
  s.can_break([&draw, parts](Case& c) {
    // Both tables alike, so that only the width is wrong: wider than a head, or odd.
    const Expression wrong =
        Expression::parse(draw.percent(50) ? fmt::format("D+{}", parts) : "D-1");
    for (const char* name : {"cos", "sin"}) c.tensors.at(name).shape.back() = wrong;
  });
}

// Which elements of a head turn into each other, and tables that turn them by true angles.
class Rotations {
 public:
  // Empty if the call may overflow.
  static std::optional<Rotations> of(const Trial& trial) {
    const double reach = std::max(trial.reach_of("query"), trial.reach_of("key"));
    const auto floor = trial.underflow_within(4 * reach);
    // The outputs must fit their dtype too, since they are fed back.
    const double most = std::min(highest_of(trial.call.input("query").dtype),
                                 highest_of(trial.call.input("key").dtype));
    if (!floor || 4 * reach > most || trial.call.input("cos").count() == 0) return std::nullopt;
    return Rotations(trial, *floor);
  }

  // The call with each pair turned by `turns` times its own angle, plus `shift`.
  Call turning(double turns, double shift = 0) const {
    Call call = trial_.call;
    const auto angle = [&](int64_t i) {
      return turns * 0.7 * static_cast<double>(std::min(i, partner(i, width)) % 251) + shift;
    };
    for (const bool is_cos : {true, false}) {
      Tensor& table = call.inputs.at(is_cos ? "cos" : "sin");
      table = tabulate(table.dtype, table.shape,
                       [&](int64_t i) { return is_cos ? std::cos(angle(i)) : std::sin(angle(i)); });
    }
    return call;
  }

  // For element i of a tensor with heads of this size. Past the rotary width it is i itself.
  int64_t partner(int64_t i, int64_t head_size) const {
    const int64_t column = i % head_size;
    return column >= width ? i : column / part_ % 2 == 0 ? i + part_ : i - part_;
  }

  double pair_norm(const Observed& v, int64_t i) const {
    const int64_t j = partner(i, v.tensor.size(-1));
    return std::sqrt(v[i] * v[i] + (j == i ? 0 : v[j] * v[j]));
  }

  // How far one turn of a pair with this norm may land from a true rotation, as a distance: the
  // tables are rounded to their dtype, then come two operations and the cast.
  double error(double norm, DType dtype) const {
    const FloatFormat output = format_of(dtype);
    return 2 * (norm * (table_error_ + trial_.growth(2) + output.unit_roundoff()) + floor_ +
                output.smallest_subnormal());
  }

  int64_t width;

 private:
  Rotations(const Trial& trial, double floor)
      : width(trial.call.input("cos").size(-1)), trial_(trial), floor_(floor) {
    const auto& mode = trial.call.attribute<std::string>("rotary_mode");
    part_ = mode == "half" ? width / 2 : mode == "quarter" ? width / 4 : 1;
    for (const char* name : {"cos", "sin"}) {
      table_error_ =
          std::max(table_error_, format_of(trial.call.input(name).dtype).unit_roundoff());
    }
  }

  const Trial& trial_;
  double floor_;
  int64_t part_;
  double table_error_ = 0;
};

// Makes the call, and visits each element of query and key as the trial gave it and as it came
// back.
template <class Visit>
void each_turned(Trial& trial, const Call& call, Visit visit) {
  const std::optional<Answer> turned = trial.rerun(call);
  if (!turned) return;
  for (const char* name : {"query", "key"}) {
    const Observed before(name, trial.call.input(name));
    const Observed after = (*turned)[name];
    for (int64_t i = 0; i < after.count(); ++i) visit(before, after, i);
  }
}

void keeps_norms(Trial& trial, const Rotations& r) {
  each_turned(trial, r.turning(1, 0.3), [&](auto& before, auto& after, int64_t i) {
    const double norm = r.pair_norm(before, i);
    const double new_norm = r.pair_norm(after, i);
    trial.expect(std::abs(new_norm - norm) <= r.error(norm, after.tensor.dtype), [&] {
      return fmt::format("the pair of {} has the norm {:.6g} after a rotation, and {:.6g} before",
                         after.describe(i), new_norm, norm);
    });
  });
}

void turning_back_restores(Trial& trial, const Rotations& r) {
  const std::optional<Answer> turned = trial.rerun(r.turning(1, 0.3));
  if (!turned) return;
  Call back = r.turning(-1, -0.3);
  for (const auto& [name, output] : turned->outputs) back.inputs.set(name, output);
  each_turned(trial, back, [&](auto& before, auto& after, int64_t i) {
    trial.expect_near(after, i, before[i], 2 * r.error(r.pair_norm(before, i), after.tensor.dtype));
  });
}

void no_angle_is_identity(Trial& trial, const Rotations& r) {
  const FloatFormat& compute = trial.profile.compute;
  each_turned(trial, r.turning(0), [&](auto& before, auto& after, int64_t i) {
    const double size = std::abs(before[i]);
    const bool is_rounded = format_of(before.tensor.dtype).precision > compute.precision;
    const double rounding = is_rounded ? size * trial.growth(0) : 0;
    trial.expect_near(after, i, before[i], size < compute.smallest_normal() ? size : rounding);
  });
}

// Query and key share a position in one call. Moving it turns both alike, so the product of the
// first head of each stays.
void only_relative_position_matters(Trial& trial, const Rotations& r) {
  const Tensor& query = trial.call.input("query");
  const Tensor& key = trial.call.input("key");
  const auto axis =
      static_cast<int>(axes_of(trial.call.attribute<std::string>("layout")).find('N'));
  if (query.count() == 0 || key.count() == 0 ||
      query.select(axis, 0).shape != key.select(axis, 0).shape)
    return;
  // The key is 0.5 ahead of the query, at two different positions.
  std::vector<Observed> turned;
  for (const double angle : {0.0, 0.5, 2.0, 2.5}) {
    const std::optional<Answer> answer = trial.rerun(r.turning(1, angle));
    if (!answer) return;
    const char* name = turned.size() % 2 == 0 ? "query" : "key";
    turned.emplace_back(name, answer->outputs.at(name).select(axis, 0));
  }
  const Observed q("query", query.select(axis, 0));
  const Observed k("key", key.select(axis, 0));
  const int64_t size = query.size(-1);
  for (int64_t head = 0; head < q.count(); head += size) {
    double here = 0;
    double there = 0;
    double slack = 0;
    for (int64_t i = head; i < head + size; ++i) {
      here += turned[0][i] * turned[1][i];
      there += turned[2][i] * turned[3][i];
      const double q_norm = r.pair_norm(q, i);
      const double k_norm = r.pair_norm(k, i);
      // A pair is met twice, which covers both positions.
      slack += (q_norm + r.error(q_norm, query.dtype)) * (k_norm + r.error(k_norm, key.dtype)) -
               q_norm * k_norm;
    }
    trial.expect(std::abs(here - there) <= slack, [&] {
      return fmt::format("query . key is {:.6g} at one position and {:.6g} at another, in row {}",
                         here, there, head / size);
    });
  }
}

void layouts_agree(Trial& trial, const Rotations& r) {
  const double table = trial.reach_of("cos") + trial.reach_of("sin");
  const auto floor =
      trial.underflow_within(table * std::max(trial.reach_of("query"), trial.reach_of("key")));
  if (!floor) return;
  const std::string_view layout = axes_of(trial.call.attribute<std::string>("layout"));
  const auto convert = [&](const Tensor& t) {
    if (layout == "TND") return t.unflatten(0, {1, t.size(0)}).dense();
    return (layout == "SBND" ? t.move_axis(0, 1) : t.move_axis(1, 2)).dense();
  };
  Call twin = trial.call;
  twin.attributes.set("layout", layout == "BSND" ? "BNSD" : "BSND");
  for (auto& [name, tensor] : twin.inputs) tensor = convert(tensor);
  const std::optional<Answer> answer = trial.rerun(twin);
  if (!answer) return;
  for (const char* name : {"query", "key"}) {
    const Observed before(name, twin.input(name));
    trial.expect_same(
        (*answer)[name], {name, convert(trial.answer.outputs.at(name))},
        [&](int64_t i) { return 2 * (trial.growth(2) * table * r.pair_norm(before, i) + *floor); });
  }
}

}  // namespace

Subject apply_rotary_pos_emb_subject() {
  return {apply_rotary_pos_emb(),
          generate,
          {{"rotation keeps norms", "with the cos and sin of true angles, each pair keeps its norm",
            where_bounded(keeps_norms)},
           {"rotating back restores", "the opposite angles undo a rotation",
            where_bounded(turning_back_restores)},
           {"identity", "cos 1 and sin 0 change nothing", where_bounded(no_angle_is_identity)},
           {"relative position", "query . key depends only on the angle between them",
            where_bounded(only_relative_position_matters)},
           {"layouts agree", "another layout of the transposed inputs gives the transposed outputs",
            where_bounded(layouts_agree)}},
          dimensions};
}

}  // namespace opsieve
