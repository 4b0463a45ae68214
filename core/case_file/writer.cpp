#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "core/case_file/case_file.h"

namespace opsieve {
namespace {

// Longer literals go to a .npy file.
constexpr int64_t kMaxListedElements = 16384;

// The shortest decimal, or the bits where no decimal gives them back: a NaN with a payload, or an
// int64 past 2^53.
Json element_json(DType dtype, const std::byte* element) {
  const double value = decode(dtype, element);
  std::array<std::byte, 8> read_back{};
  encode(dtype, value, read_back.data());
  if (std::memcmp(read_back.data(), element, size_of(dtype)) != 0) {
    uint64_t bits = 0;
    std::memcpy(&bits, element, size_of(dtype));
    return Json(fmt::format("{:#x}", bits));
  }
  if (value == 0) return Json(value);
  return Json(parse_value(format_number(dtype, value)));
}

Json literal_json(const std::string& name, const Tensor& values, const TensorStore& store) {
  if (store && values.count() > kMaxListedElements)
    return std::move(Json::object().set("file", store(name, values)));
  Json list = Json::array();
  for (int64_t i = 0; i < values.count(); ++i)
    list.add(element_json(values.dtype, values.address(i)));
  return list;
}

// Overrides are written where they land, since the tensor may have shrunk from under them.
Json overrides_json(const TensorSpec& spec, const Shape& shape) {
  Json list = Json::array();
  for (Override change : spec.values.overrides) {
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      change.at[axis] = std::clamp(change.at[axis], -shape[axis], shape[axis] - 1);
    }
    Json entry = Json::object();
    entry.set("at", Json::array_of(change.at)).set("value", round_to(spec.dtype, change.value));
    list.add(std::move(entry));
  }
  return list;
}

Json ridges_json(const std::vector<Ridge>& ridges) {
  Json list = Json::array();
  for (const Ridge& ridge : ridges) {
    Json entry = Json::object();
    entry.set("axis", ridge.axis).set("start", ridge.start).set("length", ridge.length);
    if (ridge.shift != 0) entry.set("shift", ridge.shift);
    entry.set("height", ridge.height);
    if (ridge.slope != 0) entry.set("slope", ridge.slope);
    list.add(std::move(entry));
  }
  return list;
}

Json recipe_json(const TensorSpec& spec, const Shape& shape) {
  const Recipe& recipe = spec.values;
  const RecipeWords& words = words_of(recipe.kind);
  Json json = Json::object();
  json.set("recipe", std::string(words.name));
  if (!words.first.empty()) json.set(words.first, recipe.first);
  if (!words.second.empty()) json.set(words.second, recipe.second);
  if (recipe.seed != 0) json.set("seed", int64_t{recipe.seed});
  if (recipe.density != 1) json.set("density", recipe.density);
  if (!recipe.specials.empty()) {
    json.set("specials", Json::array_of(recipe.specials))
        .set("special_share", recipe.special_share);
  }
  if (!recipe.ridges.empty()) json.set("ridges", ridges_json(recipe.ridges));
  if (!recipe.overrides.empty() && element_count(shape) > 0) {
    json.set("overrides", overrides_json(spec, shape));
  }
  return json;
}

Json layout_json(const Layout& layout) {
  Json json = Json::object();
  if (!layout.order.empty()) json.set("order", Json::array_of(layout.order));
  if (!layout.step.empty()) json.set("step", Json::array_of(layout.step));
  if (!layout.padding.empty()) json.set("padding", Json::array_of(layout.padding));
  if (layout.offset != 0) json.set("offset", layout.offset);
  return json;
}

void add_domain(const Domain& domain, Json& json) {
  if (const auto& ends = domain.within)
    json.set("within", Json::array_of(std::array{ends->first, ends->second}));
  if (!domain.coordinates.empty()) {
    json.set("below", Json::array_of(transformed(domain.coordinates, &Expression::text)));
  } else if (domain.below) {
    json.set("below", domain.below->text());
  }
  if (domain.distinct != Domain::Distinct::no)
    json.set("distinct", domain.distinct == Domain::Distinct::in_a_row ? "row" : "all");
  if (domain.has_none) json.set("none", true);
  if (const auto& paging = domain.paging)
    json.set("lengths", paging->lengths).set("block", paging->block.text());
  if (const auto& window = domain.window) {
    Json sides = Json::object();
    if (window->before) sides.set("before", window->before->text());
    if (window->after) sides.set("after", window->after->text());
    if (window->is_from_end) sides.set("from_end", true);
    json.set("window", std::move(sides));
  }
  if (domain.has_open_rows) json.set("open_rows", true);
  if (domain.is_cumulative) json.set("cumulative", true);
}

Json tensor_json(const std::string& name, const TensorSpec& spec, const Shape& shape,
                 const TensorStore& store) {
  Json extents = Json::array();
  for (const Expression& extent : spec.shape) {
    const Value number = parse_value(extent.text());
    extents.add(std::holds_alternative<int64_t>(number) ? number : Value(extent.text()));
  }
  Json json = Json::object();
  json.set("dtype", std::string(name_of(spec.dtype))).set("shape", std::move(extents));
  if (spec.layout != Layout()) json.set("layout", layout_json(spec.layout));
  add_domain(spec.domain, json);
  const Shape stored = stored_shape(spec.layout, shape);
  json.set("values", spec.values.kind == Recipe::Kind::literal
                         ? literal_json(name, fill(spec.values, spec.dtype, stored), store)
                         : recipe_json(spec, stored));
  return json;
}

template <class T>
void set_all(Json& json, std::string_view key, const Named<T>& values) {
  if (values.empty()) return;
  Json members = Json::object();
  for (const auto& [name, value] : values) members.set(name, Value(value));
  json.set(key, std::move(members));
}

}  // namespace

Json case_json(const Case& c, const TensorStore& store) {
  Json json = Json::object();
  json.set("opsieve_case", kCaseFormatVersion).set("operator", c.op);
  if (!c.note.empty()) json.set("note", c.note);
  set_all(json, "dims", c.dims);
  set_all(json, "attributes", c.attributes);
  Json tensors = Json::object();
  for (const auto& [name, shape] : shapes_of(c, INT64_MAX)) {
    tensors.set(name, tensor_json(name, c.tensors.at(name), shape, store));
  }
  json.set("tensors", std::move(tensors));
  return json;
}

}  // namespace opsieve
