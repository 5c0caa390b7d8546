#include "client/annotations/coco_file.h"

#include <absl/strings/numbers.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <istream>
#include <nlohmann/json.hpp>
#include <utility>

#include "client/errors/broken_source.h"

namespace hack {
namespace {

// Takes the file as a stream of events, since its polygons can fill gigabytes. The records are at depth 3:
// {"images": [{...}]}.
class CocoEvents : public nlohmann::json::json_sax_t {
 public:
  explicit CocoEvents(std::filesystem::path name) : name_(std::move(name)) {}

  bool null() override { return true; }
  bool boolean(bool value) override { return Value(value ? "1" : "0"); }
  bool number_integer(number_integer_t value) override { return Number(value); }
  bool number_unsigned(number_unsigned_t value) override { return Number(value); }
  bool number_float(number_float_t value, const string_t& /*text*/) override { return Number(value); }
  bool string(string_t& value) override { return Value(value); }
  bool binary(binary_t& /*value*/) override { return true; }
  bool start_array(std::size_t /*size*/) override { return ++depth_ > 1; }
  bool end_array() override { return --depth_ >= 0; }

  bool start_object(std::size_t /*size*/) override {
    if (++depth_ == 3) record_ = {};
    return true;
  }

  bool key(string_t& key) override {
    if (depth_ == 1) section_ = key;
    if (depth_ == 3) field_ = key;
    return true;
  }

  bool end_object() override {
    if (depth_-- == 3) Keep();
    return true;
  }

  bool parse_error(std::size_t position, const std::string& /*token*/,
                   const nlohmann::json::exception& /*error*/) override {
    throw BrokenSource(name_, fmt::format("is not valid JSON at byte {}; it may be truncated", position));
  }

  std::optional<CocoFile> Finish() {
    if (coco_.images.empty() || (coco_.objects.empty() && coco_.categories.empty())) return std::nullopt;
    return std::move(coco_);
  }

 private:
  struct Record {
    std::map<std::string, std::string> fields;
    std::vector<float> box;
  };

  bool IsInBox() const { return depth_ == 4 && field_ == "bbox" && record_.box.size() <= 4; }

  bool Number(auto value) { return depth_ != 3 && !IsInBox() ? true : Value(fmt::to_string(value)); }

  bool Value(const std::string& text) {
    if (depth_ == 3) record_.fields[field_] = text;
    if (float number = 0; IsInBox()) record_.box.push_back(absl::SimpleAtof(text, &number) ? number : NAN);
    return true;
  }

  CocoFile::Id IdIn(const char* field) { return std::hash<std::string>()(record_.fields[field]); }

  int SideIn(const char* field) {
    int side = 0;
    return absl::SimpleAtoi(record_.fields[field], &side) ? side : 0;
  }

  std::uint32_t Category(const std::string& id) {
    const auto [found, is_new] = category_by_id_.try_emplace(id, coco_.categories.size());
    if (is_new) coco_.categories.push_back(id);
    return found->second;
  }

  void Keep() {
    auto& fields = record_.fields;
    if (section_ == "images") {
      std::string file = fields.contains("file_name") ? fields["file_name"] : fields["coco_url"];
      std::ranges::replace(file, '\\', '/');
      if (!file.empty())
        coco_.images.push_back({IdIn("id"), std::move(file), SideIn("width"), SideIn("height")});
    } else if (section_ == "categories" && !fields["name"].empty()) {
      coco_.categories[Category(fields["id"])] = fields["name"];
    } else if (section_ == "annotations" && fields["iscrowd"] == "1") {
      ++coco_.crowd_count;
    } else if (section_ == "annotations" && !fields["category_id"].empty()) {
      CocoFile::Object& object = coco_.objects.emplace_back(
          IdIn("image_id"), Category(fields["category_id"]),
          record_.box.size() == 4 &&
              std::ranges::all_of(record_.box, [](float value) { return std::isfinite(value); }));
      if (object.has_box) std::ranges::copy(record_.box, object.box.begin());
    }
  }

  std::filesystem::path name_;
  int depth_ = 0;
  std::string section_;
  std::string field_;
  Record record_;
  std::map<std::string, std::uint32_t> category_by_id_;
  CocoFile coco_;
};

}  // namespace

std::optional<CocoFile> ParseCoco(const SharedFile& file) {
  SourceBuffer buffer(file);
  std::istream stream(&buffer);
  CocoEvents events(file->name());
  nlohmann::json::sax_parse(stream, &events);
  return events.Finish();
}

}  // namespace hack
