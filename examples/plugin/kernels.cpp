// Two operators in f32 and bf16, as a plugin:
//
//   opsieve check --device plugin:build/examples/libkernels.so

#include <opsieve/plugin.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <stdexcept>
#include <string_view>
#include <vector>

namespace {

using Shape = std::vector<int64_t>;

// opsieve also sends invalid calls, and a kernel must refuse them.
void require(bool condition, const char* rule) {
  if (!condition) throw std::invalid_argument(rule);
}

uint16_t to_bf16(float value) {
  if (std::isnan(value)) return 0x7fc0;
  const auto bits = std::bit_cast<uint32_t>(value);
  return (bits + 0x7fff + (bits >> 16 & 1)) >> 16;  // to nearest, ties to even
}

// A tensor may be permuted, sliced or broadcast, so every access goes through its strides.
struct View {
  explicit View(const OpsieveTensor* tensor)
      : dtype(tensor->dtype),
        data(opsieve_data(tensor)),
        shape(tensor->dl.shape, tensor->dl.shape + tensor->dl.ndim),
        strides(tensor->dl.strides, tensor->dl.strides + tensor->dl.ndim) {}

  bool is_float() const { return dtype == "f32" || dtype == "bf16"; }
  int64_t count() const {
    return std::accumulate(shape.begin(), shape.end(), int64_t{1}, std::multiplies());
  }

  // The index of the element at `at`. An axis of extent 1 broadcasts.
  int64_t index(const Shape& at) const {
    int64_t sum = 0;
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      if (shape[axis] > 1) sum += at[axis] * strides[axis];
    }
    return sum;
  }

  float load(int64_t i) const {
    if (dtype == "f32") return static_cast<float*>(data)[i];
    return std::bit_cast<float>(uint32_t{static_cast<uint16_t*>(data)[i]} << 16);
  }

  void store(int64_t i, float value) const {
    if (dtype == "f32") {
      static_cast<float*>(data)[i] = value;
    } else {
      static_cast<uint16_t*>(data)[i] = to_bf16(value);
    }
  }

  std::string_view dtype;
  void* data;
  Shape shape;
  Shape strides;
};

// Visits the coordinates of the first element of each line along `axis`.
template <class Visit>
void each_line(Shape shape, size_t axis, Visit visit) {
  if (std::count(shape.begin(), shape.end(), 0) > 0) return;
  shape[axis] = 1;
  for (Shape at(shape.size());;) {
    visit(at);
    size_t carry = shape.size();
    while (carry > 0 && ++at[carry - 1] == shape[carry - 1]) at[--carry] = 0;
    if (carry == 0) return;
  }
}

// `repeats` is a tensor or an attribute. One count stands for all `rows` of them.
Shape counts_of(const OpsieveCall& call, int64_t rows) {
  Shape counts = {opsieve_attribute(call.attributes, "repeats")->integer};
  if (const OpsieveTensor* tensor = opsieve_tensor(call.inputs, "repeats")) {
    const View repeats(tensor);
    require(repeats.dtype == "int32" || repeats.dtype == "int64", "repeats must be an integer");
    require(repeats.shape.size() <= 1, "repeats must have one axis");
    counts.resize(repeats.count());
    for (int64_t row = 0; row < repeats.count(); ++row) {
      const int64_t i = repeats.index({row});
      counts[row] = repeats.dtype == "int32" ? static_cast<int32_t*>(repeats.data)[i]
                                             : static_cast<int64_t*>(repeats.data)[i];
    }
  }
  for (const int64_t count : counts) require(count >= 0, "a count is negative");
  if (counts.size() == 1) return Shape(rows, counts[0]);
  require(std::ssize(counts) == rows, "repeats must have one count, or one for each row");
  return counts;
}

void repeat_interleave_backward(const OpsieveCall& call) {
  const View grad(opsieve_tensor(call.inputs, "grad"));
  View result(opsieve_tensor(call.outputs, "result"));
  const OpsieveAttribute& dim = *opsieve_attribute(call.attributes, "dim");
  if (dim.kind == OPSIEVE_NONE) {  // the forward flattened its input
    result.shape = {result.count()};
    result.strides = {1};
  }
  const int64_t rank = std::ssize(result.shape);
  const int64_t axis = dim.integer < 0 ? dim.integer + rank : dim.integer;
  require(grad.is_float(), "grad must be f32 or bf16");
  require(axis >= 0 && axis < rank, "dim must be an axis of self");
  const Shape counts = counts_of(call, result.shape[axis]);
  Shape repeated = result.shape;
  repeated[axis] = std::accumulate(counts.begin(), counts.end(), int64_t{0});
  require(grad.shape == repeated, "grad must be shaped like the repeated self");

  each_line(result.shape, axis, [&](const Shape& at) {
    int64_t from = grad.index(at);
    int64_t to = result.index(at);
    for (const int64_t count : counts) {
      float sum = 0;  // a sum in bf16 would be a finding
      for (int64_t j = 0; j < count; ++j, from += grad.strides[axis]) sum += grad.load(from);
      result.store(to, sum);
      to += result.strides[axis];
    }
  });
}

