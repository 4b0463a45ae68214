# The whole toolchain. ./dev makes this environment in .env/ and again whenever this file changes.
name: opsieve
channels:
  - conda-forge
  - nodefaults
dependencies:
  # One LLVM release for the compiler, its sanitizers and its linters.
  - clangxx=22.1
  - compiler-rt=22.1
  - clang-tools=22.1
  - lld=22.1
  - cmake=4
  - ninja=1
  - python=3.13
  - libtorch=2.14.*=*cpu*
  - pytorch=2.14.*=*cpu*
  - rapidcheck=2023.4.13
  - gtest=1.17
  - gmock=1.17
  - libhwy=1.4
  - cli11=2.7
  - nlohmann_json=3.12
  - tomlplusplus=3
  - fmt=12
  - dlpack=1
  - libffi=3
  - ml_dtypes=0.5
  - mpfr=4.2
  - ruff=0.16
  - mypy=1.20
  - pytest=9
  # For bench/.
  - hypothesis=6
  - benchmark=1.9
