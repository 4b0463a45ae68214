#include "importing/conversion.h"

#include <algorithm>
#include <numeric>

#include "core/matching.h"
#include "core/util/lists.h"
#include "core/util/words.h"
#include "importing/sources.h"
#include "importing/values.h"
#include "importing/views.h"
#include "properties/edit/name_dimensions.h"

namespace opsieve::importing {
namespace {

namespace fs = std::filesystem;
using Role = TensorArgument::Role;

bool is_literal(const TensorSpec& spec) { return spec.values.kind == Recipe::Kind::literal; }

// CANN counts values of 4 bits one by one, and a case in bytes.
Shape packed_shape(const StatedTensor& stated) {
  Shape shape = stated.shape;
  const std::string dtype = lower_case(stated.dtype);
  if (!dtype.ends_with("int4") && !dtype.ends_with("_e2m1") && !dtype.ends_with("_e1m2"))
    return shape;
  if (shape.empty() || shape.back() % 2 != 0 || stated.offset != 0 ||
      layout_of(shape, stated.strides, 0) != Layout()) {
    throw InputError("{} must be dense, with an even last axis", stated.dtype);
  }
  shape.back() /= 2;
  return shape;
}

class Converter {
 public:
  Converter(BoundCall& call, const fs::path& folder, Reading reading, TensorFiles& files)
      : call_(call),
        op_(call.subject->op),
        folder_(folder),
        reading_(reading),
        files_(files),
        case_{.op = op_.schema.name} {}

  Case run() && {
    for (const AttributeArgument& attribute : op_.schema.attributes) {
      const Value* given = call_.attributes.find(attribute.name);
      const Value& value = given != nullptr ? *given : attribute.default_value;
      if (value != attribute.default_value || attribute.is_always_listed)
        case_.attributes.set(attribute.name, value);
    }
    each_input(&Converter::add_outline);
    // The sizes are known to be within the limit before anything is read or drawn.
    shapes_ = shapes_of(case_, files_.max_bytes());
    facts_ = closest_match(op_.schema, outline(case_, op_.schema, INT64_MAX)).facts;
    each_input(&Converter::add_values);
    make_consistent();
    // The limits change no value now. They keep the case in its operator's range as it is varied.
    for (auto& [name, spec] : case_.tensors)
      spec.domain.within = op_.schema.tensor(name)->domain.within;
    return with_schema_dims(case_, op_.schema);
  }

 private:
  void each_input(void (Converter::*step)(const TensorArgument&, const StatedTensor&)) {
    for (const TensorArgument& argument : op_.schema.tensors) {
      try {
        if (const StatedTensor* stated = call_.inputs.find(argument.name))
          (this->*step)(argument, *stated);
      } catch (const BadTensorFile&) {
        throw;
      } catch (const InputError& error) {
        throw InputError("{}: {}", argument.name, error.what());
      }
    }
  }

  void add_outline(const TensorArgument& argument, const StatedTensor& stated) {
    const std::optional<DType> dtype = stated_dtype(stated.dtype, Interface::cann);
    if (!dtype) throw InputError("{:?} is none of the dtypes {}", stated.dtype, dtype_names());
    TensorSpec spec{.dtype = *dtype,
                    .layout = layout_of(stated.shape, stated.strides, stated.offset)};
    spec.shape = constant_shape(packed_shape(stated));
    case_.tensors.set(argument.name, std::move(spec));
  }

  bool reads(const TensorArgument& argument, const StatedTensor& stated) {
    if (stated.file.empty() || (reading_ == Reading::counts && argument.role != Role::counts))
      return false;
    std::error_code ignored;
    if (reading_ == Reading::all || fs::exists(file_of(stated, folder_), ignored)) return true;
    add_once(call_.differences, "tensor files are missing, so their values are drawn");
    return false;
  }

