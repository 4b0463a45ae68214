#include "core/util/lists.h"
#include "importing/binding.h"
#include "importing/conversion.h"
#include "importing/dump.h"
#include "importing/importer.h"

namespace opsieve::importing {
namespace {

// Autograd casts a gradient to its input's dtype, and what is dumped is then not the kernel's.
std::string gap_in(const std::string& name, const OutputSpec& spec, const StatedTensor* stated) {
  if (stated == nullptr || stated->file.empty()) return name + " is not in the dump";
  if (stated_dtype(stated->dtype, Interface::torch) == spec.dtype && stated->shape == spec.shape)
    return "";
  return fmt::format("{} is dumped as {}{}, and the operator gives {}{}", name, stated->dtype,
                     format_shape(stated->shape), spec.dtype, format_shape(spec.shape));
}

}  // namespace

Dump read_dumped_entry(const Entry& entry, const Convention& convention, const Subject& subject,
                       TensorFiles& files) {
  if (!entry.is_dumped()) throw InputError("a {} case holds no answer", entry.format);
  BoundCall binding = bind(entry, convention, subject);
  for (auto& [name, input] : binding.inputs) {
    // An empty tensor is never saved.
    if (contains(input.shape, 0)) input.listed.emplace();
    if (input.file.empty() && !input.listed)
      throw InputError("{} has statistics only: dump with the task \"tensor\"", name);
  }
  const std::filesystem::path folder = entry.file.parent_path();
  Dump dump{entry.origin(), case_of(binding, folder, Reading::all, files)};
  if (!binding.differences.empty())
    throw InputError("the dump does not define the call: {}", join(binding.differences, "; "));
  dump.c.note = note_for(entry, binding);
  const Call call = make_call(subject.op, dump.c, files.max_bytes());
  for (const auto& [name, spec] : call.outputs) {
    const StatedTensor* stated = binding.outputs.find(name);
    if (std::string gap = gap_in(name, spec, stated); !gap.empty()) {
      dump.gaps.push_back(std::move(gap));
      continue;
    }
    const Tensor& output =
        dump.outputs.set(name, files.read(file_of(*stated, folder), spec.dtype, spec.shape));
    if (spec.in_place && output.count() > 0 && identical(output, call.input(name)))
      dump.doubt = name + " is the same before and after, so it may have been dumped too late";
  }
  if (dump.outputs.empty()) throw InputError("{}", join(dump.gaps, "; "));
  return dump;
}

}  // namespace opsieve::importing
