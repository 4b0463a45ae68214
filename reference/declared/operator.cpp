#include "reference/declared/operator.h"

#include "core/matching.h"
#include "core/util/lists.h"

namespace opsieve::declared {
namespace {

Flaw out_of_scope(std::string_view rule) { return {.rule = rule, .is_out_of_scope = true}; }

bool takes(const AttributeArgument& attribute, const Value& value) {
  using Type = AttributeArgument::Type;
  // The options of a number are only examples.
  return is_one_of(attribute.type, {Type::integer, Type::real, Type::axis}) ||
         contains(attribute.options, value);
}

// What is as its domain asks is what arranging leaves alone.
bool is_arranged(const Tensor& tensor, const Domain& domain, const Facts& facts) {
  if (!domain.below && !domain.window && !domain.has_open_rows) return true;
  const DomainFacts known = DomainFacts::of(facts);
  if (lacks_blocks(tensor.shape, domain, known)) return false;
  const Tensor arranged = tensor.dense().clone();
  arrange(arranged, domain, known);
  return identical(arranged, tensor);
}

bool has_its_values(const TensorArgument& argument, const Tensor& tensor, const Facts& facts) {
  if (argument.role == TensorArgument::Role::counts) {
    return Expression::symbol(argument.name, Expression::Kind::min).number(facts).value_or(0) >= 0;
  }
  // An outline has no values to object to.
  if (tensor.storage == nullptr) return true;
  if (!is_arranged(tensor, argument.domain, facts)) return false;
  const auto& ends = argument.domain.within;
  return !ends || is_within(tensor, *ends);
}

std::optional<Flaw> flaw(const Declaration& d, const Call& call) {
  for (const AttributeArgument& attribute : d.schema.attributes) {
    if (!takes(attribute, call.attributes.at(attribute.name)))
      return out_of_scope("an attribute is none of its options");
  }
  Named<DType> dtypes;
  for (const auto& [name, tensor] : call.inputs) {
    const TensorArgument& argument = *d.schema.tensor(name);
    if (!dtypes.contains(argument.dtype_name)) dtypes.set(argument.dtype_name, tensor.dtype);
    if (!contains(argument.dtypes, tensor.dtype) ||
        tensor.dtype != dtypes.at(argument.dtype_name) ||
        (argument.is_contiguous && !tensor.is_dense()) ||
        (argument.role == TensorArgument::Role::in_place && tensor.overlaps_itself())) {
      return out_of_scope(argument.objection);
    }
  }
  const std::optional<Match> bound = match_shapes(d.schema, call);
  if (!bound) {
    return Flaw{.rule = "the shapes are not as declared",
                .is_out_of_scope = !d.refuses_wrong_shapes};
  }
  for (const Constraint& rule : d.schema.constraints) {
    if (rule.is_broken(bound->facts)) return out_of_scope(rule.text);
  }
  for (const auto& [name, tensor] : call.inputs) {
    const TensorArgument& argument = *d.schema.tensor(name);
    if (!has_its_values(argument, tensor, bound->facts)) return out_of_scope(argument.objection);
  }
  return std::nullopt;
}

Omission omission(const Declaration& d, const Call& call, Chip chip) {
  const auto bound = d.chip_limits.empty() ? std::nullopt : match_shapes(d.schema, call);
  for (const ChipLimit& limit : d.chip_limits) {
    if (bound && limit.chip == chip && limit.rule.is_broken(bound->facts)) return limit.rule.text;
  }
  return std::nullopt;
}

// An operator file lists pairs of a condition and a dtype.
DType dtype_of(const OutputArgument& output, const Facts& facts) {
  for (const Expression& pair : output.dtype.operands()) {
    if (!pair.operands().front().holds(facts)) continue;
    const Value name = pair.operands().back().evaluate(facts).value_or(Value());
    return parse_dtype(format_value(name)).value_or(DType::f32);
  }
  return DType::f32;
}

Named<OutputSpec> outputs(const Schema& schema, const Call& call) {
  const Match bound = match_shapes(schema, call).value_or(Match{choices_in(schema, call)});
  Named<OutputSpec> specs;
  for (const OutputArgument& output : schema.outputs) {
    if (!output.when.holds(bound.facts)) continue;
    if (output.in_place) {
      const Tensor* input = call.optional_input(output.name);
      if (input != nullptr) specs.set(output.name, {input->dtype, input->shape, true});
      continue;
    }
    const Pattern* form = output.shape.pattern_for(bound.facts);
    const std::optional<Shape> shape = form != nullptr ? bound.shape_of(*form) : std::nullopt;
    specs.set(output.name, {dtype_of(output, bound.facts), shape.value_or(Shape{0})});
  }
  return specs;
}

void formula(const traced::Tracer& tracer, const Call& call, const Arithmetic& f,
             Results& results) {
  const traced::Bounds bounds =
      tracer.golden(call, f.profile(), results.answer(), results.how_to_screen());
  if (bounds.has_open_tie) results.note_open_tie();
  for (const auto& [name, numbers] : bounds.intervals) {
    if (const Screening* screening = bounds.screenings.find(name)) {
      results.expect_screened(name, *screening, numbers);
      continue;
    }
    const Tensor& output = results.output(name);
    for (const Span span : blocks(output.count()))
      results.expect(output, span, traced::block_of(numbers, span));
  }
}

}  // namespace

Operator operator_of(const std::shared_ptr<const Declaration>& d,
                     const std::shared_ptr<const traced::Tracer>& tracer) {
  return {.schema = d->schema,
          .flaw = [d](const Call& call) { return flaw(*d, call); },
          .omission = [d](const Call& call, Chip chip) { return omission(*d, call, chip); },
          .outputs = [d](const Call& call) { return outputs(d->schema, call); },
          .formula = [tracer](const Call& call, Chip, const Arithmetic& f,
                              Results& results) { formula(*tracer, call, f, results); },
          .own_profile = d->profile,
          .is_traced = true};
}

}  // namespace opsieve::declared
