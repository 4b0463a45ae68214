# The linters of the shell scripts and the workflow, for ./dev lint.
name: opsieve-lint
channels:
  - conda-forge
  - nodefaults
dependencies:
  - actionlint=1.7
  - shellcheck=0.11
