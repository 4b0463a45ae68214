// What a tiling function can ask about the chip.
#pragma once

#include <cstdint>
#include <string>

#include "abi.h"

enum class NpuArch : uint32_t {
  DAV_1001 = 1001,
  DAV_2002 = 2002,
  DAV_2201 = 2201,
  DAV_3002 = 3002,
  DAV_3003 = 3003,
  DAV_3102 = 3102,
  DAV_3113 = 3113,
  DAV_3510 = 3510,
  DAV_5102 = 5102,
  DAV_RESV = 0xffff,
};

namespace fe {

enum class LocalMemType { L0_A, L0_B, L0_C, L1, L2, UB, HBM, FB, BT, RESERVED };

struct PlatFormInfos {
  uint32_t GetCoreNum() const { return chip.vector_cores; }
  uint32_t GetCoreNumByType(const std::string& type) const {
    return type == "VectorCore" ? chip.vector_cores : chip.vector_cores / 2;
  }
  void GetLocalMemSize(const LocalMemType& type, uint64_t& bytes) const;
  // It knows the chip's name and its cores.
  bool GetPlatformRes(const std::string& section, const std::string& key, std::string& value) const;
  bool GetPlatformResWithLock(const std::string& section, const std::string& key,
                              std::string& value) const {
    return GetPlatformRes(section, key, value);
  }

  opsieve::ascendc::abi::Platform chip{};
};

}  // namespace fe

namespace platform_ascendc {

enum class CoreMemType { L0_A, L0_B, L0_C, L1, L2, UB, HBM, FB, BT, RESERVED };
enum class ReservedSize { RESERVED_SIZE_8K, RESERVED_SIZE_16K, RESERVED_SIZE_32K };
enum class SocVersion {
  ASCEND910,
  ASCEND910B,
  ASCEND310P,
  ASCEND310B,
  ASCEND950,
  ASCEND910_95 = ASCEND950,
  ASCEND910_93,
  ASCEND910_55,
  AS31XM1,
  ASCEND610LITE,
  MC62CM12A,
  KIRINX90,
  KIRIN9030,
  RESERVED_VERSION = 99999,
};

class PlatformAscendC {
 public:
  explicit PlatformAscendC(fe::PlatFormInfos* platform) : platform_(platform) {}

  NpuArch GetCurNpuArch() const { return static_cast<NpuArch>(platform_->chip.architecture); }
  SocVersion GetSocVersion() const {
    return GetCurNpuArch() == NpuArch::DAV_3510 ? SocVersion::ASCEND950 : SocVersion::ASCEND910B;
  }
  uint32_t GetCoreNum() const { return GetCoreNumAiv(); }
  uint32_t GetCoreNumAiv() const { return platform_->chip.vector_cores; }
  uint32_t GetCoreNumAic() const { return GetCoreNumAiv() / 2; }
  // Only the 310P has separate Vector Cores.
  uint32_t GetCoreNumVector() const { return 0; }
  uint32_t GetVecRegLen() const { return 256; }
  uint32_t GetLibApiWorkSpaceSize() const { return platform_->chip.system_workspace_bytes; }
  void GetCoreMemSize(const CoreMemType& type, uint64_t& bytes) const {
    platform_->GetLocalMemSize(static_cast<fe::LocalMemType>(type), bytes);
    if (type == CoreMemType::UB) bytes -= reserved_bytes_;
  }
  void ReserveLocalMemory(ReservedSize size) { reserved_bytes_ = 8192 << static_cast<int>(size); }
  // A cube core comes with its vector cores, and the launch counts those groups.
  uint32_t CalcTschNumBlocks(uint32_t slices, uint32_t cube_cores, uint32_t vector_cores) const {
    if (cube_cores == 0 || cube_cores > vector_cores) return slices;
    const uint32_t ratio = vector_cores / cube_cores;
    return (slices + ratio - 1) / ratio;
  }
  uint32_t CalcTschBlockDim(uint32_t slices, uint32_t cube_cores, uint32_t vector_cores) const {
    return CalcTschNumBlocks(slices, cube_cores, vector_cores);
  }

 private:
  fe::PlatFormInfos* platform_;
  uint64_t reserved_bytes_ = 0;
};

struct PlatformAscendCManager {
  static PlatformAscendC* GetInstance(const char* soc = nullptr);
};

}  // namespace platform_ascendc
