#include "client/annotations/annotations.h"

#include <fmt/format.h>

#include <cmath>
#include <map>

#include "proto/wire/text.h"

namespace hack {

void AddBox(v1::Box box, const std::string& class_name, v1::Input& input) {
  box.set_class_name(ToWire(class_name));
  input.mutable_boxes()->Add(std::move(box));
}

void AddFaultyBox(const std::string& reason, v1::Input& input) {
  input.add_boxes()->set_unreadable(ToWire(reason));
}

void NameBoxes(v1::Input& input) {
  std::map<std::string, int> counts;
  for (v1::Box& box : *input.mutable_boxes()) {
    const auto number = [&](double value) {
      return std::round(value * (box.relative() ? 10'000 : 100)) / 100 + 0.0;
    };
    const std::string id =
        !box.unreadable().empty()
            ? input.id() + "#box"
            : fmt::format("{}#xywh={}{},{},{},{}", input.id(), box.relative() ? "percent:" : "",
                          number(box.left()), number(box.top()), number(box.width()), number(box.height()));
    const int count = ++counts[id];  // one that was drawn twice is a copy to be found
    box.set_id(count == 1 ? id : fmt::format("{}&n={}", id, count));
  }
}

}  // namespace hack
