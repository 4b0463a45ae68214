#include "reference/traced/slice.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <random>

namespace opsieve::traced {
namespace {

constexpr int64_t kRunLength = 64;
constexpr int64_t kMostWorkOverWanted = 4;
constexpr Id kFirstFreeId = kAnything + 1;

int64_t size_in_ids(std::string_view array) { return std::ssize(array) / int64_t{sizeof(Id)}; }

void append_ids(Ids& ids, std::string_view array, int64_t begin, int64_t count) {
  const std::string_view bytes = array.substr(begin * sizeof(Id), count * sizeof(Id));
  const size_t end = ids.size();
  ids.resize(end + count);
  std::copy(bytes.begin(), bytes.end(), reinterpret_cast<char*>(ids.data() + end));
}

Id id_at(std::string_view array, int64_t index) {
  Id id = 0;
  array.copy(reinterpret_cast<char*>(&id), sizeof id, index * sizeof id);
  return id;
}

std::string_view bytes_of(const Ids& ids) {
  return {reinterpret_cast<const char*>(ids.data()), ids.size() * sizeof(Id)};
}

// One run in each `spacing` runs, at a place that no tile size can keep step with.
std::vector<int64_t> scattered(int64_t count, int64_t spacing) {
  const int64_t runs = (count + kRunLength - 1) / kRunLength;
  std::minstd_rand random(count);
  std::vector<int64_t> elements;
  for (int64_t run = 0, chosen = 0; run < runs; ++run) {
    if (run % spacing == 0) chosen = run + static_cast<int64_t>(random()) % spacing;
    if (run != chosen && run != 0 && run + 2 < runs) continue;
    for (int64_t i = run * kRunLength; i < std::min(count, (run + 1) * kRunLength); ++i)
      elements.push_back(i);
  }
  return elements;
}

// A set of ids, which numbers its members anew without gaps.
class IdSet {
 public:
  explicit IdSet(int64_t top) : words_(top / 64 + 1) { words_[0] = (1 << kFirstFreeId) - 1; }

  void add(Id id) { words_.at(std::abs(id) / 64) |= uint64_t{1} << std::abs(id) % 64; }

  // Counted from the span's beginning.
  std::vector<int64_t> members_in(Span span) const {
    std::vector<int64_t> members;
    for (int64_t word = span.begin / 64; word * 64 < span.begin + span.count; ++word) {
      for (uint64_t rest = words_[word]; rest != 0; rest &= rest - 1) {
        const int64_t index = word * 64 + std::countr_zero(rest) - span.begin;
        if (index >= 0 && index < span.count) members.push_back(index);
      }
    }
    return members;
  }

  // After the last add.
  void renumber(Ids& ids) {
    for (Id so_far = 0; before_.size() < words_.size();) {
      before_.push_back(so_far);
      so_far += std::popcount(words_[before_.size() - 1]);
    }
    for (Id& id : ids) {
      const Id word = std::abs(id) / 64;
      const uint64_t lower = words_[word] & ((uint64_t{1} << std::abs(id) % 64) - 1);
      id = (id < 0 ? -1 : 1) * (before_[word] + std::popcount(lower));
    }
  }

