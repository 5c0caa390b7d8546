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
        - aws-crt-cpp 0.40.*
        - aws-sdk-cpp 1.11.833.*
        - cli11 2.7.*
        - fmt 12.1.*
        - icu 78.*
        - indicators 2.3.*
        - libabseil 20260107.*
        - libarchive 3.8.*
        - libarrow 24.* *cpu
        - libgrpc 1.78.*
        - libparquet 24.*
        - libprotobuf 6.33.5.*
        - libzip 1.12.*
        - nlohmann_json 3.12.*
        - openssl 3.*
        - pugixml 1.15.*
        - yaml-cpp 0.8.*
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
        - cpp-httplib 0.43.*
        - dcmtk 3.7.*
        - fmt 12.1.*
        - icu 78.*
        - lcms2 2.19.*
        - libabseil 20260107.*
        - libavif 1.4.*
        - libcurl 8.*
        - libfaiss 1.10.* cpu_mkl*
        - libgrpc 1.78.*
        - libheif 1.19.* lgpl*
        - libhwy 1.4.*
        - libjpeg-turbo 3.2.*
        - libjxl 0.11.*
        - libopencv 4.13.* headless*
        - libprotobuf 6.33.5.*
        - libsqlite 3.54.*
        - libtiff 4.7.*
        - libtorch 2.10.* cpu_mkl*
        - nlohmann_json 3.12.*
        - openjpeg 2.5.*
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
