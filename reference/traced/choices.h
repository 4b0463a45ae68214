#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "reference/traced/evaluator.h"
#include "reference/traced/ranking.h"

namespace opsieve::traced {

// For each sort of a run, by its number, and each index that it gives: what the kernel returned in
// that index's place, or kNoClaim.
using Claims = std::map<size_t, std::vector<int64_t>>;

// The indices that the sorts of one run give. Where a tie leaves one open and the kernel returns
// it, the run goes on with the kernel's choice, if that is legal.
class Choices {
 public:
  // With null, every tie is broken in one way. Such a run shows where the indices are returned.
  explicit Choices(const Claims* claims) : claims_(claims) {}

  // Adds the indices of all rows and then, with `gives_values`, their values.
  void add_sort(const Ids& ids, int64_t length, const SortOrder& order, bool gives_values,
                Evaluator& evaluator);
  // Adds for each element the index of the greatest one so far in its row.
  void add_running_argmax(const Ids& ids, int64_t length, Evaluator& evaluator);

  // Notes that the kernel returned `value` where the golden returns this number.
  void note_result(Id id, double value);
  bool has_sorts() const { return !sorts_.empty(); }
  const Claims& returned() const { return returned_; }
  // For a run with null claims: whether the kernel's claims would have changed nothing.
  bool stands() const;

  // Answers Python's question for every value that each of these whole numbers may have.
  std::string options_of(const Ids& ids, Evaluator& evaluator) const;

 private:
  struct Sort {
    Id first = 0;
    std::vector<int32_t> pool;
    std::vector<Ranking::Options> options;
    // The same ranks may also come in another order.
    bool is_unsorted = false;

    int32_t index(size_t which, int64_t turn = 0) const {
      const Ranking::Options& own = options[which];
      return pool[own.begin + (own.offset + turn) % own.size];
    }
  };

  std::span<const int64_t> claims_for_next(int64_t count) const;
  const Sort* sort_of(Id id) const;

  const Claims* claims_;
  std::vector<Sort> sorts_;
  Claims returned_;
  bool has_running_tie_ = false;
};

}  // namespace opsieve::traced
