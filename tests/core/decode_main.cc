// Reads paths, one a line. For each it writes PATH.png as HACK sees it and prints "ok", or prints the
// refusal.

#include <CLI/CLI.hpp>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <opencv2/imgcodecs.hpp>

#include "core/imaging/decode.h"
#include "core/imaging/memory_errors.h"
#include "core/imaging/render.h"

namespace hack {
namespace {

void Show(const std::string& path, const Rendering& rendering) {
  constexpr std::uint64_t kMostPixels = 256'000'000;
  std::string file(std::filesystem::file_size(path), '\0');
  std::ifstream(path, std::ios::binary).read(file.data(), std::ssize(file));
  const ImageHeader header = ReadImageHeader(file, kMostPixels);
  cv::imwrite(path + ".png",
              Render(DecodeRaster(file, header, {.ignores_window = rendering.is_given}), rendering).picture);
}

int ShowAll(int argc, char** argv) {
  CLI::App app;
  std::vector<double> range;
  Rendering rendering;
  app.add_option("--range", range)->expected(2);
  app.add_option("--bands", rendering.bands)->delimiter(',');
  CLI11_PARSE(app, argc, argv);
  rendering.is_given = !range.empty();
  if (rendering.is_given) rendering.words = rendering.numbers = ValueRange{range[0], range[1]};
  ConfigureImaging();
  for (std::string path; std::getline(std::cin, path); std::cout.flush()) {
    try {
      WithMemoryErrors([&] { Show(path, rendering); });
      std::cout << "ok\n";
    } catch (const Error& error) {
      std::cout << "refused: " << error.what() << '\n';
    }
  }
  return 0;
}

}  // namespace
}  // namespace hack

int main(int argc, char** argv) { return hack::ShowAll(argc, argv); }  // NOLINT(bugprone-exception-escape)
