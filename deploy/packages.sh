# shellcheck shell=bash
# Installs the pinned packages of deploy/pins/ under $TOOLS. Sourced by ./run.

PINS=$ROOT/deploy/pins
# Each set of packages, and the lists of its direct needs. $PINS/full/SET.txt adds all that those need in turn.
declare -A NEEDS=(
  [cpu]="build.txt daemon.txt cpu.txt"
  [cuda]="build.txt daemon.txt cuda.txt"
  [wheel]="build.txt daemon.txt cuda.txt wheel.txt"
  [hackctl]=build.txt
  [lint]=lint.txt
  [cluster]=cluster.txt
  [store]=store.txt
  [mongo]=mongo.txt
  [python]=python.txt
  [client]=client.txt
  [cleanlab]="client.txt cleanlab.txt"
  [runtimes]="client.txt runtimes.txt"
  [anomalib]="client.txt anomalib.txt"
  [schemathesis]="client.txt schemathesis.txt"
  [fiftyone]="fiftyone.txt"
)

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

# needs_of SET: the packages that the project itself asks for. Of two lines for a package the later counts, and the line
# -NAME drops it.
needs_of() {
  local lists
  [[ -v NEEDS[$1] ]] || fail "there is no set of packages named '$1'; the sets are ${!NEEDS[*]}"
  read -ra lists <<<"${NEEDS[$1]}"
  (cd "$PINS" && awk -F= '/^#/ { next } /^-/ { delete lines[substr($0, 2)]; next } { lines[$1] = $0 }
    END { for (name in lines) print lines[name] }' "${lists[@]}")
}

is_from_pypi() { [[ $1 =~ ^(client|cleanlab|runtimes|anomalib|schemathesis|fiftyone)$ ]]; }

# create_from_conda PREFIX PINS
create_from_conda() {
  local specs
  [[ $(uname -sm) == "Linux x86_64" ]] || fail "the pinned packages are for Linux on x86-64"
  find_installer
  rm -rf "$1"
  mapfile -t specs <<<"$2"
  # The override lets the CUDA packages install on a machine with no driver. --quiet would hide errors too.
  CONDA_OVERRIDE_CUDA=13.0 "$INSTALLER" create --yes --prefix "$1" \
    --override-channels --channel conda-forge "${specs[@]}" >/dev/null || fail "could not install the packages"
}

# create_from_pypi PREFIX PINS [PIP_ARGUMENT...]: a virtual environment that sees the set `python` too.
create_from_pypi() {
  local specs
  mapfile -t specs <<<"$2"
  "$TOOLS/python/bin/python" -m venv --clear --system-site-packages --without-pip "$1"
  "$1/bin/python" -m pip install --quiet --no-compile "${@:3}" "${specs[@]}" >&2
}

holds_pins() { cmp --silent "$PINS/full/$1.txt" "$2/.pins"; }

# install_packages SET...: makes each set's folder hold its full list. Offline once it does.
# Several commands may call this at once, and take turns.
install_packages() {
  local set prefix needs pins
  for set; do
    needs=$(needs_of "$set")
    pins=$(grep --invert-match '^#' "$PINS/full/$set.txt")
    ! grep --quiet --invert-match --line-regexp --fixed-strings "$pins" <<<"$needs" ||
      fail "deploy/pins/full/$set.txt is out of date; ./run pin $set writes it again"
    prefix=$TOOLS/$set
    if is_from_pypi "$set"; then
      install_packages python
      prefix=$TOOLS/python/$set
    fi
    holds_pins "$set" "$prefix" && continue
    mkdir -p "$TOOLS"
    (
      flock 9
      holds_pins "$set" "$prefix" && exit
      say "installing packages into ${prefix#"$ROOT"/}"
      if is_from_pypi "$set"; then create_from_pypi "$prefix" "$pins" --no-deps; else create_from_conda "$prefix" "$pins"; fi
      cp "$PINS/full/$set.txt" "$prefix/.pins"
    ) 9>"$TOOLS/.lock"
  done
}

# pin_packages [SET...]: installs each set's needs afresh, and writes its full list from what came with them.
pin_packages() {
  local set needs found trial=$TOOLS/pinning
  (($#)) || set -- cpu cuda wheel hackctl lint cluster store mongo python client cleanlab runtimes anomalib schemathesis fiftyone
  for set; do
    needs=$(needs_of "$set")
    if is_from_pypi "$set"; then
      install_packages python
      create_from_pypi "$trial" "$needs"
      found=$("$trial/bin/python" -m pip freeze --local --all)
    else
      # The lists must suit the oldest C library that HACK runs on.
      CONDA_OVERRIDE_GLIBC=2.28 create_from_conda "$trial" "$needs"
      found=$(basename --suffix=.json "$trial"/conda-meta/*.json | sed -E 's/-([^-]+)-([^-]+)$/=\1=\2/')
    fi
    {
      echo "# Written by ./run pin from ${NEEDS[$set]// /, }."
      printf '%s\n' "$needs" "$found" | LC_ALL=C sort --unique
    } >"$PINS/full/$set.txt"
    rm -rf "$trial"
    say "wrote deploy/pins/full/$set.txt"
  done
}
