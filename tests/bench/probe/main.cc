#include <iostream>
#include <vector>

#include "tests/bench/probe/probe.h"

int main(int argc, char** argv) {
  try {
    const std::vector<std::string> words(argv + 1, argv + argc);
    std::cout.precision(9);
    if (words.size() == 2 && words[0] == "pack") {
      hack::TimePacking(std::stoi(words[1]));
    } else if (words.size() == 2 && words[0] == "reassign") {
      hack::TimeReassignment(std::stof(words[1]));
    } else if (words.size() == 1 && words[0] == "peak") {
      hack::TimePeak();
    } else if (words.size() == 5 && words[0] == "call") {
      hack::TimeCalls(words[1], words[2], words[3], std::stoi(words[4]));
    } else if (words.size() == 4 && words[0] == "post") {
      hack::TimePosts(words[1], words[2], std::stoi(words[3]));
    } else {
      throw std::invalid_argument(
          "usage: hack_probe pack COUNT | reassign LOYALTY | call ADDRESS MODEL FOLDER CLIENTS | "
          "post URL FOLDER CLIENTS | peak");
    }
    return 0;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
