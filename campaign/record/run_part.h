#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/util/named.h"

namespace opsieve {

// This run judges the cases whose number is index - 1, modulo count.
struct Shard {
  int64_t index = 1;
  int64_t count = 1;

  // From "I/N". Throws InputError.
  static Shard parse(std::string_view text);
  std::string text() const;
};

// How far the search of one operator has come, in case numbers.
struct Progress {
  int64_t next = 0;
  // Below `next`, but not counted yet.
  std::vector<int64_t> unjudged;
  // Counted as failed, but the run stopped before their findings were complete.
  std::vector<int64_t> unsettled;
  // How many of the cases that are aimed at a size class (aimed_cases.h) have been taken or passed
  // over.
  int64_t aimed = 0;
};

// What one command was asked to do, and how much of it was done. A merged run has several.
struct RunPart {
  std::string command;
  std::string device;
  // By option, all that decides which case has which number, and how it is judged.
  Named<std::string> terms;
  // The hash of each file of code that ran (resumption.h). These are no terms, since each machine
  // of a campaign may have built its own.
  Named<std::string> sources;
  // As "--cases 1000".
  std::string limit;
  Shard shard;
  int64_t cases = 0;
  double seconds = 0;
  bool is_finished = false;

  // Whether the two are shards of one campaign, or the same shard.
  bool is_sibling_of(const RunPart& other) const;
};

// A device's spec without the number of its card: "aclnn" for "aclnn:3".
std::string without_card(std::string_view spec);

// What keeps the parts from being whole campaigns, as "shard 3/4 is missing".
std::vector<std::string> gaps_in(const std::vector<RunPart>& parts);

}  // namespace opsieve
