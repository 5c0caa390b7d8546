#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <fmt/format.h>

#include <pugixml.hpp>

#include "client/annotations/sidecars.h"

namespace hack {
namespace {

class Voc : public Sidecars {
 public:
  explicit Voc(const AnnotatedTree& tree) : Sidecars(tree, ".xml") {}

  std::string ClassesInWords() const override {
    return fmt::format("each box in the Pascal VOC files of {} is an image of its class", FoldersInWords());
  }

 protected:
  std::string Parse(const std::string& text, v1::Input& input) const override {
    pugi::xml_document document;
    if (const pugi::xml_parse_result parsed = document.load_buffer(text.data(), text.size()); !parsed)
      return fmt::format("is not valid XML: {}", parsed.description());
    const pugi::xml_node root = document.child("annotation");
    if (!root) return "is not a Pascal VOC annotation";
    for (const pugi::xml_node object : root.children("object")) {
      const std::string name(absl::StripAsciiWhitespace(object.child_value("name")));
      const pugi::xml_node corners = object.child("bndbox");
      bool is_whole = !name.empty();
      const auto corner = [&](const char* tag) {
        double value = 0;
        is_whole &= absl::SimpleAtod(corners.child_value(tag), &value);
        return value;
      };
      // Pixels are counted from 1, and the last belongs to the box.
      v1::Box box;
      box.set_left(corner("xmin") - 1);
      box.set_top(corner("ymin") - 1);
      box.set_width(corner("xmax") - box.left());
      box.set_height(corner("ymax") - box.top());
      box.set_frame_width(root.child("size").child("width").text().as_int());
      box.set_frame_height(root.child("size").child("height").text().as_int());
      is_whole ? AddBox(std::move(box), name, input)
               : AddFaultyBox("its VOC file has an object with no name or no whole bndbox", input);
    }
    return "";
  }
};

}  // namespace

std::unique_ptr<Annotations> FindVoc(const AnnotatedTree& tree) {
  auto voc = std::make_unique<Voc>(tree);
  return voc->Detect() ? std::move(voc) : nullptr;
}

}  // namespace hack
