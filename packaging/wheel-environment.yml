# The toolchain of the wheels: one Clang, and each processor's glibc 2.28, libstdc++ and sanitizers.
name: opsieve-wheel
channels:
  - conda-forge
  - nodefaults
dependencies:
  - clangxx=22.1
  - lld=22.1
  - llvm-tools=22.1
  - compiler-rt22_linux-64
  - compiler-rt22_linux-aarch64
  - sysroot_linux-64=2.28
  - sysroot_linux-aarch64=2.28
  - libgcc-devel_linux-64=14
  - libgcc-devel_linux-aarch64=14
  - libstdcxx-devel_linux-64=14
  - libstdcxx-devel_linux-aarch64=14
  - cmake=4
  - ninja=1
  - python=3.13
  - scikit-build-core=1
  - auditwheel=6
  - patchelf
  # Only their headers are used, so they serve both processors.
  - libhwy=1.4
  - cli11=2.7
  - nlohmann_json=3.12
  - tomlplusplus=3
  - fmt=12
  - dlpack=1
