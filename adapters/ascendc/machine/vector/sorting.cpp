// Sorts and merges lists of records.
#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "adapters/ascendc/machine/core.h"
#include "adapters/ascendc/machine/vector/numbers.h"

namespace opsieve::ascendc {
namespace {

constexpr int kRecordBytes = 8;
constexpr int kIndexBytes = 4;

struct Record {
  Element score;
  Element index;
  double key;
};

// It is not a local, since a failure does not unwind.
std::vector<Record> records_in_order;

Record make_record(Type type, const Element& score, const Element& index) {
  const double key = decode(type, score.bits);
  return {score, index, std::isnan(key) ? std::numeric_limits<double>::infinity() : key};
}

Record read_record(Type type, const Local& list, int64_t position) {
  UnifiedBuffer& memory = core().memory;
  const int64_t offset = position * kRecordBytes;
  return make_record(type, memory.get(list, offset, bytes_of(type)),
                     memory.get(list, offset + kIndexBytes, kIndexBytes));
}

// One undefined score leaves the whole order unknown.
void write_records(const Local& target, int64_t position) {
  require_alignment(target, kBlockBytes, "destination");
  Shadow doubt = 0;
  for (const Record& record : records_in_order) doubt = std::max(doubt, record.score.shadow);
  for (const Record& record : records_in_order) {
    const int64_t offset = position++ * kRecordBytes;
    core().memory.put(target, offset, kIndexBytes, {record.score.bits, doubt});
    core().memory.put(target, offset + kIndexBytes, kIndexBytes,
                      {record.index.bits, std::max(doubt, record.index.shadow)});
  }
}

}  // namespace

void sort_runs(const Local& target, const Operand& scores, const Local& indices, int runs,
               int run_length, const Site& at) {
  core().issue(Pipe::kVector, at);
  UnifiedBuffer& memory = core().memory;
  const int bytes = bytes_of(scores.type);
  for (int64_t first = 0; first < int64_t{runs} * run_length; first += run_length) {
    records_in_order.clear();
    for (int64_t i = first; i < first + run_length; ++i) {
      records_in_order.push_back(make_record(scores.type,
                                             memory.get(scores.tensor, i * bytes, bytes),
                                             memory.get(indices, i * kIndexBytes, kIndexBytes)));
    }
    std::ranges::stable_sort(records_in_order, std::greater(), &Record::key);
    write_records(target, first);
  }
}

void merge_lists(const Operand& target, const Local* lists, const uint16_t* lengths, int count,
                 bool stops_at_first_end, int repeats, const Site& at) {
  core().issue(Pipe::kVector, at);
  int64_t total = 0;
  for (int list = 0; list < count; ++list) total += lengths[list];
  for (int64_t start = 0; start < repeats * total; start += total) {
    records_in_order.clear();
    uint64_t taken[4] = {};
    for (bool goes_on = true; goes_on && std::ssize(records_in_order) < total;) {
      int best = -1;
      Record first{};
      for (int list = 0; list < count; ++list) {
        if (taken[list] == lengths[list]) continue;
        const Record head = read_record(target.type, lists[list], start + taken[list]);
        if (best >= 0 && head.key <= first.key) continue;
        best = list;
        first = head;
      }
      records_in_order.push_back(first);
      goes_on = ++taken[best] < lengths[best] || !stops_at_first_end;
    }
    write_records(target.tensor, start);
    core()[Setting::kMergedCounts] = taken[0] | taken[1] << 16 | taken[2] << 32 | taken[3] << 48;
  }
}

void split_records(const Operand& scores, const Local& indices, const Local& records, int count,
                   const Site& at) {
  core().issue(Pipe::kVector, at);
  const int bytes = bytes_of(scores.type);
  for (int i = 0; i < count; ++i) {
    const Record record = read_record(scores.type, records, i);
    core().memory.put(scores.tensor, i * bytes, bytes, record.score);
    core().memory.put(indices, i * kIndexBytes, kIndexBytes, record.index);
  }
}

}  // namespace opsieve::ascendc
