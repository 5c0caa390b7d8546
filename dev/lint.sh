# shellcheck shell=bash
# Runs the formatters and the linters.

# sources PATTERN...: the project's files that match, NUL-separated.
sources() {
  local file
  git ls-files -z --cached --others --exclude-standard -- "$@" | while read -r -d '' file; do
    [[ ! -e $file ]] || printf '%s\0' "$file"
  done
}

cpp_files() { sources '*.cc' '*.cu' '*.h'; }

reformat() {
  cpp_files | xargs -0 clang-format -i
  buf format --write proto
  ruff format --quiet
  biome format --write server/app/page server/report/page
}

lint_text() {
  cpp_files | xargs -0 clang-format --dry-run --Werror
  cpp_files | xargs -0 "$CLIENT_PYTHON" dev/layers.py
  shellcheck --external-sources run .ci/run dev/*.sh deploy/*.sh deploy/completion.bash deploy/conda/build.sh deploy/rank.sbatch
  ruff format --check --quiet
  ruff check --quiet
  biome ci --error-on-warnings server/app/page server/report/page
  PYTHONPATH=dev "$CLIENT_PYTHON" -m pytest --quiet tests/lint
}

lint_protos() {
  local release
  buf lint proto
  buf format --diff --exit-code proto
  for release in tests/releases/*/api.binpb; do buf breaking proto --against "$release"; done
}

lint_types() {
  "$CLIENT_PYTHON" -m mypy
  CONDA_PREFIX=$TOOLS/lint tsc
}

lint_cpp() {
  build cpu hack_generated
  sources '*.cc' ':!core/gpu/cuda' | xargs -0 "$CLIENT_PYTHON" dev/tidy.py --build build
}

lint() {
  install_packages lint
  prepare_python_client
  cd "$ROOT" || exit
  PATH=$TOOLS/lint/bin:$PATH
  case ${1:-} in
    cuda)
      build cuda hack_gpu
      "$CLIENT_PYTHON" dev/tidy.py --build build/cuda core/gpu/cuda/*.cc
      return
      ;;
    --fix) reformat ;;
  esac
  phase "lint text" lint_text
  phase "lint protos" lint_protos
  phase "lint types" lint_types
  phase "lint C++" lint_cpp
  say "lint passed"
}
