// `hack_check [DEVICE [CLASSES_AT_ONCE]]`: what `hackd check` does, where only core/ is built.

#include <iostream>
#include <stdexcept>

#include "core/check/check.h"

int main(int argc, char** argv) {
  try {
    hack::ForbidTf32();
    hack::ConfigureCompute(1);
    const hack::Device device = hack::ChooseDevice(argc > 1 ? argv[1] : "auto");
    if (const std::string fault = hack::FindDisagreement(device); !fault.empty())
      throw std::runtime_error("the kernels are wrong: " + fault);
    std::cout << "the kernels on " << device.Name() << " agree with LibTorch on the CPU\n";
    hack::PrintSpeeds(device, hack::Engine::kFused, argc > 2 ? std::stoi(argv[2]) : 1, std::cout);
    return 0;
  } catch (const std::exception& error) {
    std::cerr << "error: " << error.what() << '\n';
    return 1;
  }
}
