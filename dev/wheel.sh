# shellcheck shell=bash
# Builds the wheels.

WHEELS=$ROOT/build/wheels

# Unpacks what the build needs of PyPI's torch into the set `wheel`. Its headers also include copies of protobuf, fmt
# and others, which would hide the packages' own and so stay packed.
install_torch() {
  local prefix=$TOOLS/wheel
  install_packages wheel
  (
    flock 9
    cmp --silent "$PINS/torch.txt" "$prefix/torch/.pins" && exit
    say "downloading PyTorch into ${prefix#"$ROOT"/}/torch"
    rm -rf "$prefix/torch" "$prefix/download"
    "$prefix/bin/python" -m pip download --quiet --no-deps --require-hashes --requirement "$PINS/torch.txt" \
      --only-binary :all: --python-version 3.11 --platform manylinux_2_28_x86_64 --dest "$prefix/download" >&2
    cd "$prefix/download" || exit
    "$prefix/bin/cmake" -E tar xf torch-*.whl -- torch/include/{ATen,c10,caffe2,torch} \
      torch/lib/lib{c10,c10_cuda,torch_cpu,torch_cuda}.so 'torch-*.dist-info/licenses/LICENSE'
    mv torch-*.dist-info/licenses/LICENSE torch/
    mv torch "$prefix/"
    rm -rf "$prefix/download"
    cp "$PINS/torch.txt" "$prefix/torch/.pins"
  ) 9>"$TOOLS/.torch.lock"
}

pack_wheels() {
  rm -rf "$WHEELS"
  PYTHONPATH=$ROOT/deploy/wheels "$CLIENT_PYTHON" -m packing "$(build_folder wheel)" "$WHEELS"
  env --chdir="$ROOT/client/python" "$CLIENT_PYTHON" -m hatchling build --no-hooks --target wheel --directory "$WHEELS"
}

build_wheels() {
  install_packages wheel
  start_phase "Python packages" prepare_python_client
  phase "download torch" install_torch
  phase "build for the wheels" build wheel hackd hackd_cuda hackctl
  finish_phases
  phase "pack the wheels" pack_wheels
  say "built; install them with: pip install ${WHEELS#"$PWD"/}/*.whl"
}
