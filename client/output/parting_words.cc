#include "client/output/parting_words.h"

#include <unistd.h>

#include <atomic>
#include <csignal>

#include "proto/wire/text.h"

namespace hack {
namespace {

std::atomic<const std::string*> current = nullptr;

void OnInterrupt(int number) {
  if (const std::string* const line = current;
      line != nullptr && write(STDERR_FILENO, line->data(), line->size()) < 0)
    _exit(128 + number);
  std::signal(number, SIG_DFL);
  std::raise(number);
}

}  // namespace

PartingWords::PartingWords(const std::string& words)
    : line_((isatty(STDERR_FILENO) != 0 ? "\n" : "") + Printable(words) + '\n'),
      outer_(current.exchange(&line_)) {
  if (std::signal(SIGINT, OnInterrupt) == SIG_IGN) std::signal(SIGINT, SIG_IGN);  // as under nohup or &
}

PartingWords::~PartingWords() { current = outer_; }

}  // namespace hack
