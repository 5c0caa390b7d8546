// `hack_check [DEVICE [CLASSES_AT_ONCE]]`: what `hackd check` does, where only core/ is built.

#include <iostream>

#include "core/check/check.h"

int main(int argc, char** argv) {
  try {
    hack::ConfigureCompute(1);
    const hack::Device device = hack::ChooseDevice(argc > 1 ? argv[1] : "auto");
    return hack::PrintCheck(device, argc > 2 ? std::stoi(argv[2]) : 1, std::cout) ? 0 : 1;
  } catch (const std::exception& error) {
    std::cerr << "error: " << error.what() << '\n';
    return 1;
  }
}
