#include "adapters/sim/plan.h"

#include <cstring>

#include "adapters/sim/numbers.h"
#include "adapters/sim/runtime.h"

namespace opsieve::sim {

int64_t View::count(int64_t begin, int64_t end) const {
  int64_t product = 1;
  for (int64_t axis = begin; axis < end; ++axis) product *= shape[axis];
  return product;
}

Dims View::ending_in(int64_t dropped, const Dims& last) const {
  Dims dims(shape.begin(), shape.end() - dropped);
  for (const int64_t extent : last) dims.push_back(extent);
  return dims;
}

bool View::is_contiguous() const {
  for (int64_t axis = 0; axis < rank(); ++axis) {
    if (shape[axis] != 1 && strides[axis] != count(axis + 1, rank())) return count() == 0;
  }
  return true;
}

Global View::as_dense() const { return {type, storage + offset * bits_of(type) / 8}; }

const View& Plan::view(const aclTensor* tensor) {
  require(tensor != nullptr, "a required tensor is null", acl::kNullArgument);
  descriptors_.push_back(tensor);
  return view_of(tensor);
}

const View* Plan::optional_view(const aclTensor* tensor) {
  return tensor != nullptr ? &view(tensor) : nullptr;
}

Global Plan::input(const View& view) {
  if (view.is_contiguous()) return view.as_dense();
  const Global dense = workspace(view.type, view.count());
  copy(view, dense, false);
  return dense;
}

void Plan::write_back(const View& view, const Global& dense) {
  if (dense.is_in_workspace) copy(view, dense, true);
}

Global Plan::output(const View& view) const {
  require(view.is_contiguous(), "an output must be contiguous");
  return view.as_dense();
}

Global Plan::workspace(Type type, int64_t count) {
  const Address start = round_up(workspace_bytes_, kBlockBytes);
  workspace_bytes_ = start + count * bits_of(type) / 8;
  return {type, start, true};
}

void Plan::copy(const View& view, const Global& dense, bool into_view) {
  const int64_t width = view.size(-1);
  const int64_t rows = view.count() / width;
  launch(rows, [=](Core& core) {
    const int64_t bytes = bits_of(view.type) / 8;
    const int64_t step = view.strides.back();
    const int64_t run = step == 1 ? width : 1;
    const Range mine = core.share_of(rows);
    for (int64_t row = mine.begin; row < mine.end; ++row) {
      int64_t first = 0;
      for (int64_t axis = view.rank() - 2, rest = row; axis >= 0; rest /= view.shape[axis--]) {
        first += rest % view.shape[axis] * view.strides[axis];
      }
      std::byte* spread = core.reach(view.as_dense(), first, (width - 1) * step + 1);
      std::byte* packed = core.reach(dense, row * width, width);
      for (int64_t i = 0; i < width; i += run) {
        std::byte* there = spread + i * step * bytes;
        std::byte* here = packed + i * bytes;
        std::memmove(into_view ? there : here, into_view ? here : there, run * bytes);
      }
    }
  });
}

void Plan::launch(int64_t units, Kernel kernel) {
  if (units == 0) return;
  // As few cores as finish as soon as all would.
  launches_.push_back({ceil_div(units, ceil_div(units, chip().cores)), std::move(kernel)});
}

void Plan::run(Address workspace) const {
  for (const Launch& launch : launches_) {
    for (int64_t index = 0; index < launch.cores; ++index) {
      Core core(index, launch.cores, workspace);
      launch.kernel(core);
    }
  }
}

void require(bool holds, const char* rule, Status status) {
  if (!holds) throw Failure{status, rule};
}

}  // namespace opsieve::sim
