// hack_lab DEVICE GIVEN RESULTS: does one step of an experiment, and prints its progress in percent.

#include <malloc.h>

#include <fstream>
#include <iostream>
#include <map>
#include <sstream>

#include "core/imaging/decode.h"
#include "tests/paper/lab/step.h"

int main(int count, char** arguments) try {
  namespace lab = hack::lab;
  if (count != 4) throw std::invalid_argument("hack_lab is run by ./run paper");
  // As in a worker: each training step frees the buffers that the next one needs.
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, 1 << 30);
  hack::ConfigureCompute(1);
  hack::ConfigureImaging();

  std::ostringstream given;
  given << std::ifstream(arguments[2], std::ios::binary).rdbuf();
  lab::Step step(given.view(), hack::ChooseDevice(arguments[1]));
  const std::map<std::string, void (*)(lab::Step&)> verbs{
      {"classify", lab::Classify}, {"congeal", lab::Congeal},    {"embed", lab::Embed},
      {"fit", lab::Fit},           {"pack", lab::PackParticles}, {"variation", lab::FitVariation}};
  verbs.at(step.Text("verb"))(step);

  std::ofstream results(arguments[3], std::ios::binary);
  if (!(results << step.Results() << std::flush))
    throw std::system_error(errno, std::generic_category(), arguments[3]);
  return 0;
} catch (const std::exception& error) {
  std::cerr << hack::CauseOf(error) << '\n';
  return 1;
}
