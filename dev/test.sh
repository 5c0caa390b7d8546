# shellcheck shell=bash
# Runs the tests. Each function builds what its suite needs.

# test_cpp VARIANT [LABEL]
test_cpp() {
  local target=${2:+$2_tests}
  build "$1" "${target:-all}"
  in_build_tools "$1" ctest --preset "$1" --parallel "$(nproc)" ${2:+--label-regex "^$2\$"}
}

# test_python cpu|sanitize [PYTEST_ARGUMENT...]
test_python() {
  local folder
  folder=$(build_folder "$1")
  prepare_python_client
  install_packages store
  build "$1" hackd hackctl hack_decode unreliable_disk
  # The released models need these weights, and their tests download nothing.
  "$folder/bin/hackd" fetch dinov2-small >/dev/null || say "the tests that need the weights of dinov2-small cannot run"
  HACK_TEST_BUILD=$folder PYTHONPATH=$ROOT/client/python/src:$ROOT/deploy/wheels \
    "$CLIENT_PYTHON" -m pytest -ra "$ROOT/tests/python" "${@:2}"
}

# Valgrind sees reads of memory that was never written, which AddressSanitizer does not, and sees into the libraries.
test_valgrind() {
  command -v valgrind >/dev/null || fail "this test needs valgrind"
  HACK_TEST_DECODE_UNDER="valgrind --quiet --error-exitcode=99 --suppressions=$ROOT/tests/python/valgrind.supp" \
    test_python cpu -k test_pictures "$@"
}

