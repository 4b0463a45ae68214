#include <algorithm>
#include <bit>
#include <csignal>
#include <cstring>

#include "adapters/sim/numbers.h"
#include "adapters/sim/runtime.h"
#include "adapters/sim/switches.h"

namespace opsieve::sim {
namespace {

const Fault kEmptyGrad("repeat.empty_grad_crash", "known: tiling divides by an empty grad", &kA2);
const Fault kFirstAxis("repeat.refuses_first_axis", "axis = -rank is refused from rank 3 up");
const Fault kSkipsEmpty("repeat.skips_empty_group", "a count of 0 leaves its row unwritten");
const Fault kExtraBlock("repeat.extra_block", "a count of whole blocks adds one more row", &k950);
const Fault kHalfSums("repeat.f16_sums", "f16 rows are added in f16");
const Fault kShortOffset("repeat.offset_16_bits", "the row offset wraps at 65,536");
const Fault kWholeBlocks("repeat.stores_whole_blocks", "tails of over 64 columns overrun", &k950);
const Fault kWideCounts("repeat.wide_counts_crash", "over 64 int32 counts are read as int64");
const Fault kIdleCores("repeat.split_counts_hang", "idle cores skip the offsets' barrier", &k950);
const Fault kShortCount("repeat.count_16_bits", "a count wraps at 65,536");
const Fault kSecondPass("repeat.second_pass", "columns from 6,144 on reread the first", &kA2);
const Fault kNoOffset("repeat.ignores_offset", "a dense grad's storage offset is dropped");
const Fault kStaleCount("repeat.stale_count", "the first count is cached by the shapes");

const Variant kInOrder("repeat.in_order", "the rows are added in order, with no tree", &k950);
const Variant kBackwards("repeat.backwards", "each block's rows are added from the last");

StaleCache<int64_t> cached_count;

// grad is [outer, length, inner] and the result [outer, groups, inner]. A unit of work is one
// index of outer, one tile of inner and one part of the groups.
struct Tiling {
  Global grad;
  Global counts;
  Global result;
  bool has_one_count;
  int64_t outer;
  int64_t length;
  int64_t groups;
  int64_t inner;
  int64_t tile_width = 0;
  int64_t block_rows = 0;
  int64_t part_groups = 0;
  // The rows of each part but the last, in the workspace.
  Global totals;

  int64_t tiles() const { return ceil_div(inner, tile_width); }
  int64_t parts() const { return ceil_div(groups, part_groups); }
  int64_t units() const { return outer * tiles() * parts(); }
};

// No chip checks the counts. They pass through 32 bits, which keeps wild ones from overflowing.
int64_t count_of(const Tiling& t, const Core& core, int64_t group) {
  const int64_t count = core.read_integer(t.counts, t.has_one_count ? 0 : group);
  if (kShortCount) return static_cast<uint16_t>(count);
  if (kStaleCount && group == 0 && !t.has_one_count && count >= 0 && count <= t.length) {
    return cached_count.recall({t.length, t.groups}, count);
  }
  return std::clamp<int64_t>(count, 0, UINT32_MAX);
}

// Runs first, so that a core need not read the counts of the parts before its own.
void add_up_parts(const Tiling& t, Core& core) {
  const Range mine = core.share_of(t.parts() - 1);
  for (int64_t part = mine.begin; part < mine.end; ++part) {
    int64_t rows = 0;
    for (int64_t i = 0; i < t.part_groups; ++i) rows += count_of(t, core, part * t.part_groups + i);
    std::memcpy(core.reach(t.totals, part, 1), &rows, sizeof(rows));
  }
}

class Kernel {
 public:
  Kernel(const Tiling& tiling, Core& core)
      : t_(tiling),
        core_(core),
        pitch_(pitch_of(t_.tile_width)),
        rows_(core.tile(t_.tile_width, t_.block_rows)),
        sum_(core.tile(t_.tile_width)),
        levels_(core.tile(t_.tile_width, is_a2() ? 0 : std::bit_width(blocks_in(t_.length)))) {}

  void run(int64_t unit) {
    if (kIdleCores && t_.parts() > 1 && t_.units() < chip().cores) deadlock();
    const int64_t part = unit % t_.parts();
    const int64_t column = unit / t_.parts() % t_.tiles() * t_.tile_width;
    const int64_t m = unit / t_.parts() / t_.tiles();
    const int64_t width = std::min(t_.tile_width, t_.inner - column);
    const int64_t stored =
        kWholeBlocks && t_.inner > 64 ? std::min(round_up(width, 16), pitch_) : width;
    int64_t row = 0;
    for (int64_t before = 0; before < part; ++before) row += core_.read_integer(t_.totals, before);
    const int64_t end = std::min((part + 1) * t_.part_groups, t_.groups);
    for (int64_t group = part * t_.part_groups; group < end; ++group) {
      const int64_t count = count_of(t_, core_, group);
      if (kSkipsEmpty && count == 0 && group > 0) continue;
      if (kShortOffset) row %= 65536;
      const int64_t source = kSecondPass ? column % 6144 : column;
      sum_group((m * t_.length + row) * t_.inner + source, width, count);
      core_.store(t_.result, {(m * t_.groups + group) * t_.inner + column, stored}, sum_);
      row += count;
    }
  }

