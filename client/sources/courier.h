#pragma once

#include <deque>
#include <future>
#include <string>

#include "client/sources/source.h"
#include "client/volumes/volume.h"

namespace hack {

// Fetches inputs' files and hands the inputs on in order. From a store it fetches several at once.
class Courier {
 public:
  explicit Courier(const Source::Visit& visit) : visit_(visit) {}

  // An input that is already refused fetches nothing. `volume` must outlive this.
  void Send(v1::Input input, Volume& volume, const std::string& path, double fraction);
  void Finish();

 private:
  void Deliver(v1::Input input, double fraction) const;

  const Source::Visit& visit_;
  std::deque<std::pair<std::future<v1::Input>, double>> under_way_;
};

}  // namespace hack
