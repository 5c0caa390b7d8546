# rattler-build build --recipe deploy/conda --channel conda-forge --output-dir DIR
# The versions are those of deploy/pins/. Each library's own run_exports says what the packages need.
recipe:
  name: hack
  version: 0.2.0

source:
  path: ../..

outputs:
  - package:
      name: hackctl
    build:
      script: bash deploy/conda/build.sh -DHACK_BUILD_DAEMON=OFF
    requirements:
      build:
        - cmake 4.*
        - gxx_linux-64 14.*
        - ninja
        - sysroot_linux-64 2.28.*
      host:
        - cli11 2.7.*
        - fmt 12.1.*
        - indicators 2.3.*
        - libabseil 20260107.*
        - libarchive 3.8.*
        - libgrpc 1.80.*
        - libprotobuf 6.33.5.*
        - nlohmann_json 3.12.*
        - openssl 3.*
        - zlib 1.3.*
    tests:
      - script: hackctl --version
    about:
      license: MIT
      license_file: LICENSE
      summary: The client of HACK, which ranks images from typical to odd

  - package:
      name: hackd
    build:
      script: bash deploy/conda/build.sh -DHACK_BUILD_CLIENT=OFF
    requirements:
      build:
        - cmake 4.*
        - gxx_linux-64 14.*
        - ninja
        - sysroot_linux-64 2.28.*
      host:
        - cli11 2.7.*
        - fmt 12.1.*
        - libabseil 20260107.*
        - libcurl 8.*
        - libfaiss 1.10.* cpu_mkl*
        - libgrpc 1.80.*
        - libhwy 1.4.*
        - libopencv 4.13.* headless*
        - libprotobuf 6.33.5.*
        - libsqlite 3.54.*
        - libtiff 4.7.*
        - libtorch 2.10.* cpu_mkl*
        - nlohmann_json 3.12.*
        - openssl 3.*
        - prometheus-cpp 1.3.*
        - spdlog 1.17.*
        - sqlitecpp 3.3.*
        - zlib 1.3.*
      run:
        - libopencv * headless*
        - libtorch * cpu_mkl*
        - ${{ pin_subpackage("hackctl", exact=True) }}
    tests:
      - script: hackd check
    about:
      license: MIT
      license_file: LICENSE
      summary: The daemon of HACK, which ranks images from typical to odd, for the CPU
