#include "client/sources/courier.h"

#include <algorithm>

namespace hack {

void Courier::Send(v1::Input input, Volume& volume, const std::string& path, double fraction) {
  const int at_once = volume.ParallelReads();
  const auto fetch = [&volume, path](v1::Input fetched) {
    if (!fetched.has_unreadable()) volume.Attach(path, fetched);
    return fetched;
  };
  if (at_once == 1 && under_way_.empty()) return Deliver(fetch(std::move(input)), fraction);
  under_way_.emplace_back(
      std::async(at_once > 1 ? std::launch::async : std::launch::deferred, fetch, std::move(input)),
      fraction);
  for (; std::ssize(under_way_) > at_once; under_way_.pop_front())
    Deliver(under_way_.front().first.get(), under_way_.front().second);
}

void Courier::Finish() {
  for (; !under_way_.empty(); under_way_.pop_front())
    Deliver(under_way_.front().first.get(), under_way_.front().second);
}

void Courier::Deliver(v1::Input input, double fraction) const {
  if (input.boxes_size() <= kMostBoxes) return visit_(input, fraction);
  google::protobuf::RepeatedPtrField<v1::Box> boxes;
  boxes.Swap(input.mutable_boxes());
  for (int first = 0; first < boxes.size(); first += kMostBoxes) {
    v1::Input part = input;
    part.mutable_boxes()->Add(boxes.begin() + first,
                              boxes.begin() + std::min(first + kMostBoxes, boxes.size()));
    visit_(part, fraction);
  }
}

}  // namespace hack
