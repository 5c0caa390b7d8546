# shellcheck shell=bash
# Installs the pinned conda-forge packages of deploy/pins/ under $TOOLS. Sourced by ./run.

MICROMAMBA_URL=https://github.com/mamba-org/micromamba-releases/releases/download/2.9.0-0/micromamba-linux-64
MICROMAMBA_SHA256=366cd9cd8be14df1ab8ed50352a82111082a36686b2d389fdb79a92c3fafb3e3

fetch_micromamba() {
  local target=$1
  say "downloading micromamba, since none of micromamba, mamba and conda is on PATH"
  mkdir -p "$(dirname "$target")"
  if command -v curl >/dev/null; then
    curl --fail --location --silent --show-error --output "$target.part" "$MICROMAMBA_URL"
  else
    wget --quiet --output-document "$target.part" "$MICROMAMBA_URL"
  fi || fail "could not download $MICROMAMBA_URL; put micromamba, mamba or conda on PATH"
  if ! sha256sum --check --status <<<"$MICROMAMBA_SHA256  $target.part"; then
    rm -f "$target.part"
    fail "the download from $MICROMAMBA_URL does not match its checksum"
  fi
  chmod +x "$target.part"
  mv "$target.part" "$target"
}

# Sets INSTALLER to a program that takes conda's `create` arguments.
find_installer() {
  INSTALLER=$(command -v micromamba || command -v mamba || command -v conda) && return
  INSTALLER=$TOOLS/bin/micromamba
  export MAMBA_ROOT_PREFIX=$TOOLS/mamba
  [[ -x $INSTALLER ]] || fetch_micromamba "$INSTALLER"
}

# install_packages NAME PIN_FILE...: makes $TOOLS/NAME hold those pins. Offline once it does.
install_packages() {
  local prefix=$TOOLS/$1 pins specs
  shift
  pins=$(cd "$ROOT/deploy/pins" && grep --no-filename --invert-match '^#' "$@")
  [[ -f $prefix/.pins && $(<"$prefix/.pins") == "$pins" ]] && return
  [[ $(uname -sm) == "Linux x86_64" ]] || fail "the pinned packages are for Linux on x86-64"
  find_installer
  say "installing packages into ${prefix#"$ROOT"/}"
  rm -rf "$prefix"
  mapfile -t specs <<<"$pins"
  # The override lets the CUDA packages install on a machine with no driver. --quiet would hide errors too.
  CONDA_OVERRIDE_CUDA=13.0 "$INSTALLER" create --yes --prefix "$prefix" \
    --override-channels --channel conda-forge "${specs[@]}" >/dev/null || fail "could not install the packages"
  echo "$pins" >"$prefix/.pins"
}

# install_from_pypi NAME: makes $TOOLS/python/NAME a virtual environment with NAME.txt's packages too.
install_from_pypi() {
  local prefix=$TOOLS/python/$1 pins=$ROOT/deploy/pins/$1.txt
  cmp --silent "$pins" "$prefix/.pins" && return
  say "installing packages into ${prefix#"$ROOT"/}"
  "$TOOLS/python/bin/python" -m venv --clear --system-site-packages "$prefix"
  "$prefix/bin/pip" install --quiet --requirement "$pins" >&2
  cp "$pins" "$prefix/.pins"
}