  void add_values(const TensorArgument& argument, const StatedTensor& stated) {
    TensorSpec& spec = case_.tensors.at(argument.name);
    const Shape shape = stored_shape(spec.layout, shapes_.at(argument.name));
    spec.domain.is_cumulative = argument.is_cumulative.holds(facts_);
    if (stated.listed) {
      spec.values = recipe_listing(*stated.listed, spec.dtype, shape);
    } else if (reads(argument, stated)) {
      spec.values = Recipe::of(files_.read(file_of(stated, folder_), spec.dtype, shape));
    } else {
      const auto seed = static_cast<uint32_t>(&argument - op_.schema.tensors.data()) + 1;
      spec.values = recipe_for(within_declared(argument, stated), spec.dtype, shape, seed);
      spec.domain.within = argument.domain.within;
      const Domain& domain = argument.domain;
      if (domain.is_structured() || domain.has_open_rows || (domain.below && !stated.range))
        arrange_as(argument);
      if (argument.role == Role::counts) drawn_counts_.push_back(argument.name);
      return;
    }
    if (!spec.domain.is_cumulative) return;
    std::vector<double> counts = fill(spec.values, spec.dtype, shape).values();
    std::adjacent_difference(counts.begin(), counts.end(), counts.begin());
    spec.values = recipe_listing(counts, spec.dtype, shape);
  }

  // Values that are drawn from a range are hardly ever distinct, or a causal mask, by chance.
  void arrange_as(const TensorArgument& argument) {
    Domain& domain = case_.tensors.at(argument.name).domain = argument.domain;
    for (Expression* extent : domain.extents())
      *extent = Expression::constant(DomainFacts::of(facts_).extent(*extent));
    call_.differences.push_back(argument.name + " is arranged as the operator declares it");
  }

  StatedTensor within_declared(const TensorArgument& argument, StatedTensor stated) {
    if (!stated.range && argument.role == Role::counts) stated.range = {1, 2};
    if (!argument.domain.within) return stated;
    const auto [least, most] = *argument.domain.within;
    const auto is_inside = [low = least, high = most](double v) { return v >= low && v <= high; };
    const bool had_extras = std::erase_if(stated.extras, std::not_fn(is_inside)) > 0;
    const auto [low, high] = stated.range.value_or(std::pair(-2.0, 2.0));
    if (is_inside(low) && is_inside(high) && !had_extras) return stated;
    if (stated.range || had_extras)
      call_.differences.push_back(argument.name + " is kept within the operator's range");
    if (low < most && high > least) stated.range = {std::max(low, least), std::min(high, most)};
    return stated;
  }

  // Only the values that a contract looks at are made, so that a large case costs no more than a
  // small one.
  Call call_for_contract() const {
    Call call = outline(case_, op_.schema, INT64_MAX);
    for (auto& [name, tensor] : call.inputs) {
      const TensorSpec& spec = case_.tensors.at(name);
      const TensorArgument& argument = *op_.schema.tensor(name);
      const bool has_range = is_integer(spec.dtype) && (argument.limit || argument.domain.within);
      const bool may_be_refused =
          (argument.is_contiguous && spec.layout != Layout()) ||
          (argument.role == Role::in_place && contains(spec.layout.step, 0));
      if (argument.role == Role::counts || has_range || is_literal(spec) || may_be_refused) {
        tensor = lay_out(stored_values(case_, spec, tensor.shape), spec.layout, tensor.shape, 0);
      } else {
        tensor.strides = dense_strides(tensor.shape);
      }
    }
    return call;
  }

  // A table's output shapes are often loose: some give the input's shape. So a case that is right
  // in all else is kept, unless the output is one that a device gave.
  void make_consistent() {
    const Objection first = objection();
    if (first.reason.empty() || draw_other_counts(false)) return;
    if (call_.is_recorded) throw InputError("{}", first.reason);
    if (!first.is_about_output && !draw_other_counts(true)) throw InputError("{}", first.reason);
    call_.differences.push_back(objection().reason);
  }

  struct Objection {
    // Empty if there is none.
    std::string reason;
    // Only the stated output does not fit.
    bool is_about_output = false;
  };

  // An operator file's own objection does not say which attribute it is.
  std::optional<std::string> unlisted_option(const Call& call) const {
    using enum AttributeArgument::Type;
    for (const AttributeArgument& each : op_.schema.attributes) {
      const Value& value = call.attributes.at(each.name);
      if (is_one_of(each.type, {text, dtype}) && !contains(each.options, value))
        return fmt::format("{} is {}", each.name, format_value(value));
    }
    return std::nullopt;
  }

