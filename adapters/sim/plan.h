#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <type_traits>
#include <vector>

#include "adapters/sim/core.h"

#pragma GCC visibility push(default)
namespace opsieve::sim {

using Dims = std::vector<int64_t>;

// What an aclTensor stands for.
struct View {
  Type type;
  Dims shape;
  Dims strides;
  int64_t offset;
  Address storage;

  int64_t rank() const { return static_cast<int64_t>(shape.size()); }
  // A negative axis counts from the last.
  int64_t size(int64_t axis) const { return shape[axis < 0 ? axis + rank() : axis]; }
  // The elements of the axes from `begin` to before `end`.
  int64_t count(int64_t begin, int64_t end) const;
  int64_t count() const { return count(0, rank()); }
  // The shape with its last `dropped` axes replaced.
  Dims ending_in(int64_t dropped, const Dims& last) const;
  bool is_contiguous() const;
  // From its first element on, whatever its strides.
  Global as_dense() const;
};

// What an aclOpExecutor stands for: the kernels of one call, in order.
class Plan {
 public:
  using Kernel = std::function<void(Core&)>;

  // These throw if the descriptor is not alive. It must stay so until the second phase returns.
  const View& view(const aclTensor* tensor);
  const View* optional_view(const aclTensor* tensor);

  // Kernels take dense arrays, so a strided input is first copied into the workspace.
  Global input(const View& view);
  // After the kernels so far, copies what input() gave back into the view.
  void write_back(const View& view, const Global& dense);
  Global output(const View& view) const;
  Global workspace(Type type, int64_t count);

  // Runs on as many cores as there are units of work, at most.
  void launch(int64_t units, Kernel kernel);
  // Each core makes a Worker of the tiling, and has it run the core's share of the units.
  template <class Worker, class Tiling>
  void launch_each(int64_t units, const Tiling& tiling) {
    launch(units, [units, tiling](Core& core) {
      Worker worker(tiling, core);
      const Range mine = core.share_of(units);
      for (int64_t unit = mine.begin; unit < mine.end; ++unit) worker.run(unit);
    });
  }

  const std::vector<const aclTensor*>& descriptors() const { return descriptors_; }
  uint64_t workspace_bytes() const { return workspace_bytes_; }
  void run(Address workspace) const;

 private:
  struct Launch {
    int64_t cores;
    Kernel kernel;
  };

  void copy(const View& view, const Global& dense, bool into_view);

  std::vector<const aclTensor*> descriptors_;
  std::vector<Launch> launches_;
  uint64_t workspace_bytes_ = 0;
};

// Refuses the call unless this holds.
void require(bool holds, const char* rule, Status status = acl::kInvalidArgument);
inline void tiling_needs(bool holds, const char* rule) {
  require(holds, rule, acl::kTilingRefused);
}

template <class T>
bool is_among(const T& value, std::initializer_list<std::type_identity_t<T>> options) {
  return std::ranges::find(options, value) != options.end();
}

inline bool is_float(Type type) { return is_among(type, {Type::f32, Type::f16, Type::bf16}); }

}  // namespace opsieve::sim
#pragma GCC visibility pop
