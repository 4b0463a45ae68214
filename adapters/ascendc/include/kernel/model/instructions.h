// What the headers ask of the modelled chip. The templates of the interface only erase types and
// call these functions, so a kernel compiles quickly and runs quickly without optimisation.
#pragma once

#include <cstdint>

#pragma GCC visibility push(default)
namespace opsieve::ascendc {

// A call in the kernel's source.
class Site {
 public:
  Site() = delete;
  static constexpr Site here(const char* path = __builtin_FILE(), int number = __builtin_LINE()) {
    return {Key(), "", path, number};
  }
  constexpr Site operator()(const char* function) const { return {Key(), function, file, line}; }

  const char* name;
  const char* file;
  int line;

 private:
  // No list in braces that a kernel passes can be taken for a site.
  struct Key {};
  constexpr Site(Key, const char* function, const char* path, int number)
      : name(function), file(path), line(number) {}
};

// The floating types come last.
// clang-format off
enum class Type : uint8_t {
  kNone, kInt4, kInt8, kUint8, kInt16, kUint16, kInt32, kUint32, kInt64, kUint64,
  kE2M1, kE1M2, kHifloat8, kE4M3, kE5M2, kE8M0, kHalf, kBfloat16, kFloat, kDouble,
};
// clang-format on

inline constexpr uint8_t kTypeBits[] = {0, 4, 8, 8, 16, 16, 32, 32, 64, 64,
                                        4, 4, 8, 8, 8,  8,  16, 16, 32, 64};
constexpr int bits_of(Type type) { return kTypeBits[static_cast<int>(type)]; }

// In the order of AscendC::RoundMode.
enum class Rounding : uint8_t { kNone, kEven, kFloor, kCeil, kAway, kZero, kOdd, kHybrid };
enum class Pipe : uint8_t { kScalar, kVector, kCopyIn, kCopyOut, kAll, kCube };

double decode(Type type, uint64_t bits);
uint64_t encode(Type type, double value, Rounding rounding = Rounding::kEven);

// A place in the unified buffer, and the buffer that the place was derived from.
struct Local {
  uint32_t address = 0;
  uint32_t begin = 0;
  uint32_t end = 0;
  int32_t buffer = -1;  // Which buffer of a queue.
};

// The core

enum class Setting : uint8_t {
  kCore,
  kCores,
  kCycle,
  kControl,
  kCounterMode,
  kDequantScale,
  kPadValue,
  kHasPadValue,
  kAtomic,
  kAtomicType,
  kPipeObject,
  kReducedValue,
  kReducedIndex,
  kMergedCounts,
  kKeptCount,
  kMutexes,
  kCount,
};
uint64_t& setting(Setting which);
// What an instruction of the vector pipe left in a register of the scalar unit.
uint64_t vector_result(Setting which);
uint8_t* workspace(bool of_user);
[[noreturn]] void trap(const Site& at);
[[noreturn]] void unsupported(const char* what, const Site& at);

// Buffers and queues

// Where InitBuffer takes its memory from.
struct Pool {
  uint32_t begin = 0;
  uint32_t next = 0;
  uint32_t end = 0;
};
Pool whole_buffer();
Local allocate(Pool& pool, uint32_t bytes, const Site& at);
// The same, for memory that is no buffer itself.
Local reserve(Pool& pool, uint32_t bytes, const Site& at);
Local place(uint32_t address, uint32_t bytes, const Site& at);
void release_buffers();

// The pipes that fill and empty the buffers of a queue.
struct Route {
  Pipe from;
  Pipe to;
};
struct QueueCounts {
  int idle;
  int queued;
};
int make_queue(Pool& pool, int buffers, uint32_t bytes, const Site& at);
Local queue_allocate(int queue, Route route, const Site& at);
void queue_push(int queue, int depth, const Local& tensor, Route route, const Site& at);
Local queue_pop(int queue, Route route, const Site& at);
void queue_take(const Local& tensor, Route route, const Site& at);
void queue_free(const Local& tensor, Route route, const Site& at);
void queue_drain(int queue, Route route);
QueueCounts queue_counts(int queue);

// Synchronisation

void set_flag(Route route, int event, const Site& at);
void wait_flag(Route route, int event, const Site& at);
void pipe_barrier(Pipe pipe);
int find_event(Route route, bool keep, const Site& at);
void release_event(Route route, int event);
void lock_mutex(Pipe pipe, int mutex);
void unlock_mutex(Pipe pipe, int mutex);
// The nth wait on a channel returns when `senders` cores have each signalled it n times.
void signal_cores(int channel, Pipe pipe);
void wait_for_cores(int channel, int senders, const Site& at);

// Scalar access

uint64_t get_local(const Local& tensor, int bytes, const Site& at);
void set_local(const Local& tensor, int bytes, uint64_t bits, const Site& at);
void* local_reference(const Local& tensor, int bytes, const Site& at);
void* local_pointer(const Local& tensor);
Local local_at(const void* pointer, const Site& at);

// A place in global memory, and the address that SetGlobalBuffer was given.
struct Global {
  const void* address;
  const void* base;
};
uint64_t get_global(const Global& tensor, int bytes, const Site& at);
void set_global(const Global& tensor, int bytes, uint64_t bits, bool cached, const Site& at);
void* global_reference(const Global& tensor, int bytes, const Site& at);

// Operations on lanes

// clang-format off
enum class Op : uint8_t {
  kCopy, kCast, kAdd, kSub, kMul, kDiv, kMax, kMin, kAbs, kNeg, kRelu, kLeakyRelu, kAddRelu,
  kSubRelu, kAbsSub, kMulAddDst, kMulDstAdd, kMulDstAddRelu, kAnd, kOr, kXor, kNot, kShiftLeft,
  kShiftRight, kShiftRightRounding, kMulHigh, kExp, kLn, kSqrt, kRsqrt, kReciprocal, kExpSub,
  kWhole, kSign, kFrac, kLog2, kLog10, kPower, kFmod, kSigmoid, kSilu, kGelu, kErf, kErfc, kSin,
  kCos, kTan, kAsin, kAcos, kAtan, kSinh, kCosh, kTanh, kAsinh, kAcosh, kAtanh,
  kLess, kGreater, kEqual, kLessEqual, kGreaterEqual, kUnequal,  // The order of AscendC::CMPMODE.
};
// clang-format on

enum class Saturation : int8_t { kDefault = -1, kOff, kOn };

struct Operation {
  Op op;
  Rounding rounding = Rounding::kNone;
  bool keeps_subnormals = false;
  Saturation saturation = Saturation::kDefault;
};

// Copies between global memory and the unified buffer

struct Loop {
  uint32_t count = 1;
  int64_t source_stride = 0;
  int64_t target_stride = 0;
};
// `rows` pieces of `bytes` bytes. A gap is from the end of one, with its padding, to the next.
struct Rows {
  uint32_t rows;
  uint32_t bytes;
  int64_t source_gap;
  int64_t target_gap;
  bool compact = false;  // The rows are not padded in the unified buffer.
};
struct Padding {
  int element_bytes;
  bool has_value = false;
  uint32_t left = 0;
  uint32_t right = 0;
  uint64_t value = 0;
};
// One axis of a copy with several. The strides are in elements.
struct Axis {
  uint64_t source_stride;
  uint32_t target_stride;
  uint32_t size;
  uint32_t left;
  uint32_t right;
};
void set_copy_loops(Pipe pipe, const Loop& inner, const Loop& outer);
void copy_in(const Local& target, const Global& source, const Rows& rows, const Padding& padding,
             const Site& at);
void copy_in_axes(const Local& target, const Global& source, const Axis* axes, int rank,
                  const Padding& padding, const Site& at);
void copy_out(const Global& target, const Local& source, const Rows& rows, const Site& at);
void copy_local(const Local& target, const Local& source, const Rows& rows, const Site& at);
void fill_global(const Global& target, uint64_t count, int bytes, uint64_t bits, const Site& at);
uint64_t update_global(const Global& target, Op op, Type type, uint64_t bits, const Site& at);

// The vector unit's memory interface

// A tensor with its strides in blocks, or a scalar.
struct Operand {
  Type type = Type::kNone;
  Local tensor{};
  uint32_t block_stride = 1;
  uint32_t repeat_stride = 8;
  enum class Kind : uint8_t { kTensor, kScalar, kFirstElement } kind = Kind::kTensor;
  uint64_t bits = 0;
};

// Which lanes of which repeats an instruction works on.
struct Extent {
  enum class Form : uint8_t {
    kCount,    // The first `low` elements. The strides are not used.
    kLeading,  // The first `low` lanes of each repeat.
    kBits,
  } form;
  uint64_t low;
  uint64_t high = 0;
  int32_t repeats = 1;
  bool sets_mask = true;  // If not, the core's mask is used.
};

enum class Group : uint8_t { kPair, kBlock, kRepeat };
// In the order of AscendC::ReduceOrder.
enum class Order : uint8_t { kValueIndex, kIndexValue, kValue, kIndex };

void set_mask(const Extent& mask);
void elementwise(const Operation& operation, const Operand& target, const Operand& a,
                 const Operand& b, const Extent& extent, const Site& at);
void copy_repeats(const Operand& target, const Operand& source, const Extent& extent,
                  const Site& at);
// Without a target, the result goes to the core's comparison register.
void compare(Op op, const Local* target, const Operand& a, const Operand& b, const Extent& extent,
             const Site& at);
// Without `choices`, the comparison register holds them. If they are `reused`, every repeat reads
// the same ones.
void select(const Operand& target, const Local* choices, bool reused, const Operand& a,
            const Operand& b, const Extent& extent, const Site& at);
void move_comparison(const Local& tensor, bool to_register, const Site& at);
uint64_t comparison_word();
// The target's repeat stride counts the results of one repeat.
void reduce_groups(Op op, Group group, Order order, const Operand& target, const Operand& source,
                   const Extent& extent, const Site& at);
void reduce_all(Op op, bool with_index, const Local& target, const Operand& source,
                const Local& scratch, const Extent& extent, const Site& at);
// Result i is of `count` elements that begin at i * `line_stride` and are `step` apart.
void reduce_lines(Op op, const Operand& target, const Local& source, uint32_t lines,
                  uint32_t line_stride, uint32_t count, uint32_t step, const Site& at);
void sequence(const Operand& target, uint64_t first, uint64_t step, const Extent& extent,
              const Site& at);
void spread_to_blocks(const Operand& target, const Local& source, int repeats, const Site& at);
// `dense` has one element for each offset, and the offsets count bytes from `indexed`.
void move_by_offsets(bool gathers, const Operand& dense, const Local& indexed, const Local& offsets,
                     const Extent& extent, const Site& at);
void gather_blocks(const Operand& target, const Local& source, const Local& offsets, int repeats,
                   const Site& at);
// `pattern` is a tensor of bits, or a scalar that names a fixed pattern. Gives the count kept.
uint64_t compress(const Local& target, const Operand& source, const Operand& pattern,
                  uint32_t count, int repeats, const Site& at);
// Each of 16 targets gets one column of the 16 source blocks. The offsets are in bytes.
void transpose_blocks(const Local* targets, const Local* sources, int element_bytes,
                      uint32_t target_offset, uint32_t source_offset, const Site& at);
// The target is dense, and the source has these strides in elements.
void copy_strided(const Operand& target, const Local& source, const uint32_t* shape,
                  const uint32_t* strides, int rank, const Site& at);

// A sorted list is of 8-byte records, a score and an index, with the highest score first.
void sort_runs(const Local& target, const Operand& scores, const Local& indices, int runs,
               int run_length, const Site& at);
void merge_lists(const Operand& target, const Local* lists, const uint16_t* lengths, int count,
                 bool stops_at_first_end, int repeats, const Site& at);
void split_records(const Operand& scores, const Local& indices, const Local& records, int count,
                   const Site& at);

// The 950's register interface

// For each byte, the bits that are undefined, and above them a number that says why.
using Shadow = uint16_t;
constexpr int kVectorBytes = 256;

// The contents of one register or a pair.
struct Vector {
  enum class State : uint8_t { kNeverWritten, kDefined, kShadowed };
  alignas(16) uint8_t data[2 * kVectorBytes];
  Shadow shadow[2 * kVectorBytes];  // Only in the state kShadowed.
  State state = State::kNeverWritten;
};

// One entry for each byte of a register. A lane goes by the entry of its first byte.
struct Predicate {
  static constexpr uint8_t kUndefined = 2;
  uint8_t entries[kVectorBytes] = {};
  Shadow cause = 0;
};

// A register, or a scalar if it has no vector.
struct Register {
  Type type = Type::kNone;
  Vector* vector = nullptr;
  int bytes = kVectorBytes;
  uint64_t bits = 0;
};

// How memory is spread over a register. `size` is the bytes that move together.
struct Spread {
  enum class Kind : uint8_t {
    kPlain,
    kFirst,     // One element fills the register, or only the first is stored.
    kRepeat,    // Each element comes `factor` times.
    kSkip,      // Every other element.
    kWiden,     // Each element is the low part of a lane that is `factor` times as wide.
    kAlternate  // Two registers take turns.
  } kind;
  int size;
  int factor;
  int alignment;
};

// The end of an unaligned store, which waits for the rest of its block.
struct PendingStore {
  uint8_t* address = nullptr;
  int bytes = 0;
  uint8_t data[32] = {};
  Shadow shadow[32] = {};
};

void compute_register(const Operation& operation, const Register& target, const Register& a,
                      const Register& b, const Predicate* mask, bool merges, const Site& at);
void cast_register(const Operation& operation, const Register& target, const Register& source,
                   int position, const Predicate& mask, bool merges, const Site& at);
void compare_registers(Op op, Predicate& target, const Register& a, const Register& b,
                       const Predicate& mask, const Site& at);
void select_registers(const Register& target, const Register& a, const Register& b,
                      const Predicate& mask, const Site& at);
void reduce_register(Op op, Group group, const Register& target, const Register& source,
                     const Predicate& mask, const Site& at);
void sequence_register(const Register& target, uint64_t first, bool descends, const Site& at);
// Lane i of the target is the lane that `indices` names, which may be a scalar.
void permute_register(const Register& target, const Register& source, const Register& indices,
                      const Site& at);
void interleave_registers(bool undoes, const Register& low, const Register& high, const Register& a,
                          const Register& b, const Site& at);
void resize_lanes(const Register& target, const Register& source, bool upper_half, const Site& at);

void load_register(const Register& target, const Register& second, const void* source,
                   const Spread& spread, const Site& at);
void store_register(void* target, const Register& source, const Register& second,
                    const Spread& spread, const Predicate& mask, const Site& at);
void move_blocks(bool loads, const Register& vector, const void* memory, uint32_t block_stride,
                 const Predicate& mask, const Site& at);
void store_unaligned(void* target, const Register& source, int bytes, PendingStore& pending,
                     const Site& at);
void flush_store(PendingStore& pending, const Site& at);
void move_by_indices(bool gathers, const Register& vector, const void* base, int element_bytes,
                     const Register& indices, const Predicate& mask, const Site& at);

// Sets every `every`th of the first `count` lanes, of `lanes` in all.
void make_predicate(Predicate& target, int lanes, uint32_t count, int every = 1);
void combine_predicates(Op op, Predicate& target, const Predicate& a, const Predicate& b,
                        const Predicate& mask);
// Packs or unpacks the entries, as resize_lanes does with bytes.
void resize_predicate(Predicate& target, const Predicate& source, bool packs, bool upper_half);
// `bytes` of memory stand for the whole predicate.
void move_predicate(bool loads, Predicate& predicate, const void* memory, int bytes,
                    const Site& at);

}  // namespace opsieve::ascendc
#pragma GCC visibility pop
