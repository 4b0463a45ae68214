# For the tests of the Ray driver: ./dev ray. It is apart so that the default toolchain stays light.
name: opsieve-ray
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.13
  - ray-core=2.54
  - pytest=9
