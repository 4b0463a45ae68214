#include "campaign/record/run_part.h"

#include <algorithm>
#include <map>

#include "core/util/error.h"
#include "core/util/lists.h"
#include "core/value.h"

namespace opsieve {
namespace {

// By shard, whether any run of it came to its end.
using Shards = std::map<int64_t, bool>;

void add_gaps(const RunPart& first, const Shards& shards, std::vector<std::string>& gaps) {
  const int64_t count = first.shard.count;
  int64_t expected = 1;
  const auto note_missing_before = [&](int64_t index) {
    if (index == expected + 1) {
      gaps.push_back(fmt::format("shard {}/{} is missing", expected, count));
    } else if (index > expected) {
      gaps.push_back(fmt::format("shards {} to {} of {} are missing", expected, index - 1, count));
    }
    expected = index + 1;
  };
  for (const auto& [index, is_finished] : shards) {
    note_missing_before(index);
    if (is_finished) continue;
    gaps.push_back(count == 1 ? fmt::format("the {} run stopped before its end", first.command)
                              : fmt::format("shard {}/{} stopped before its end", index, count));
  }
  note_missing_before(count + 1);
}

}  // namespace

Shard Shard::parse(std::string_view text) {
  const std::vector<std::string> parts = split(text, '/');
  const auto number = [&](size_t i) {
    const Value value = parts.size() == 2 ? parse_value(parts[i]) : Value();
    return std::holds_alternative<int64_t>(value) ? std::get<int64_t>(value) : 0;
  };
  const Shard shard{number(0), number(1)};
  if (shard.index < 1 || shard.index > shard.count || shard.count > INT32_MAX)
    throw InputError("{:?} is not I/N with I from 1 to N", text);
  return shard;
}

std::string Shard::text() const { return fmt::format("{}/{}", index, count); }

bool RunPart::is_sibling_of(const RunPart& other) const {
  return command == other.command && terms == other.terms && limit == other.limit &&
         shard.count == other.shard.count;
}

std::string without_card(std::string_view spec) {
  std::vector<std::string> parts = split(spec, ',');
  for (std::string& part : parts) {
    const size_t last = part.find_last_not_of("0123456789");
    if (last != std::string::npos && part[last] == ':') part.resize(last);
  }
  return join(parts, ",");
}

std::vector<std::string> gaps_in(const std::vector<RunPart>& parts) {
  std::vector<std::pair<const RunPart*, Shards>> campaigns;
  for (const RunPart& part : parts) {
    auto own = std::ranges::find_if(
        campaigns, [&](const auto& campaign) { return campaign.first->is_sibling_of(part); });
    if (own == campaigns.end()) own = campaigns.insert(own, {&part, {}});
    own->second[part.shard.index] |= part.is_finished;
  }
  std::vector<std::string> gaps;
  for (const auto& [first, shards] : campaigns) {
    const size_t before = gaps.size();
    add_gaps(*first, shards, gaps);
    const std::string* seed = first->terms.find("--seed");
    for (size_t i = before; i < gaps.size() && campaigns.size() > 1 && seed != nullptr; ++i)
      gaps[i] += fmt::format(" (--seed {} {})", *seed, first->limit);
  }
  return gaps;
}

}  // namespace opsieve
