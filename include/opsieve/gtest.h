// Runs opsieve from a GoogleTest test. It needs C++11, and links nothing of opsieve's.
//
//   TEST(RmsNorm, AgreesWithItsGolden) {
//     EXPECT_TRUE(opsieve::check("rms_norm.py", "aclnn,package=vendors/mine"));
//   }
#ifndef OPSIEVE_GTEST_H
#define OPSIEVE_GTEST_H

#include <gtest/gtest.h>

#include <cstdio>
#include <fstream>
#include <iterator>
#include <string>
#include <vector>

// CMake's opsieve::gtest defines this. Without it, the program is looked for on PATH.
#ifndef OPSIEVE_PROGRAM
#define OPSIEVE_PROGRAM "opsieve"
#endif

// NOLINTBEGIN(modernize-*): this is C++11.
namespace opsieve {
namespace detail {

// Succeeds only with a pass. Otherwise the message has all that opsieve printed.
inline testing::AssertionResult run(const std::vector<std::string>& words) {
  std::string command;
  for (const std::string& word : words) {
    command += '\'';
    for (const char c : word) command += c == '\'' ? std::string("'\\''") : std::string(1, c);
    command += "' ";
  }
  // NOLINTNEXTLINE(bugprone-command-processor,cert-env33-c): every word is quoted.
  FILE* pipe = popen((command + "2>&1").c_str(), "r");
  if (pipe == nullptr) return testing::AssertionFailure() << "cannot start " << command;
  std::string printed;
  for (int c = 0; (c = std::fgetc(pipe)) != EOF;) printed += static_cast<char>(c);
  return testing::AssertionResult(pclose(pipe) == 0) << command << "\n" << printed;
}

// As "findings/RmsNorm.AgreesWithItsGolden", so that tests can run at the same time.
inline std::string findings_folder() {
  const testing::TestInfo* test = testing::UnitTest::GetInstance()->current_test_info();
  if (test == nullptr) return "findings";
  return std::string("findings/") + test->test_suite_name() + "." + test->name();
}

inline bool has_option(const std::vector<std::string>& options, const std::string& name) {
  for (const std::string& word : options) {
    if (word.substr(0, word.find('=')) == name) return true;
  }
  return false;
}

}  // namespace detail

// `opsieve check` of one operator, which is a name or an operator file, up to the first finding. It
// draws 1,000 cases unless the options have --cases or --time. A failure shows the minimal case.
inline testing::AssertionResult check(const std::string& op, const std::string& device,
                                      const std::vector<std::string>& options = {}) {
  const std::string folder = detail::findings_folder();
  std::vector<std::string> words = {OPSIEVE_PROGRAM, "check", op,
                                    "--device",      device,  "--fail-fast"};
  if (!detail::has_option(options, "--out")) words.push_back("--out=" + folder);
  if (!detail::has_option(options, "--cases") && !detail::has_option(options, "--time"))
    words.push_back("--cases=1000");
  words.insert(words.end(), options.begin(), options.end());
  testing::AssertionResult result = detail::run(words);

  // The log may be all that is left of a CI job, so it gets the case file too.
  const std::string printed = result.message();
  const size_t start = printed.find(folder + "/");
  const size_t end = printed.find(".json", start);
  if (result || end == std::string::npos) return result;
  const std::string path = printed.substr(start, end - start) + ".json";
  std::ifstream file(path);
  if (!file) return result;
  return result << "The minimal case, saved as " << path << ":\n"
                << std::string(std::istreambuf_iterator<char>(file), {});
}

// `opsieve replay` of a case file, a finding or a folder. The options name any operator file.
inline testing::AssertionResult replay(const std::string& path, const std::string& device,
                                       const std::vector<std::string>& options = {}) {
  std::vector<std::string> words = {OPSIEVE_PROGRAM, "replay", path, "--device", device};
  words.insert(words.end(), options.begin(), options.end());
  return detail::run(words);
}

}  // namespace opsieve
// NOLINTEND(modernize-*)

#endif
