# The compiled libraries that a wheel links statically. They are installed once for each processor.
name: opsieve-wheel-libraries
channels:
  - conda-forge
  - nodefaults
dependencies:
  - libffi=3
