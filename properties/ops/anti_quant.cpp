#include <fmt/format.h>

#include <cmath>

#include "properties/catalog.h"
#include "properties/check/call_features.h"

namespace opsieve {
namespace {

int64_t values_per_element(DType dtype) {
  return dtype == DType::int32 ? 8 : dtype == DType::int4x2 ? 2 : 1;
}

// Every nibble at -8 or at 7, and -8 in the first or the last alone.
std::vector<double> edges_of_x(DType dtype) {
  if (dtype == DType::int32) return {-0x77777778, 0x77777777, 8, -0x1p31};
  if (dtype == DType::int4x2) return {0x88, 0x77, 0x08, 0x80};
  return {lowest_of(dtype), highest_of(dtype)};
}

// One element, one for each column or one for each row, in 1-D or in x's rank.
std::vector<Expression> draw_scale_shape(CaseBuilder& s, const std::vector<Expression>& rows,
                                         const Expression& columns) {
  const bool is_full =
      s.choose({"scale", Feature::Kind::form}, {"full", "broadcast"}) == Value("full");
  const bool may_be_per_row = s.aim() != Chip::a2 && !rows.empty();
  const size_t axis = is_full ? 0 : may_be_per_row ? 1 + s.draw().in_turn(2) : 1;
  const Expression extent = axis == 0 ? columns : axis == 1 ? "1" : rows.back();
  if (s.aim() == Chip::a2 || s.draw().percent(75)) return {extent};
  std::vector<Expression> shape(rows.size() + 1, "1");
  shape[shape.size() - (axis == 2 ? 2 : 1)] = extent;
  return shape;
}

std::optional<Named<int64_t>> dimensions(const Call& call) {
  const Tensor& x = call.input("x");
  const Tensor& scale = call.input("scale");
  if (x.rank() == 0) return std::nullopt;
  Named<int64_t> dims;
  add_axes(dims, "M", leading(x.shape));
  dims.set("L", x.size(-1) * values_per_element(x.dtype));
  add_own_extent(dims, "scale", scale.rank() > 0 ? scale.size(-1) : 1);
  return dims;
}

void generate(CaseBuilder& s) {
  Draw& draw = s.draw();
  std::vector<DType> sources = {DType::int8,  DType::int8,  DType::int8,  DType::int32,
                                DType::int32, DType::int32, DType::int4x2};
  if (s.aim() != Chip::a2)
    sources.insert(sources.end(), {DType::hifloat8, DType::e5m2, DType::e4m3fn});
  const DType dtype = s.dtype("dtype", sources);
  const bool is_plain_only = is_float8(dtype) && !s.strays();
  const DType scale_dtype =
      s.dtype("scale_dtype", {DType::f32, DType::f32, is_plain_only ? DType::f32 : DType::bf16});
  s.attribute("dst_dtype", {"f16", "bf16"});
  const int64_t packing = values_per_element(dtype);
  s.attribute("src_dtype",
              {Value(), Value(), std::string(name_of(packing > 1 ? DType::int4x2 : dtype))});
  s.attribute("sqrt_mode", {false, false, false, false, false, !is_plain_only});

  const int64_t many = s.is_expensive() ? 1 : draw.between(3, s.strays() ? 8 : 7);
  const auto rows = axis_names("M", draw.one_of<int64_t>({1, 1, 1, 1, 0, 2, 2, many}));
  std::vector<Dim> dims = dims_like(rows, {.may_be_empty = true});
  // In bytes of x or of y, and at the widest tiles.
  dims.push_back({.name = "L",
                  .element_bytes = draw.one_of<int64_t>({1, 2, 4}),
                  .thresholds = {128, 5696, 8960, 11392, 17920, 25088, 41984},
                  .multiple_of = packing,
                  .may_be_empty = true});
  s.sizes(dims);

  s.tensor("x", dtype, rows + Expression::parse(packing > 1 ? fmt::format("L/{}", packing) : "L"),
           {.edges = edges_of_x(dtype)});
  const std::vector<Expression> shape = draw_scale_shape(s, rows, "L");
  s.tensor("scale", scale_dtype, shape, {.scale = draw.one_of({1.0, 0.01, 100.0})});
  // An offset near -x cancels.
  if (s.has("offset"))
    s.tensor("offset", scale_dtype, shape, {.scale = 10, .edges = {-127, 128, 8, -7, 0.5}});

  s.can_break_attribute("dst_dtype", {"int8", "int32", int64_t{-10}});
  s.can_break_attribute("src_dtype", {"f16", dtype == DType::int8 ? "int4x2" : "int8"});
  if (dtype == DType::int4x2) s.documents_dense_only();
}

// What the laws share: y is off by a few roundings of itself, and by underflow.
struct Errors {
  // Empty if the call may overflow.
  static std::optional<Errors> of(const Trial& trial) {
    const double scale = trial.reach_of("scale");
    const double x = is_float8(trial.call.input("x").dtype) ? trial.reach_of("x") : 128;
    const auto floor = trial.underflow_within((x + trial.reach_of("offset")) * scale * scale);
    if (!floor) return std::nullopt;
    // A compute type narrower than the offset rounds it before it cancels.
    const bool rounds_offset = trial.profile.compute.precision < 24;
    return Errors{
        trial.growth(3),
        *floor + (rounds_offset ? trial.growth(3) * trial.reach_of("offset") * scale * scale : 0)};
  }

  double at(double y) const { return 2 * relative * std::abs(y) + floor; }

