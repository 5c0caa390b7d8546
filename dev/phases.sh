# shellcheck shell=bash
# Runs the phases of a long command, one after another or side by side, and prints the time of each.

say() { echo "run: $*" >&2; }
fail() {
  say "$*"
  exit 1
}

STARTED_PHASES=()

# Bash makes a background command ignore Ctrl-C, and the tests would inherit that.
interruptibly() {
  trap - INT QUIT
  "$@"
}

# phase NAME COMMAND...: runs COMMAND in a subshell, and prints how long it took even if it fails.
# The command is waited for and never put before `||`, where `set -e` would not hold within it.
phase() (
  STARTED_PHASES=() TIMEFORMAT="run: phase '$1' took %0R s (CPU: %0U s user, %0S s system)" status=0
  time {
    interruptibly "${@:2}" &
    wait $! || status=$?
  }
  ((status == 0)) || say "phase '$1' FAILED"
  exit "$status"
)

# start_phase NAME COMMAND...: likewise in the background. The output waits in build/logs/ until the phase ends.
start_phase() {
  local log=$ROOT/build/logs/${1// /-}.log status=0
  mkdir -p "${log%/*}"
  {
    phase "$@" &>"$log" &
    wait $! || status=$?
    flock "${log%/*}" cat "$log"
    exit "$status"
  } &
  STARTED_PHASES[$!]=$1
  trap wait EXIT # so that a failure in the foreground leaves nothing running
}

# Waits for every phase that was started, and fails if any did.
finish_phases() {
  local process failed=""
  for process in "${!STARTED_PHASES[@]}"; do
    wait "$process" || failed+=" '${STARTED_PHASES[process]}'"
  done
  STARTED_PHASES=()
  [[ -z $failed ]] || fail "these phases failed:$failed"
}
