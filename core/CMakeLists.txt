# Builds alone too (`cmake -S core`), without what needs OpenCV or faiss, against LibTorch, Highway and GoogleTest only.
if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  cmake_minimum_required(VERSION 3.25)
  project(hack_core LANGUAGES CXX)
  include(../cmake/Targets.cmake)
  set(HACK_CORE_ALONE ON)
endif()

find_package(Torch CONFIG REQUIRED GLOBAL)
set(HWY_ENABLE_CONTRIB OFF CACHE BOOL "")
set(HWY_ENABLE_EXAMPLES OFF CACHE BOOL "")
set(HWY_ENABLE_TESTS OFF CACHE BOOL "")
hack_find_or_build(hwy HACK_HIGHWAY_SOURCE)
if(NOT TARGET hwy::hwy)
  add_library(hwy::hwy ALIAS hwy)
endif()
# Vector code is compiled for the baseline, AVX2 and AVX-512; the variants between add only build time.
# On Arm it is NEON, since the kernels keep vectors in arrays.
add_library(hack_vectors INTERFACE)
target_link_libraries(hack_vectors INTERFACE hwy::hwy)
target_compile_definitions(hack_vectors INTERFACE
  "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SSE4|HWY_AVX3_DL|HWY_AVX3_ZEN4|HWY_AVX3_SPR|HWY_AVX10_2|HWY_ALL_SVE)")
# The kernels count on short loops being unrolled, and on the arithmetic that they share with CUDA being vectorised.
target_compile_options(hack_vectors INTERFACE -O3 -fno-math-errno -fno-trapping-math)

hack_library(random SOURCES random/generator.cc)
hack_library(device SOURCES device/device.cc PRIVATE torch)
hack_library(geometry SOURCES geometry/disk.cc geometry/packing.cc geometry/repulsion.cc
  PUBLIC hack_random
  PRIVATE hack_vectors)
hack_library(matching SOURCES matching/assignment.cc matching/reassignment.cc PRIVATE hack_vectors)
hack_library(stack SOURCES convolution/stack.cc PRIVATE hack_vectors)
hack_library(product SOURCES dense/product.cc PRIVATE hack_vectors)
# One target for two folders, since each would spend most of its time on autograd's header.
hack_library(layers SOURCES convolution/lenet_maps.cc dense/dense.cc PRIVATE hack_product hack_stack torch)
if(TARGET torch_cuda)
  hack_library(kernels SOURCES gpu/cuda/kernels.cu)
  set_target_properties(hack_kernels PROPERTIES CUDA_STANDARD 20)
  hack_library(gpu SOURCES gpu/cuda/runtime.cc PRIVATE hack_kernels torch)
else()
  hack_library(gpu SOURCES gpu/absent.cc)
endif()
hack_library(features SOURCES features/features.cc features/shot.cc features/spoil.cc features/tiling.cc PUBLIC hack_random)
hack_library(neighbours
  SOURCES neighbours/anchors.cc neighbours/class_means.cc neighbours/distances.cc neighbours/neighbours.cc
  PUBLIC hack_features
  PRIVATE hack_vectors)
include(../cmake/Backbones.cmake)
string(REPLACE "-" "_" stems "${HACK_BACKBONES}")
list(TRANSFORM stems REPLACE ".+" "pretrained/\\0.cc" OUTPUT_VARIABLE backbone_sources)
hack_library(integer SOURCES integer/block.cc integer/matrix.cc integer/nearest.cc integer/transformer.cc PRIVATE hack_vectors)
# Left to fuse products and sums as it likes, the compiler could round differently for each instruction set.
target_compile_options(hack_integer PRIVATE -ffp-contract=off)
hack_library(pretrained
  SOURCES pretrained/registry.cc pretrained/residual_network.cc pretrained/transformer_parts.cc
          pretrained/vision_transformer.cc ${backbone_sources}
  PUBLIC hack_integer
  PRIVATE torch)
hack_list_backbones(hack_pretrained)
hack_library(encoders
  SOURCES encoders/class_encoder.cc encoders/encoder_spec.cc encoders/network.cc encoders/principal_components.cc
          encoders/safetensors.cc encoders/saved_values.cc encoders/trunks.cc encoders/weights.cc
  PUBLIC hack_device hack_geometry hack_neighbours hack_pretrained
  PRIVATE hack_gpu hack_layers torch)
hack_library(backbones SOURCES backbones/backbone.cc PUBLIC hack_encoders PRIVATE hack_gpu torch)
hack_library(analysis
  SOURCES analysis/duplicates.cc analysis/findings.cc analysis/heat_map.cc analysis/originals.cc
          analysis/ranking.cc analysis/shots.cc
          analysis/subsets.cc analysis/threshold.cc
  PUBLIC hack_features hack_geometry)
