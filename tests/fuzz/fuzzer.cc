// hack_fuzz PARSER CORPUS [libFuzzer's flags]. With no arguments it lists the parsers.

#include <algorithm>
#include <cstdint>
#include <iostream>

#include "tests/fuzz/parsers.h"
#include "tests/scratch.h"

// libFuzzer expects Clang's coverage counters. GCC has a call on each edge instead, which fills this table.
// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" {

__attribute__((section("__libfuzzer_extra_counters"), aligned(64))) std::uint8_t edge_counters[1 << 16];

__attribute__((no_sanitize("address", "undefined"))) void __wrap___sanitizer_cov_trace_pc() {
  ++edge_counters[reinterpret_cast<std::uintptr_t>(__builtin_return_address(0)) * 0x9E3779B97F4A7C15 >> 48];
}
void __sanitizer_cov_trace_cmpf(float /*a*/, float /*b*/) {}
void __sanitizer_cov_trace_cmpd(double /*a*/, double /*b*/) {}

int LLVMFuzzerRunDriver(int* argc, char*** argv, int (*run)(const std::uint8_t*, std::size_t));
}
// NOLINTEND(bugprone-reserved-identifier)

// An exception that escapes is a finding.
int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
  static const auto parser = std::ranges::find(hack::Parsers(), argc > 2 ? argv[1] : "", &hack::Parser::name);
  if (parser == hack::Parsers().end()) {
    for (const hack::Parser& each : hack::Parsers()) std::cout << each.name << '\n';
    return argc == 1 ? 0 : 2;
  }
  int number = 0;
  for (const std::string& example : parser->examples())
    hack::WriteFile(std::filesystem::path(argv[2]) / ("example-" + std::to_string(++number)), example);
  argv[1] = argv[0];
  --argc;
  ++argv;
  return LLVMFuzzerRunDriver(&argc, &argv, [](const std::uint8_t* data, std::size_t size) {
    parser->parse({data, data + size});
    return 0;
  });
}