// Each element is rotated with its partner, which lies `distance` after it.
void rotate(const View& v, const View& cos, const View& sin, int64_t distance) {
  each_line(v.shape, v.shape.size() - 1, [&](const Shape& at) {
    const auto along = [&](const View& t) {
      return [first = t.index(at), step = t.strides.back()](int64_t i) { return first + i * step; };
    };
    const auto in_v = along(v);
    const auto in_cos = along(cos);
    const auto in_sin = along(sin);
    for (int64_t i = 0; i < cos.shape.back(); ++i) {
      if (i / distance % 2 == 1) continue;
      const int64_t j = i + distance;
      const float a = v.load(in_v(i));
      const float b = v.load(in_v(j));
      v.store(in_v(i), a * cos.load(in_cos(i)) - b * sin.load(in_sin(i)));
      v.store(in_v(j), b * cos.load(in_cos(j)) + a * sin.load(in_sin(j)));
    }
  });
}

void apply_rotary_pos_emb(const OpsieveCall& call) {
  const View cos(opsieve_tensor(call.inputs, "cos"));
  const View sin(opsieve_tensor(call.inputs, "sin"));
  std::string_view layout = opsieve_attribute(call.attributes, "layout")->text;
  if (layout == "BSH") layout = "BSND";  // torch_npu's older name for it
  const std::string_view mode = opsieve_attribute(call.attributes, "rotary_mode")->text;
  require(layout == "BSND" || layout == "SBND" || layout == "BNSD" || layout == "TND",
          "the layout is unknown");
  require(mode == "half" || mode == "quarter" || mode == "interleave", "the mode is unknown");
  require(cos.is_float() && sin.is_float(), "cos and sin must be f32 or bf16");
  require(cos.shape.size() == layout.size() && sin.shape == cos.shape,
          "cos and sin must be alike, and have the layout's axes");
  const int64_t width = cos.shape.back();
  const int64_t parts = mode == "quarter" ? 4 : 2;
  require(width % parts == 0, "cos must divide into the mode's parts");

  // query and key are written in place, so they are among the outputs too.
  for (const char* name : {"query", "key"}) {
    const View v(opsieve_tensor(call.outputs, name));
    require(v.is_float(), "query and key must be f32 or bf16");
    require(v.shape.size() == layout.size() && v.shape.back() >= width, "cos is wider than a head");
    for (size_t axis = 0; axis < v.shape.size(); ++axis) {
      require(
          axis + 1 == v.shape.size() || cos.shape[axis] == 1 || cos.shape[axis] == v.shape[axis],
          "cos must broadcast over query and key");
      require(v.strides[axis] > 0 || v.shape[axis] <= 1 || v.count() == 0,
              "query and key must not be broadcast");
    }
    rotate(v, cos, sin, mode == "interleave" ? 1 : width / parts);
  }
}

OpsieveStatus run(const OpsieveCall* call, void* /*state*/) {
  const std::string_view op = call->op;
  try {
    if (op == "repeat_interleave_backward") {
      repeat_interleave_backward(*call);
    } else if (op == "apply_rotary_pos_emb") {
      apply_rotary_pos_emb(*call);
    } else {
      return opsieve_fail(call, OPSIEVE_UNSUPPORTED, "the example has no such kernel");
    }
  } catch (const std::invalid_argument& broken) {
    return opsieve_fail(call, OPSIEVE_REFUSED, broken.what());
  }
  return OPSIEVE_OK;
}

}  // namespace

const OpsievePlugin* opsieve_plugin(const OpsieveHost* /*host*/) {
  static const char* const kWhere[] = {"dtype!=f16", nullptr};
  static const OpsievePlugin kPlugin = {
      .version = OPSIEVE_PLUGIN_VERSION, .run = run, .name = "example", .where = kWhere};
  return &kPlugin;
}