hack_library(kinds SOURCES kinds/graph.cc kinds/kind_map.cc PUBLIC hack_encoders PRIVATE hack_analysis)
hack_library(training
  SOURCES training/anchored_recipe.cc training/fit.cc training/fused_objective.cc training/negatives.cc
          training/optimiser.cc training/options.cc training/paper_recipe.cc training/plain_objective.cc
          training/targets.cc training/trainer.cc training/warm_start.cc
  PUBLIC hack_encoders
  PRIVATE hack_analysis hack_gpu hack_kinds hack_matching torch)
hack_library(check SOURCES check/agreement.cc check/speeds.cc PUBLIC hack_training PRIVATE hack_gpu torch)
hack_library(opinion
  SOURCES evidence/device_search.cc evidence/label_noise.cc evidence/opinion.cc evidence/opinion_fit.cc
  PUBLIC hack_encoders
  PRIVATE hack_gpu torch)
hack_library(evidence
  SOURCES evidence/assessor.cc evidence/clues.cc evidence/groups.cc evidence/spread.cc evidence/yardstick.cc
  PUBLIC hack_analysis hack_kinds hack_opinion)
hack_library(details
  SOURCES details/bank_fit.cc details/codes.cc details/jury.cc details/patch_bank.cc details/projection.cc
  PUBLIC hack_evidence
  PRIVATE hack_gpu torch)
hack_library(scoring SOURCES scoring/bank.cc scoring/scorer.cc scoring/unscreened.cc scoring/usual_shot.cc
  PUBLIC hack_details hack_evidence)
hack_library(selection SOURCES selection/coverage.cc selection/folding.cc PUBLIC hack_features PRIVATE hack_analysis hack_neighbours)

if(NOT HACK_CORE_ALONE)
  find_package(faiss CONFIG REQUIRED GLOBAL)
  find_package(OpenMP REQUIRED COMPONENTS CXX GLOBAL)
  hack_library(search SOURCES search/nearest.cc PRIVATE faiss OpenMP::OpenMP_CXX)
  hack_library(screening
    SOURCES screening/body.cc screening/components.cc screening/held_out.cc screening/islands.cc
            screening/screened_fit.cc screening/topic.cc
    PUBLIC hack_evidence hack_training
    PRIVATE hack_search)
  find_package(OpenCV CONFIG REQUIRED COMPONENTS core imgcodecs imgproc GLOBAL)
  find_package(TIFF REQUIRED COMPONENTS CXX GLOBAL)
  find_package(libavif CONFIG REQUIRED GLOBAL)
  find_package(libjpeg-turbo CONFIG REQUIRED GLOBAL)
  # These have no CMake package, or one that asks for their own programs and headers by fixed paths.
  find_path(OPENJPEG_INCLUDE openjpeg.h PATH_SUFFIXES openjpeg-2.5 REQUIRED)
  set(codec_libraries "")
  foreach(name dcmjpls dcmjpeg dcmimage dcmimgle dcmdata oflog ofstd heif jxl lcms2 openjp2)
    find_library(${name}_LIBRARY ${name} REQUIRED)
    list(APPEND codec_libraries "${${name}_LIBRARY}")
  endforeach()
  hack_library(codecs
    SOURCES codecs/avif.cc codecs/bmp.cc codecs/colour.cc codecs/dicom.cc codecs/formats.cc codecs/heif.cc
            codecs/jpeg.cc codecs/jpeg_2000.cc codecs/jpeg_xl.cc codecs/tiff.cc codecs/tiff_tags.cc codecs/usual.cc
    PRIVATE avif libjpeg-turbo::turbojpeg opencv_core opencv_imgcodecs opencv_imgproc TIFF::TIFF TIFF::CXX
            Threads::Threads ${codec_libraries})
  target_include_directories(hack_codecs SYSTEM PRIVATE "${OPENJPEG_INCLUDE}")
  # DCMTK defines macros with common names.
  set_source_files_properties(codecs/dicom.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  hack_library(imaging
    SOURCES imaging/contact_sheet.cc imaging/crop.cc imaging/decode.cc imaging/measure.cc imaging/mosaic.cc
            imaging/overlay.cc imaging/preview.cc imaging/render.cc imaging/sensor.cc imaging/thumbnail.cc
            imaging/alignment.cc imaging/difference.cc imaging/likeness.cc imaging/overlap_search.cc
            imaging/picture.cc imaging/seniority.cc
    PUBLIC hack_analysis hack_codecs hack_features
    PRIVATE hack_vectors opencv_core opencv_imgcodecs opencv_imgproc)
  # The search for copies counts on its short loops being vectorised.
  target_compile_options(hack_imaging PRIVATE -O3 -fno-math-errno)
  hack_library(copies
    SOURCES copies/candidates.cc copies/code_index.cc copies/comparer.cc copies/groups.cc
    PUBLIC hack_analysis hack_imaging
    PRIVATE hack_search)
else()
  add_executable(hack_check_main check/main.cc)
  target_link_libraries(hack_check_main PRIVATE hack_check)
  set_target_properties(hack_check_main PROPERTIES OUTPUT_NAME hack_check)
  if(HACK_BUILD_TESTS)
    add_subdirectory(../tests/core tests)
  endif()
endif()
