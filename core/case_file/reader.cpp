#include <charconv>
#include <cmath>
#include <cstring>

#include "core/case_file/case_file.h"
#include "core/case_file/npy.h"
#include "core/util/error.h"
#include "core/util/files.h"
#include "core/util/lists.h"
#include "core/util/words.h"

namespace opsieve {
namespace {

void check_version(const Field& document) {
  const std::optional<Field> field = document.find("opsieve_case");
  if (!field) document.fail("opsieve_case: is missing, so this is not a case file");
  const int64_t version = field->integer();
  if (version > kCaseFormatVersion) {
    field->fail(fmt::format("version {} is newer than this opsieve, which reads up to version {}",
                            version, kCaseFormatVersion));
  }
  if (version < 1) field->fail("versions start at 1");
}

// A value that rounding would not merely blur, but change.
void check_fits(const Field& field, DType dtype, double value) {
  const double stored = round_to(dtype, value);
  const bool fits = is_integer(dtype) ? stored == value
                                      : std::isfinite(value) == std::isfinite(stored) &&
                                            std::isnan(value) == std::isnan(stored) &&
                                            (dtype != DType::e4m3fn || !(std::abs(value) > 464));
  if (!fits) field.fail(fmt::format("{} does not fit {}", value, dtype));
}

void read_element(const Field& field, DType dtype, std::byte* element) {
  if (field.is_text() && field.text().starts_with("0x")) {
    const std::string text = field.text();
    uint64_t bits = 0;
    const char* const last = text.data() + text.size();
    const auto [end, error] = std::from_chars(text.data() + 2, last, bits, 16);
    if (error != std::errc() || end != last || (bits >> 1 >> (8 * size_of(dtype) - 1)) != 0) {
      field.fail(fmt::format("is not the bits of a value of {}", dtype));
    }
    std::memcpy(element, &bits, size_of(dtype));
    return;
  }
  check_fits(field, dtype, field.number());
  encode(dtype, field.number(), element);
}

// A flat list in row-major order, or lists nested as the shape is.
void read_elements(const Field& list, const Tensor& into) {
  const bool nested = into.rank() > 1 && list.size() > 0 && list[0].is_list();
  const int64_t expected = nested ? into.size(0) : into.count();
  if (list.size() != static_cast<size_t>(expected)) {
    list.fail(fmt::format("has {} entries, but the shape {} needs {}", list.size(),
                          format_shape(into.shape), expected));
  }
  for (int64_t i = 0; i < expected; ++i) {
    if (nested) {
      read_elements(list[i], into.select(0, i));
    } else {
      read_element(list[i], into.dtype, into.address(i));
    }
  }
}

Tensor read_tensor_file(const Field& field, DType dtype, const Shape& shape,
                        const CaseContext& context) {
  const std::filesystem::path name = field.text();
  // A case from someone else must not be able to read, and then report, any file of the user's.
  if (name.empty() || name.is_absolute() || contains(name, "..")) {
    field.fail("must name a file in the case's folder or below it");
  }
  constexpr int64_t kHeaderAllowance = 1 << 16;
  const std::string bytes = field.blame(
      [&] { return read_file(context.folder / name, context.max_bytes + kHeaderAllowance); });
  return field.blame([&] { return from_npy(bytes, dtype, shape); });
}

const RecipeWords& read_recipe_name(const Field& name) {
  const auto* const found = std::ranges::find(kRecipeWords, name.text(), &RecipeWords::name);
  if (found != std::end(kRecipeWords)) return *found;
  const auto names = transformed(kRecipeWords, &RecipeWords::name);
  name.fail(fmt::format("is not a recipe{}; the recipes are {}", did_you_mean(name.text(), names),
                        join(names, ", ")));
}

// Each is applied to the whole tensor.
constexpr size_t kMostRidges = 16;

Ridge read_ridge(const Field& field) {
  field.allow_only({"axis", "start", "length", "shift", "height", "slope"});
  Ridge ridge;
  for (const auto& [key, number] :
       {std::pair("axis", &ridge.axis), std::pair("start", &ridge.start),
        std::pair("length", &ridge.length), std::pair("shift", &ridge.shift)}) {
    if (const auto given = field.find(key)) *number = given->integer();
  }
  if (const auto height = field.find("height")) ridge.height = height->number();
  if (const auto slope = field.find("slope")) ridge.slope = slope->number();
  return ridge;
}

Recipe read_computed_recipe(const Field& field) {
  const RecipeWords& words = read_recipe_name(field.at("recipe"));
  std::vector<std::string_view> keys = {"recipe",        words.first, words.second,
                                        "seed",          "density",   "specials",
                                        "special_share", "ridges",    "overrides"};
  std::erase(keys, "");
  field.allow_only(keys);
  const auto number = [&](std::string_view key, double otherwise) {
    const std::optional<Field> given = field.find(key);
    return given ? given->number() : otherwise;
  };
  Recipe recipe{words.kind, number(words.first, words.first_default),
                number(words.second, words.second_default)};
  recipe.density = number("density", 1);
  if (const auto seed = field.find("seed")) {
    if (!std::in_range<uint32_t>(seed->integer()))
      seed->fail(fmt::format("must be from 0 to {}", UINT32_MAX));
    recipe.seed = static_cast<uint32_t>(seed->integer());
  }
  if (field.find("specials") || field.find("special_share")) {
    recipe.specials = transformed(field.at("specials").items(), &Field::number);
    recipe.special_share = field.at("special_share").number();
  }
  recipe.ridges = transformed(field.items_at("ridges"), read_ridge);
  if (recipe.ridges.size() > kMostRidges)
    field.at("ridges").fail(fmt::format("has more than {} entries", kMostRidges));
  field.blame_inside([&] { check_recipe(recipe); });
  return recipe;
}

Override read_override(const Field& field, DType dtype, const Shape& shape) {
  field.allow_only({"at", "value"});
  Override change{field.at("at").integers(), field.at("value").number()};
  bool inside = change.at.size() == shape.size();
  for (size_t axis = 0; inside && axis < shape.size(); ++axis) {
    inside = change.at[axis] >= -shape[axis] && change.at[axis] < shape[axis];
  }
  if (!inside) field.at("at").fail("is not an element of the shape " + format_shape(shape));
  check_fits(field.at("value"), dtype, change.value);
  return change;
}

Recipe read_values(const Field& field, DType dtype, const Shape& shape,
                   const CaseContext& context) {
  if (field.is_list()) {
    Tensor values = Tensor::empty(dtype, shape);
    read_elements(field, values);
    return Recipe::of(std::move(values));
  }
  Recipe recipe;
  if (const auto file = field.find("file")) {
    field.allow_only({"file", "overrides"});
    recipe = Recipe::of(read_tensor_file(*file, dtype, shape, context));
  } else {
    recipe = read_computed_recipe(field);
  }
  for (const Field& item : field.items_at("overrides"))
    recipe.overrides.push_back(read_override(item, dtype, shape));
  return recipe;
}

Layout read_layout(const Field& field, int rank) {
  field.allow_only({"order", "step", "padding", "offset"});
  Layout layout;
  if (const auto order = field.find("order")) layout.order = order->integers();
  if (const auto step = field.find("step")) layout.step = step->integers();
  if (const auto padding = field.find("padding")) layout.padding = padding->integers();
  if (const auto offset = field.find("offset")) layout.offset = offset->integer();
  field.blame_inside([&] { check_layout(layout, rank); });
  return layout;
}

Expression read_extent(const Field& field) {
  if (!field.is_text()) return Expression::constant(field.integer());
  return field.blame([&] { return Expression::parse(field.text()); });
}

bool read_flag(const Field& object, std::string_view key) {
  const std::optional<Field> flag = object.find(key);
  if (flag && !std::holds_alternative<bool>(flag->scalar())) flag->fail("must be true or false");
  return flag && flag->scalar() == Value(true);
}

void read_rules_of_indices(const Field& tensor, Domain& domain) {
  const Field below = tensor.at("below");
  if (below.is_list()) {
    if (below.size() < 1 || below.size() > kMaxRank)
      below.fail(fmt::format("must have from 1 to {} extents", kMaxRank));
    domain.coordinates = transformed(below.items(), read_extent);
  }
  domain.below = below.is_list() ? Expression::product(domain.coordinates) : read_extent(below);
  if (const auto distinct = tensor.find("distinct")) {
    if (!is_one_of(distinct->text(), {"row", "all"})) distinct->fail(R"(must be "row" or "all")");
    domain.distinct =
        distinct->text() == "row" ? Domain::Distinct::in_a_row : Domain::Distinct::everywhere;
  }
  domain.has_none = read_flag(tensor, "none");
  if (tensor.find("lengths") || tensor.find("block"))
    domain.paging = {tensor.at("lengths").text(), read_extent(tensor.at("block"))};
}

Domain::Window read_window(const Field& field) {
  field.allow_only({"before", "after", "from_end"});
  Domain::Window window{.is_from_end = read_flag(field, "from_end")};
  if (const auto before = field.find("before")) window.before = read_extent(*before);
  if (const auto after = field.find("after")) window.after = read_extent(*after);
  return window;
}

// All but the values, which need the shape worked out first.
TensorSpec read_tensor_outline(const Field& field) {
  field.allow_only({"dtype", "shape", "layout", "values", "within", "below", "distinct", "none",
                    "lengths", "block", "window", "open_rows", "cumulative"});
  TensorSpec spec;
  const std::optional<DType> dtype = parse_dtype(field.at("dtype").text());
  if (!dtype) field.at("dtype").fail("is not a dtype; the dtypes are " + dtype_names());
  spec.dtype = *dtype;
  const Field shape = field.at("shape");
  if (shape.size() > kMaxRank) {
    shape.fail(fmt::format("has {} axes, past the limit of {}", shape.size(), kMaxRank));
  }
  for (const Field& extent : shape.items()) spec.shape.push_back(read_extent(extent));
  if (const auto layout = field.find("layout")) {
    spec.layout = read_layout(*layout, static_cast<int>(shape.size()));
  }
  spec.domain = read_domain(field);
  return spec;
}

template <class Argument>
std::vector<std::string_view> names_of(const std::vector<Argument>& arguments) {
  return transformed(arguments, [](const Argument& each) { return std::string_view(each.name); });
}

void read_dims(const Field& dims, const Schema& schema, Case& c) {
  for (const auto& [name, size] : dims.members()) {
    if (!is_identifier(name)) size.fail("is not a name: use letters, digits and _");
    if (schema.attribute(name) != nullptr) size.fail("is the name of an attribute");
    if (size.integer() < 0) size.fail("is negative");
    c.dims.set(name, size.integer());
  }
}

void read_attributes(const Field& attributes, const Schema& schema, Case& c) {
  attributes.allow_only(names_of(schema.attributes));
  for (const auto& [name, field] : attributes.members()) {
    const AttributeArgument& attribute = *schema.attribute(name);
    const Value value =
        attribute.type == AttributeArgument::Type::integers ? field.value() : field.scalar();
    c.attributes.set(name, field.blame([&] { return coerce(attribute, value); }));
  }
}

bool uses_sum(const TensorSpec& spec) {
  const auto has_sum = [](const Expression& extent) {
    return contains(transformed(extent.symbols(), &Expression::kind), Expression::Kind::sum);
  };
  return std::ranges::any_of(spec.shape, has_sum) ||
         std::ranges::any_of(spec.domain.extents(), has_sum);
}

void read_tensors(const Field& document, const Schema& schema, const CaseContext& context,
                  Case& c) {
  const Field tensors = document.at("tensors");
  tensors.allow_only(names_of(schema.tensors));
  Case without_sums = c;
  for (const TensorArgument& argument : schema.tensors) {
    const Value* attribute = c.attributes.find(argument.name);
    if (attribute != nullptr && !is_none(*attribute)) {
      if (const auto both = tensors.find(argument.name)) both->fail("is also in attributes");
    } else if (!argument.optional || tensors.find(argument.name)) {
      const TensorSpec& spec =
          c.tensors.set(argument.name, read_tensor_outline(tensors.at(argument.name)));
      if (const auto& paging = spec.domain.paging; paging && !schema.tensor(paging->lengths))
        tensors.at(argument.name).at("lengths").fail("is no tensor of " + schema.name);
      if (!uses_sum(spec)) without_sums.tensors.set(argument.name, spec);
    }
  }
  // The values of the tensors that are summed give the shapes of the rest.
  for (const bool summing : {false, true}) {
    const Named<Shape> shapes = document.blame_inside(
        [&] { return shapes_of(summing ? c : without_sums, context.max_bytes); });
    for (const auto& [name, shape] : shapes) {
      TensorSpec& spec = c.tensors.at(name);
      if (uses_sum(spec) != summing) continue;
      spec.values = read_values(tensors.at(name).at("values"), spec.dtype,
                                stored_shape(spec.layout, shape), context);
    }
  }
}

}  // namespace

Domain read_domain(const Field& tensor) {
  Domain domain;
  if (const auto ends = tensor.find("within")) {
    if (ends->size() != 2 || !((*ends)[0].number() <= (*ends)[1].number()))
      ends->fail("must be [least, greatest]");
    domain.within = {(*ends)[0].number(), (*ends)[1].number()};
  }
  for (const char* key : {"below", "distinct", "none", "lengths", "block"}) {
    if (!domain.below && tensor.find(key)) read_rules_of_indices(tensor, domain);
  }
  if (const auto window = tensor.find("window")) domain.window = read_window(*window);
  domain.has_open_rows = read_flag(tensor, "open_rows");
  domain.is_cumulative = read_flag(tensor, "cumulative");
  return domain;
}

Case read_case(const Field& document, const CaseContext& context) {
  check_version(document);
  document.allow_only(
      {"opsieve_case", "operator", "note", "dims", "attributes", "tensors", "finding"});
  const Field op = document.at("operator");
  const std::string op_name = op.text();
  const Schema& schema = *op.blame([&] { return &context.schema_of(op_name); });
  Case c{.op = schema.name};
  if (const auto note = document.find("note")) c.note = note->text();
  if (const auto dims = document.find("dims")) read_dims(*dims, schema, c);
  if (const auto attributes = document.find("attributes")) read_attributes(*attributes, schema, c);
  read_tensors(document, schema, context, c);
  return c;
}

}  // namespace opsieve
