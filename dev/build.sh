# shellcheck shell=bash
# Builds the programs and the Python client. A variant is cpu, cuda, wheel, sanitize, threads or hackctl.

build_folder() { if [[ $1 == cpu ]]; then echo "$ROOT/build"; else echo "$ROOT/build/$1"; fi; }

# in_build_tools VARIANT COMMAND...: runs COMMAND with that variant's compiler and libraries.
in_build_tools() {
  local folder packages=$1
  [[ ! $1 =~ ^(sanitize|threads)$ ]] || packages=cpu
  folder=$(build_folder "$1")
  install_packages "$packages"
  # Through this link the variants' commands look alike to ccache, which then compiles what they share once.
  # The locale is part of its key too.
  mkdir -p "$folder"
  [[ -e $folder/packages ]] || ln -sfn "$TOOLS/$packages" "$folder/packages"
  env --chdir="$ROOT" --unset=CXXFLAGS --unset=LDFLAGS HACK_PREFIX="$folder/packages" PATH="$folder/packages/bin:$PATH" \
    LANG=C.UTF-8 CCACHE_DIR="$TOOLS/ccache" CCACHE_BASEDIR="$folder" CCACHE_COMPILERCHECK="%compiler% -dumpfullversion" "${@:2}"
}

# build VARIANT TARGET...: several commands may call this at once, and take turns.
build() {
  local folder
  folder=$(build_folder "$1")
  mkdir -p "$folder"
  (
    flock 9
    [[ -f $folder/build.ninja ]] || in_build_tools "$1" cmake --preset "$1" --log-level=ERROR -Wno-author
    in_build_tools "$1" cmake --build "$folder" --parallel "$(nproc)" --target "${@:2}"
  ) 9>"$folder/.lock" >&2
}

build_programs() {
  case $1 in
    cpu | cuda) build "$1" hackd hackctl ;;
    hackctl) build hackctl hackctl ;;
    *) fail "there is no build named '$1'; see ./run help" ;;
  esac
}

# install_tree DIR VARIANT
install_tree() {
  [[ -n $1 ]] || fail "install needs a folder, such as ./run install ~/hack"
  local prefix
  prefix=$(realpath --canonicalize-missing -- "$1")
  { mkdir -p "$prefix" && [[ -w $prefix ]]; } || fail "cannot write in $prefix"
  build_programs "$2"
  in_build_tools "$2" cmake --install "$(build_folder "$2")" --prefix "$prefix" >/dev/null
  say "installed; the programs are in $prefix/bin"
}

CLIENT_PYTHON=$TOOLS/python/client/bin/python

# Makes client/python/src importable by $CLIENT_PYTHON. It leaves current messages alone, since they may be in use.
prepare_python_client() {
  local package=$ROOT/client/python/src/hack/v1/__init__.py made=$TOOLS/python/client/.messages sums
  install_packages client
  sums=$(cd "$ROOT" && cksum client/python/hatch_build.py proto/hack/v1/*.proto)
  (
    flock 9
    [[ -f $package && -f $made && $(<"$made") == "$sums" ]] && exit
    env --chdir="$ROOT/client/python" "$CLIENT_PYTHON" -m hatchling build --hooks-only --target wheel
    echo "$sums" >"$made"
  ) 9>"$made.lock"
}

# in_python PYTHON ARGUMENT...: with the benchmarks' modules in reach.
in_python() { PYTHONPATH=$ROOT/tests:$ROOT/tests/bench/reference:$ROOT/deploy/wheels:$ROOT/client/python/src "$@"; }

# with_lab cpu|cuda PYTHON_ARGUMENT...: with the program that does the experiments' work.
with_lab() {
  prepare_python_client
  build "$1" hack_lab
  HACK_LAB=$(build_folder "$1")/tests/bin/hack_lab in_python "$CLIENT_PYTHON" "${@:2}"
}
