#!/usr/bin/env bash
# Builds one package of recipe.yaml. The arguments are CMake's.
set -euo pipefail
read -ra conda_arguments <<<"$CMAKE_ARGS"
cmake -S . -B package -G Ninja "${conda_arguments[@]}" -DCMAKE_BUILD_TYPE=Release "-DCMAKE_CXX_FLAGS_RELEASE=-O2 -DNDEBUG" \
  -DCMAKE_INSTALL_PREFIX="$PREFIX" -DCMAKE_PREFIX_PATH="$PREFIX" -DHACK_BUNDLE_LIBRARIES=OFF -DCMAKE_SKIP_RPATH=ON "$@"
cmake --build package --parallel "$CPU_COUNT"
cmake --install package
