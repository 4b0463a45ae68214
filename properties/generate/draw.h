#pragma once

#include <rapidcheck/Random.h>

#include <cstdint>
#include <initializer_list>
#include <span>
#include <string_view>
#include <vector>

namespace opsieve {

// The choices that a generator makes. The first option of each is the plainest, so a source that
// runs dry gives a small, ordinary case. C++ does not order the evaluation of a call's arguments:
// draw once in each, or case numbers will differ between compilers.
class Draw {
 public:
  virtual ~Draw() = default;

  // From 0 to limit - 1.
  virtual uint64_t below(uint64_t limit) = 0;
  // The same, for the choices of which a run should meet every pair early.
  virtual uint64_t in_turn(uint64_t limit) { return below(limit); }
  // The same as weighted, for the first choice of a case. A run takes turns within each stratum.
  virtual size_t stratum(const std::vector<int64_t>& weights) { return weighted(weights); }

  int64_t between(int64_t low, int64_t high);
  bool percent(int64_t chance) { return between(1, 100) > 100 - chance; }
  bool one_in(int64_t n) { return between(1, n) == n; }
  uint32_t seed() { return static_cast<uint32_t>(below(1 << 16)); }
  // An index, with chances in proportion to the weights.
  size_t weighted(const std::vector<int64_t>& weights);
  size_t weighted_in_turn(const std::vector<int64_t>& weights);

  // List an option twice to double its chance.
  template <class T>
  T one_of(std::initializer_list<T> options) {
    return options.begin()[below(options.size())];
  }
  template <class T>
  T one_of(const std::vector<T>& options) {
    return options[below(options.size())];
  }
};

// From rapidcheck's generator: for `opsieve check` and the property tests.
class RandomDraw : public Draw {
 public:
  explicit RandomDraw(const rc::Random& random) : random_(random) {}
  // The source of case number `index` of a run, whatever else the run holds.
  RandomDraw(uint64_t seed, std::string_view op, std::string_view target, uint64_t index);

  uint64_t below(uint64_t limit) override { return random_.next() % limit; }

 private:
  rc::Random random_;
};

// The source of case number `index` of a run, whatever else the run holds. Chance alone would leave
// gaps among the few large cases that there is time for. So each stratum comes at even intervals,
// and the choices that go in turn follow a low-discrepancy sequence within it.
class ScheduledDraw final : public RandomDraw {
 public:
  ScheduledDraw(uint64_t seed, std::string_view op, std::string_view target, uint64_t index);

  uint64_t in_turn(uint64_t limit) override;
  size_t stratum(const std::vector<int64_t>& weights) override;

 private:
  // The same for every case of the run: it sets where each sequence starts.
  RandomDraw of_run_;
  // Of this case: within the run, and once it has a stratum, within that.
  uint64_t number_;
  bool has_stratum_ = false;
  size_t turns_taken_ = 0;
  int redraws_ = 0;
};

// From libFuzzer's input. Each choice takes as few bytes as its range needs.
class ByteDraw final : public Draw {
 public:
  explicit ByteDraw(std::span<const uint8_t> bytes) : bytes_(bytes) {}

  uint64_t below(uint64_t limit) override;

 private:
  std::span<const uint8_t> bytes_;
};

// FNV-1a: unlike std::hash, the same everywhere.
uint64_t stable_hash(std::string_view text);

}  // namespace opsieve