  double relative;
  double floor;
};

void expect_same_y(Trial& trial, const Call& twin) {
  if (const std::optional<Errors> e = Errors::of(trial))
    trial.expect_same_rows(twin, 1, [&](const Observed& y, int64_t i) { return 2 * e->at(y[i]); });
}

void int4_equals_int8(Trial& trial) {
  const Tensor x = trial.call.input("x").dense();
  if (values_per_element(x.dtype) == 1) return;
  Call twin = trial.call;
  twin.attributes.set("src_dtype", {});
  twin.inputs.set("x", tabulate(DType::int8, trial.call.outputs.at("y").shape, [&](int64_t i) {
                    const int nibble =
                        std::to_integer<int>(x.data()[i / 2]) / (i % 2 == 0 ? 1 : 16) % 16;
                    return nibble < 8 ? nibble : nibble - 16;
                  }));
  expect_same_y(trial, twin);
}

void no_offset_is_zeros(Trial& trial) {
  if (trial.call.inputs.contains("offset")) return;
  const Tensor& scale = trial.call.input("scale");
  Call twin = trial.call;
  twin.inputs.set("offset", fill(Recipe::constant(0), scale.dtype, scale.shape));
  expect_same_y(trial, twin);
}

void one_scale_is_broadcast(Trial& trial) {
  const Shape& y = trial.call.outputs.at("y").shape;
  if (trial.call.input("scale").count() != 1 || y.empty()) return;
  Call twin = trial.call;
  for (auto& [name, tensor] : twin.inputs) {
    if (name != "x" && tensor.count() == 1) tensor = tensor.reshape({1}).expand({y.back()}).dense();
  }
  expect_same_y(trial, twin);
}

// The call on int8 codes, with one scale and offset for each column, so that a column's are plain.
struct Columns {
  static std::optional<Columns> of(const Trial& trial) {
    const Shape& shape = trial.call.outputs.at("y").shape;
    if (shape.empty() || element_count(shape) == 0 || trial.call.input("scale").count() == 0)
      return std::nullopt;
    Columns columns{trial.call, shape};
    columns.call.attributes.set("src_dtype", {});
    columns.call.attributes.set("sqrt_mode", false);
    for (auto& [name, tensor] : columns.call.inputs) {
      if (name == "x") continue;
      const std::vector<double> values = tensor.values();
      tensor = tabulate(tensor.dtype, {shape.back()},
                        [&](int64_t i) { return values[i % values.size()]; });
      (name == "scale" ? columns.scales : columns.offsets) = tensor.values();
    }
    return columns;
  }

  double scale(int64_t i) const { return scales[i % shape.back()]; }
  double offset(int64_t i) const { return offsets.empty() ? 0 : offsets[i % shape.back()]; }

  std::optional<Answer> run(const Trial& trial, const std::function<double(int64_t)>& code_at) {
    call.inputs.set("x", tabulate(DType::int8, shape, code_at));
    return trial.rerun(call);
  }

  Call call;
  Shape shape;
  std::vector<double> scales;
  std::vector<double> offsets;
};

// Spread over all of int8 but its last value.
double some_code(int64_t i) { return static_cast<double>(i * 37 % 255 - 128); }

void is_monotonic(Trial& trial, const Errors& e) {
  std::optional<Columns> columns = Columns::of(trial);
  if (!columns) return;
  const auto lower = columns->run(trial, some_code);
  const auto higher = columns->run(trial, [](int64_t i) { return some_code(i) + 1; });
  if (!lower || !higher) return;
  const Observed low = (*lower)["y"];
  const Observed high = (*higher)["y"];
  for (int64_t i = 0; i < low.count(); ++i) {
    const double fall = columns->scale(i) >= 0 ? low[i] - high[i] : high[i] - low[i];
    const double slack = 2 * e.at(low[i]) + low.cast_error(i) + high.cast_error(i);
    trial.expect(low[i] == high[i] || fall <= slack, [&] {
      return fmt::format("{} for x = {}, and {} for the next x, with the scale {}", low.describe(i),
                         some_code(i), high[i], columns->scale(i));
    });
  }
}

void undoes_quantisation(Trial& trial, const Errors& e) {
  std::optional<Columns> columns = Columns::of(trial);
  // Past this an offset leaves f64 too few bits for the fraction of a step.
  if (!columns || trial.reach_of("offset") > 0x1p30) return;
  // Real numbers all over the range that each column can hold.
  const auto real = [&](int64_t i) {
    return (some_code(i) + static_cast<double>(i % 11) / 11 + columns->offset(i)) *
           columns->scale(i);
  };
  const auto answer = columns->run(trial, [&](int64_t i) {
    return columns->scale(i) == 0
               ? 0
               : std::nearbyint(real(i) / columns->scale(i) - columns->offset(i));
  });
  if (!answer) return;
  const Observed y = (*answer)["y"];
  for (int64_t i = 0; i < y.count(); ++i) {
    const double half_step = std::abs(columns->scale(i)) / 2;
    trial.expect_near(y, i, real(i), half_step + e.at(std::abs(real(i)) + half_step));
  }
}

}  // namespace

Subject anti_quant_subject() {
  return {
      anti_quant(),
      generate,
      {{"int4 equals int8", "packed int4 gives what its values give as int8", int4_equals_int8},
       {"no offset is zeros", "leaving offset out equals an offset of zeros", no_offset_is_zeros},
       {"one scale is its broadcast", "a one-element scale equals that scale in every column",
        one_scale_is_broadcast},
       {"monotonic", "y follows x in the direction of the scale", where_bounded(is_monotonic)},
       {"undoes quantisation", "quantising and then dequantising is off by at most half a step",
        where_bounded(undoes_quantisation)}},
      dimensions};
}

}  // namespace opsieve
