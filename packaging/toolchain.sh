# shellcheck shell=bash
# Installing a toolchain, from conda-forge or from Debian. The caller sets $root to the checkout.

fail() {
  echo "dev: $*" >&2
  exit 2
}

# Shows a command's output only if it fails.
quietly() {
  local log
  log=$("$@" 2>&1) || {
    echo "$log" >&2
    fail "failed: $*"
  }
}

# Two commands, as in a pipeline or a parallel script, must not install or build at once.
one_at_a_time() {
  mkdir -p "${root:?}/build"
  (
    flock 9
    "$@"
  ) 9>"$root/build/dev.lock"
}

conda_tool() { type -P micromamba || type -P mamba || type -P conda; }

# environment_is_current FILE FOLDER
environment_is_current() { cmp -s "$1" "$2/opsieve-environment.yml"; }

# make_environment FILE FOLDER WHAT
make_environment() {
  local file=$1 folder=$2 tool
  environment_is_current "$file" "$folder" && return
  tool=$(conda_tool) ||
    fail "$3 needs micromamba, mamba or conda on PATH: see https://conda-forge.org/download/"
  if [ -e "$folder" ]; then
    # A folder outside our own is replaced only if this script made it.
    [[ $folder == "$root/.env" || $folder == "$root"/build/* ]] ||
      [ -f "$folder/opsieve-environment.yml" ] || rmdir "$folder" 2>/dev/null ||
      fail "OPSIEVE_ENV names $folder, which holds something else"
    rm -rf "$folder"
  fi
  echo "dev: installing $3 in $folder with $(basename "$tool"), once" >&2
  case $(basename "$tool") in
    micromamba) quietly "$tool" create --yes --prefix "$folder" --file "$file" ;;
    *) quietly env CONDA_ALWAYS_YES=true MAMBA_ALWAYS_YES=true \
      "$tool" env create --prefix "$folder" --file "$file" ;;
  esac
  cp "$file" "$folder/opsieve-environment.yml"
}

# debian_packages PART...
debian_packages() {
  local part
  for part; do sed -n "s/^$part //p" "$root/packaging/debian-packages.txt"; done
}

# install_from_debian WHAT PACKAGE...: fails, after saying what to run, if any is still missing.
install_from_debian() {
  local what=$1 package log missing=() as_root=()
  for package in "${@:2}"; do
    [ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] ||
      missing+=("$package")
  done
  [ ${#missing[@]} != 0 ] || return 0
  [ "$(id -u)" = 0 ] || as_root=(sudo -n)
  if [ -z "${OPSIEVE_NO_APT:-}" ] && "${as_root[@]}" apt-get --version >/dev/null 2>&1; then
    echo "dev: installing ${missing[*]} with apt-get, for $what" >&2
    local apt=("${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -o DPkg::Lock::Timeout=300)
    # One source that cannot be reached need not stop the install.
    "${apt[@]}" update >/dev/null 2>&1 || true
    log=$("${apt[@]}" install --yes --no-install-recommends "${missing[@]}" 2>&1 </dev/null) && return
    tail -n 5 <<<"$log" >&2
  fi
  echo "dev: for $what, on Debian run: sudo apt-get install ${missing[*]}" >&2
  return 1
}
