#pragma once

#include <gtest/gtest.h>

#include <string>

#include "core/device/device.h"

namespace hack {

// A test that runs once for each device. With no GPU its CUDA case is skipped.
class OnEachDevice : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (GetParam() == "cuda" && !WhyNoGpu().empty()) GTEST_SKIP() << WhyNoGpu();
    ConfigureCompute(1);
  }

  static Device device() { return ChooseDevice(GetParam()); }
};

}  // namespace hack

#define HACK_ON_EACH_DEVICE(suite)                                    \
  INSTANTIATE_TEST_SUITE_P(On, suite, testing::Values("cpu", "cuda"), \
                           [](const auto& info) { return info.param; })