# Only our own code is instrumented, so ThreadSanitizer is told to pass over what happens within the libraries.
test_threads() {
  local reports=$ROOT/build/threads/reports
  rm -rf "$reports" && mkdir -p "$reports"
  export TSAN_OPTIONS="suppressions=$ROOT/tests/threads.supp log_path=$reports/report exitcode=0"
  (($#)) || test_cpp threads server
  test_python threads -k "${1:-test_threads}"
  [[ -z $(ls "$reports") ]] || fail "ThreadSanitizer found something; see build/threads/reports/"
}

# test_parity [published]
test_parity() {
  install_packages python
  build cpu hackd hackctl
  HACK_TEST_PUBLISHED=${1:-} in_python "$TOOLS/python/bin/python" -m unittest discover --start-directory "$ROOT/tests/parity"
}

test_paper() { with_lab cpu -m pytest -ra "$ROOT/tests/paper"; }

# build_for_tests cpu|sanitize: all that test_everything needs. Python's packages arrive while the compiler works.
build_for_tests() {
  local targets=(all)
  [[ $1 != cpu ]] || targets+=(hack_lab)
  install_packages cpu
  start_phase "Python packages" prepare_python_client
  build "$1" "${targets[@]}"
  finish_phases
}

# test_all_but_python cpu|sanitize
test_all_but_python() {
  phase "test C++" test_cpp "$1"
  [[ $1 == cpu ]] || return 0
  phase "test parity" test_parity
  # Workers run at this priority. Above it, the experiments would starve those of the Python tests.
  renice -n 10 -p "$BASHPID" >/dev/null || true
  phase "test paper" test_paper
}

# test_everything cpu|sanitize: the Python tests often wait, so they run beside the others. More at once would
# gain nothing, and would bring tests near their deadlines.
test_everything() {
  phase build build_for_tests "$1"
  start_phase "test python" test_python "$1"
  (test_all_but_python "$1")
  say "waiting for the Python tests, whose output is in build/logs/ until they end"
  finish_phases
}

# test_cluster [NAME [PYTEST_ARGUMENT...]]
test_cluster() {
  local tests=$ROOT/tests/cluster${1:+/test_$1.py} program
  [[ -e $tests ]] || fail "there are no cluster tests named '$1'; see ./run help"
  [[ $EUID == 0 ]] || fail "the cluster tests need root"
  for program in slurmctld munged buildah debootstrap systemd-analyze; do
    command -v "$program" >/dev/null || fail "the cluster tests need Debian's slurm-wlm, munge, buildah, debootstrap and systemd"
  done
  install_packages cluster
  prepare_python_client
  build cpu hackd hackctl
  find_installer
  HACK_TEST_INSTALLER=$INSTALLER PATH=$PATH:$TOOLS/cluster/bin PYTHONPATH=$ROOT/client/python/src:$ROOT/tests/python \
    "$CLIENT_PYTHON" -m pytest -ra -v "$tests" "${@:2}"
}

# test_wheel [PYTEST_ARGUMENT...]
test_wheel() {
  build_wheels
  install_packages store
  PYTHONPATH=$ROOT/client/python/src:$ROOT/tests/python:$ROOT/deploy/wheels \
    phase "test the wheels" "$CLIENT_PYTHON" -m pytest -ra --durations=5 "$ROOT/tests/wheels" "$@"
}

# test_with SET FOLDER [PYTEST_ARGUMENT...]: the tests in tests/FOLDER, which need a set of packages of their own.
test_with() {
  prepare_python_client
  install_packages "$1"
  build cpu hackd hackctl
  HACK_TEST_BUILD=$ROOT/build PYTHONPATH=$ROOT/client/python/src:$ROOT/tests/python \
    "$TOOLS/python/$1/bin/python" -m pytest -ra "$ROOT/tests/$2" "${@:3}"
}

# test_fuzz [SECONDS [PARSER...]]: corpora, logs and any input that fails stay in build/fuzz/.
test_fuzz() {
  local fuzz=$ROOT/build/tests/bin/hack_fuzz parsers=("${@:2}") parser
  install_packages lint
  in_build_tools cpu cmake --preset cpu --log-level=ERROR -Wno-author \
    -DHACK_LIBFUZZER="$(echo "$TOOLS"/lint/lib/clang/*/lib/linux/libclang_rt.fuzzer_no_main-x86_64.a)" >&2
  build cpu hack_fuzz
  ((${#parsers[@]})) || mapfile -t parsers < <("$fuzz")
  mkdir -p "$ROOT/build/fuzz"
  cd "$ROOT/build/fuzz" || exit
  # The parsers read files, and the store syncs them.
  printf '%s\n' "${parsers[@]}" | TMPDIR=/dev/shm xargs -P "$(nproc)" -I{} sh -c \
    "\"\$0\" {} {} -max_total_time=${1:-600} -max_len=8192 -timeout=30 -artifact_prefix={}- 2>{}.log" "$fuzz" ||
    fail "a parser failed; see the logs in build/fuzz/"
  for parser in "${parsers[@]}"; do echo "$parser: $(tail -n 1 "$parser.log")"; done
}

run_tests() {
  local variant=cpu
  if [[ ${1:-} =~ ^(cuda|sanitize)$ ]]; then
    variant=$1
    shift
  fi
  # Protobuf's headers mark a repeated field's spare room, and its uninstrumented library fills that without unmarking it.
  [[ $variant != sanitize ]] || export ASAN_OPTIONS=detect_container_overflow=0
  case $variant:${1:-} in
    cpu: | sanitize:) test_everything "$variant" ;;
    cuda: | *:core | *:server | *:client | *:e2e) test_cpp "$variant" "${1:-}" ;;
    cpu:parity | cpu:paper | cpu:fuzz | cpu:cluster | cpu:valgrind | cpu:wheel) "test_$1" "${@:2}" ;;
    cpu:python | sanitize:python) test_python "$variant" "${@:2}" ;;
    cpu:openapi) test_with schemathesis openapi "${@:2}" ;;
    cpu:fiftyone)
      install_packages mongo
      PATH=$PATH:$TOOLS/mongo/bin test_with fiftyone with_fiftyone "${@:2}"
      ;;
    cpu:faults)
      HACK_TEST_KILLS=200 HACK_TEST_FAULTS=1000 HACK_TEST_BYTES=1000 \
        test_python cpu --capture=no -k "${2:-test_faults or changed_byte}"
      ;;
    cpu:threads) test_threads "${@:2}" ;;
    *) fail "there are no tests named '$1'; see ./run help" ;;
  esac
}