 private:
  std::vector<uint64_t> words_;
  std::vector<Id> before_;
};

// What it takes to make some of a step's numbers.
struct Cut {
  int64_t count = 0;
  std::vector<Ids> operands;
  // The step's last array, where that holds no ids.
  std::string rest;
};

Cut cut_values(const Step& step, const std::vector<int64_t>& kept) {
  const size_t size = step.arrays.at(0).size() / step.count;
  Cut cut;
  for (const int64_t i : kept) cut.rest += step.arrays[0].substr(i * size, size);
  return cut;
}

Cut cut_rows(const Step& step, const std::vector<int64_t>& kept) {
  const bool has_ends = step.arrays.size() > 1;
  const int64_t length = size_in_ids(step.arrays.at(0)) / step.count;
  const auto end_of = [&](int64_t row) {
    return has_ends && row >= 0 ? id_at(step.arrays[1], row) : (row + 1) * length;
  };
  Cut cut{.operands = std::vector<Ids>(1)};
  Ids ends;
  for (const int64_t i : kept) {
    append_ids(cut.operands[0], step.arrays[0], end_of(i - 1), end_of(i) - end_of(i - 1));
    ends.push_back(static_cast<Id>(cut.operands[0].size()));
  }
  if (has_ends) cut.rest = bytes_of(ends);
  return cut;
}

// Each element becomes a batch of one row and one column.
Cut cut_matrix_product(const Step& step, const std::vector<int64_t>& kept) {
  const int64_t rows = id_at(step.arrays.at(2), 0);
  const int64_t columns = id_at(step.arrays[2], 1);
  const int64_t length = terms_of(step) / step.count;
  Cut cut{.operands = std::vector<Ids>(2), .rest = std::string(bytes_of({1, 1}))};
  for (const int64_t i : kept) {
    const int64_t column = i / columns / rows * columns + i % columns;
    append_ids(cut.operands[0], step.arrays[0], i / columns * length, length);
    append_ids(cut.operands[1], step.arrays[1], column * length, length);
  }
  return cut;
}

Cut cut_elementwise(const Step& step, const std::vector<int64_t>& kept) {
  Cut cut;
  for (const std::string_view array : step.arrays) {
    Ids& ids = cut.operands.emplace_back();
    for (const int64_t i : kept) ids.push_back(id_at(array, size_in_ids(array) == 1 ? 0 : i));
  }
  return cut;
}

Cut cut_of(const Step& step, const std::vector<int64_t>& kept) {
  Cut cut = step.name == "values"   ? cut_values(step, kept)
            : step.name == "matmul" ? cut_matrix_product(step, kept)
            : step.reduces_rows()   ? cut_rows(step, kept)
                                    : cut_elementwise(step, kept);
  cut.count = step.count > 0 ? std::ssize(kept) : 0;
  return cut;
}

}  // namespace

std::optional<Slice> slice_of(const std::vector<Step>& steps, const Call& call, int64_t work) {
  // The floating inputs take the first ids, as if steps had made them.
  std::vector<Tensor> inputs;
  std::vector<Step> all;
  for (const auto& [name, tensor] : call.inputs) {
    if (!is_bounded(tensor.dtype)) continue;
    const Tensor& dense = inputs.emplace_back(tensor.dense());
    const std::string_view bytes(reinterpret_cast<const char*>(dense.data()),
                                 dense.count() * size_of(dense.dtype));
    all.push_back({"values", name_of(dense.dtype), dense.count(), {bytes}});
  }
  all.insert(all.end(), steps.begin(), steps.end());
  int64_t top = kFirstFreeId;
  for (const Step& step : all) top += step.count;

  Slice slice;
  IdSet needed(top);
  std::vector<Cut> cuts(all.size());
  const int64_t spacing = std::max<int64_t>(work_of(steps) / work, 1);
  int64_t room = kMostWorkOverWanted * work;
  for (size_t i = all.size(); i-- > 0;) {
    const Step& step = all[i];
    top -= step.count;
    const bool is_result = step.name == "result";
    const std::vector<int64_t> kept = is_result ? scattered(size_in_ids(step.arrays.at(0)), spacing)
                                                : needed.members_in({top, step.count});
    if (is_result) slice.elements.insert(slice.elements.begin(), kept);
    if (kept.empty() && !is_result) continue;
    if (!is_result) room -= std::ssize(kept) * (1 + terms_of(step) / step.count);
    if (room < 0) return std::nullopt;
    cuts[i] = cut_of(step, kept);
    for (const Ids& ids : cuts[i].operands) {
      for (const Id id : ids) needed.add(id);
    }
  }
  for (size_t i = 0; i < all.size(); ++i) {
    Step step{all[i].name, all[i].word, cuts[i].count};
    for (Ids& ids : cuts[i].operands) {
      needed.renumber(ids);
      step.arrays.push_back(bytes_of(ids));
    }
    if (!cuts[i].rest.empty()) step.arrays.emplace_back(cuts[i].rest);
    write_step(step, slice.trace);
  }
  return slice;
}

}  // namespace opsieve::traced
