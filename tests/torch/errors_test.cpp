#include "adapters/torch_errors.h"

#include <gtest/gtest.h>

#include "adapters/aclnn/status.h"
#include "core/util/error.h"

namespace opsieve {
namespace {

using acl::Meaning;
using Status = Outcome::Status;

struct Report {
  int32_t status;
  std::string message;

  // As torch_npu raises it today, and as its older releases do, without the status.
  std::vector<std::string> as_raised() const {
    return {fmt::format("f:k.cpp:7 NPU function error: call aclnnX failed, error code is {}\n{}",
                        status, message),
            "RuntimeError: call aclnnX failed, detail:" + message};
  }
};

// What CANN 9.1 says of an operator that is not in the chip's list of kernels.
Report not_listed(std::string_view soc, std::string_view op) {
  return {161001, fmt::format("(EZ1009): 1.SoC version {} verification failed. 2.The "
                              "binary_info_config.json file of the {} operator is damaged. 3.Its "
                              "package is not installed.",
                              soc, op)};
}

TEST(CannErrors, AnOperatorThatTheChipLacksIsUnsupportedOnEveryPath) {
  const std::vector<Report> reports = {
      {561103, "Config_Error(EZ1013): the JSON configuration file of operator X cannot be found."},
      {561103, "EZ9999: Parse dynamic kernel config fail."},
      {561000, "EZ9999: Op MhcPre does not has any binary."},
      {561112, "EZ9999: Op MhcPre does not has any binary."},
      {161002, "Execution_Error(EZ1009): SoC version ascend910b verification failed."},
      {161001,
       "The binary_info_config.json of socVersion [ascend910b] does not support opType [X]"},
      {561003, "EZ9999: Op X not support soc version ascend910b."},
      not_listed("ascend910b", "SwigluGroupQuantGrad"),
      not_listed("ascend910_93", "SwigluGroupQuantGrad"),
      not_listed("ascend310p", "RepeatInterleaveGrad"),
  };
  for (const Report& report : reports) {
    EXPECT_EQ(acl::meaning_of(report.status, report.message), Meaning::unsupported)
        << report.message;
    for (const std::string& text : report.as_raised()) {
      EXPECT_EQ(outcome_of_error(text).status, Status::unsupported) << text;
    }
  }
}

TEST(CannErrors, ADamagedInstallEndsTheRunOnEveryPath) {
  const std::vector<Report> reports = {
      {561103, "EZ9999: Failed to parse kernel in x.json.\nParse dynamic kernel config fail."},
      {561103, "File_Operation_Error_Parse(EZ1004): x.json\nConfig_Error(EZ1013): not found"},
      {561103, "cannot open config json file [x.json]\nOp X does not has any binary."},
      {161002, "Get path and read binary_info_config.json failed"},
      not_listed("ascend910b", "RmsNorm"),
      not_listed("ascend950", "SwigluGroupQuantGrad"),
  };
  for (const Report& report : reports) {
    EXPECT_EQ(acl::meaning_of(report.status, report.message), Meaning::broken) << report.message;
    for (const std::string& text : report.as_raised()) {
      EXPECT_THROW(outcome_of_error(text), DeviceError) << text;
    }
  }
  EXPECT_THROW(outcome_of_error("call aclnnX failed, error code is 561112"), DeviceError);
}

TEST(CannErrors, AKernelThatIsMissingForOneDtypeIsARefusal) {
  const std::vector<Report> reports = {
      {561103, "EZ9999: Cannot find binary for op X."},
      {161002, "Execution_Error(EZ1009): The dtype or format of a parameter is not in the OpDef."},
  };
  for (const Report& report : reports) {
    EXPECT_EQ(acl::meaning_of(report.status, report.message), Meaning::other) << report.message;
    for (const std::string& text : report.as_raised()) {
      EXPECT_EQ(outcome_of_error(text).status, Status::refused) << text;
    }
  }
}

TEST(CannErrors, NoMessageExcusesAFault) {
  EXPECT_EQ(acl::meaning_of(507035, "Op X does not has any binary."), Meaning::fault);
  EXPECT_TRUE(outcome_of_error("Fail: an illegal memory access was encountered").device_faulted);
}

}  // namespace
}  // namespace opsieve