  Objection objection() const {
    const Call call = call_for_contract();
    if (const std::optional<Flaw> flaw = op_.flaw(call)) {
      return {fmt::format("{}: {}",
                          flaw->is_out_of_scope ? "the operator file does not declare it"
                                                : "the call has no meaning",
                          flaw->is_out_of_scope
                              ? unlisted_option(call).value_or(std::string(flaw->rule))
                              : std::string(flaw->rule))};
    }
    const Named<OutputSpec> outputs = op_.outputs(call);
    double bytes = 0;
    for (const auto& [name, spec] : outputs)
      bytes += storage_size({}, spec.shape) * size_of(spec.dtype);
    if (bytes > static_cast<double>(files_.max_bytes())) {
      return {fmt::format("the outputs take {:.3g} bytes, past the limit of {} (--max-bytes)",
                          bytes, with_commas(files_.max_bytes()))};
    }
    // Files often get later outputs wrong. The first output shows whether the call was understood.
    const std::string& name = op_.schema.outputs.front().name;
    const StatedTensor* stated = call_.outputs.find(name);
    if (stated == nullptr || (stated->shape.empty() && !call_.is_recorded) ||
        !outputs.contains(name) ||
        storage_size({}, stated->shape) == storage_size({}, outputs.at(name).shape)) {
      return {};
    }
    return {fmt::format("{} is stated as {}, but these arguments make it {}", name,
                        format_shape(stated->shape), format_shape(outputs.at(name).shape)),
            true};
  }

  // The sizes that counts may have to add up to: an extent, or for one count a ratio of two.
  std::vector<int64_t> totals(int64_t length) const {
    std::vector<int64_t> extents;
    for (const Named<StatedTensor>* tensors : {&call_.inputs, &call_.outputs}) {
      for (const auto& [name, tensor] : *tensors) {
        for (const int64_t extent : tensor.shape) add_once(extents, extent);
        if (storage_size({}, tensor.shape) < 0x1p53) add_once(extents, element_count(tensor.shape));
      }
    }
    std::vector<int64_t> all = extents;
    for (const int64_t whole : length == 1 ? extents : std::vector<int64_t>()) {
      for (const int64_t part : extents) {
        if (part > 0 && whole % part == 0) add_once(all, whole / part);
      }
    }
    return all;
  }

  // Counts that are drawn from a range seldom add up, and a dump's statistics do not give them.
  bool draw_other_counts(bool any_output_will_do) {
    for (const std::string& name : drawn_counts_) {
      TensorSpec& spec = case_.tensors.at(name);
      const Shape shape = stored_shape(spec.layout, shapes_.at(name));
      const int64_t length = element_count(shape);
      const Recipe drawn = spec.values;
      for (const int64_t total : totals(length)) {
        spec.values = Recipe::of(Tensor::of(spec.dtype, shape, counts_adding_up(total, length)));
        const Objection left = objection();
        if (!left.reason.empty() && !(left.is_about_output && any_output_will_do)) continue;
        call_.differences.push_back(fmt::format("{} is drawn to add up to {}", name, total));
        return true;
      }
      spec.values = drawn;
    }
    return false;
  }

  BoundCall& call_;
  const Operator& op_;
  const fs::path& folder_;
  Reading reading_;
  TensorFiles& files_;
  Case case_;
  Named<Shape> shapes_;
  Facts facts_;
  std::vector<std::string> drawn_counts_;
};

}  // namespace

Case case_of(BoundCall& call, const fs::path& folder, Reading reading, TensorFiles& files) {
  return Converter(call, folder, reading, files).run();
}

fs::path file_of(const StatedTensor& tensor, const fs::path& folder) {
  const fs::path name = tensor.file;
  // A file from someone else must not be able to copy any file of the user's into a case.
  if (name.is_absolute() || contains(name, "..") || contains(tensor.file, '\0'))
    throw InputError("{:?} must be in the folder of the file that names it, or below", tensor.file);
  return folder / name;
}

}  // namespace opsieve::importing