 private:
  uint64_t blocks_in(int64_t rows) const { return ceil_div(rows, t_.block_rows); }

  void add(const float* values, int64_t width) {
    for (int64_t i = 0; i < width; ++i) sum_[i] += values[i];
    if (kHalfSums && t_.grad.type == Type::f16) {
      std::transform(sum_, sum_ + width, sum_, round_to_f16);
    }
  }

  // A2 adds the rows in order. The 950 adds each block's, and then the blocks as a binary tree,
  // in which level k holds the sum of 2^k blocks.
  void sum_group(int64_t first, int64_t width, int64_t count) {
    if (kExtraBlock && count >= 149 && count % t_.block_rows == 0) ++count;
    const uint64_t blocks = blocks_in(count);
    const bool is_tree = !is_a2() && !kInOrder && blocks > 1;
    std::fill_n(sum_, width, 0);
    for (uint64_t block = 0; block < blocks; ++block) {
      const int64_t done = block * t_.block_rows;
      const int64_t rows = std::min(t_.block_rows, count - done);
      core_.load(rows_, t_.grad, {first + done * t_.inner, width, rows, t_.inner});
      for (int64_t row = 0; row < rows; ++row) {
        add(rows_ + (kBackwards ? rows - 1 - row : row) * pitch_of(width), width);
      }
      if (!is_tree) continue;
      const int top = std::countr_one(block);
      for (int level = 0; level < top; ++level) add(levels_ + level * pitch_, width);
      std::copy_n(sum_, width, levels_ + top * pitch_);
      std::fill_n(sum_, width, 0);
    }
    for (int level = 0; is_tree && blocks >> level != 0; ++level) {
      if ((blocks >> level & 1) != 0) add(levels_ + level * pitch_, width);
    }
  }

  const Tiling& t_;
  Core& core_;
  int64_t pitch_;
  float* rows_;
  float* sum_;
  float* levels_;
};

void choose_tiles(Tiling& t) {
  const int64_t cores = chip().cores;
  t.part_groups = t.groups;
  if (is_a2()) {
    const int64_t share = ceil_div(t.inner, std::max<int64_t>(cores / t.outer, 1));
    t.tile_width = std::min({round_up(share, 64), int64_t{6144}, t.inner});
    t.block_rows = std::min<int64_t>(chip().buffer_bytes / 4 / pitch_of(t.tile_width) - 1, 64);
  } else {
    t.tile_width = std::min<int64_t>(t.inner, 128);
    t.block_rows = t.grad.type == Type::f32 ? 223 : 149;
    const int64_t row_bytes = round_up(t.inner * bits_of(t.grad.type) / 8, kBlockBytes);
    const bool splits_groups = t.outer <= cores / 2 && t.outer * t.inner < cores &&
                               row_bytes * t.groups > chip().buffer_bytes;
    if (splits_groups) t.part_groups = ceil_div(t.groups, cores / t.outer);
  }
  t.block_rows = std::clamp<int64_t>(t.length, 1, t.block_rows);
}

void validate(const View& grad, const View& counts, int64_t axis, const View& out) {
  require(is_float(grad.type) && out.type == grad.type, "grad and out must be f16, bf16 or f32");
  require(is_among(counts.type, {Type::int32, Type::int64}), "repeats must be int32 or int64");
  require(grad.rank() <= 8 && out.rank() == grad.rank(),
          "grad and out must have one rank, up to 8");
  const int64_t least_axis = kFirstAxis && grad.rank() > 2 ? 1 - grad.rank() : -grad.rank();
  require(axis >= least_axis && axis < grad.rank(), "the axis is out of range");
  tiling_needs(counts.count() > 0, "repeats is empty");
  if (!is_a2()) return;
  if (kEmptyGrad && grad.count() == 0) die_of(SIGFPE);
  tiling_needs(grad.count() > 0, "grad is empty");
  tiling_needs(counts.rank() > 0, "repeats is 0-D");
}

void build(Plan& plan, const View& grad, const View& counts, int64_t axis, const View& out) {
  validate(grad, counts, axis, out);
  if (axis < 0) axis += grad.rank();
  Tiling t{
      plan.input(grad),    plan.input(counts), plan.output(out), counts.count() == 1,
      grad.count(0, axis), grad.size(axis),    out.size(axis),   grad.count(axis + 1, grad.rank())};
  if (t.outer * t.groups * t.inner == 0) return;
  if (kWideCounts && counts.count() > 64) t.counts.type = Type::int64;
  if (kNoOffset && grad.is_contiguous()) t.grad.address = grad.storage;
  choose_tiles(t);
  t.totals = plan.workspace(Type::int64, t.parts() - 1);
  plan.launch(t.parts() - 1, [t](Core& core) { add_up_parts(t, core); });
  plan.launch_each<Kernel>(t.units(), t);
}

}  // namespace

OPSIEVE_ACLNN_FUNCTION(aclnnRepeatInterleaveGrad,
                       build(plan, plan.view(grad), plan.view(repeats), axis, plan.view(out)),
                       const aclTensor* grad, const aclTensor* repeats, int64_t axis,
                       const aclTensor* out)

}  // namespace opsieve::sim
