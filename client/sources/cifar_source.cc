#include <fstream>
#include <map>
#include <ranges>

#include "client/sources/formats.h"

namespace hack {
namespace {

namespace fs = std::filesystem;

constexpr int kSide = 32;
constexpr std::size_t kPlaneBytes = std::size_t{kSide} * kSide;
constexpr std::size_t kPixelBytes = 3 * kPlaneBytes;

// A record is its label and three planes. CIFAR-100 has a coarse label before the fine one, which is used.
constexpr const char* kCifarClasses = "the classes are the numbers in its CIFAR records";

class CifarSource : public Source {
 public:
  CifarSource(std::vector<fs::path> batches, std::size_t label_bytes)
      : batches_(std::move(batches)), label_bytes_(label_bytes) {}

  void Read(const Visit& visit) override {
    std::string record(label_bytes_ + kPixelBytes, '\0');
    std::size_t count = 0;
    for (const fs::path& batch : batches_) count += fs::file_size(batch) / record.size();
    std::size_t index = 0;
    for (const fs::path& batch : batches_) {
      std::ifstream file(batch, std::ios::binary);
      while (file.read(record.data(), std::ssize(record))) {
        v1::Input input = InputOf(record, index++);
        visit(input, static_cast<double>(index) / static_cast<double>(count));
      }
      if (!file.eof() || file.gcount() != 0)
        throw BrokenSource(batch, "is truncated or cannot be read; fetch it again");
    }
  }

 private:
  v1::Input InputOf(std::string_view record, std::size_t index) const {
    v1::Input input;
    input.set_id(std::to_string(index));
    input.set_class_name(std::to_string(static_cast<std::uint8_t>(record[label_bytes_ - 1])));
    std::string interleaved(kPixelBytes, '\0');
    for (std::size_t i = 0; i < kPixelBytes; ++i)
      interleaved[i] = record[label_bytes_ + i % 3 * kPlaneBytes + i / 3];
    SetPixels(input, kSide, kSide, 3, std::move(interleaved));
    return input;
  }

  std::vector<fs::path> batches_;
  std::size_t label_bytes_;
};

}  // namespace

std::unique_ptr<Source> TryCifar(std::vector<fs::path> batches) {
  std::error_code error;
  const std::uintmax_t size = fs::file_size(batches.front(), error);
  for (const std::size_t label_bytes : {1, 2}) {
    if (error || size == 0 || size % (label_bytes + kPixelBytes) != 0) continue;
    const std::string name = batches.front().string();
    auto source = std::make_unique<CifarSource>(std::move(batches), label_bytes);
    source->Describe({}, SplitInWords({}, name), kCifarClasses);
    return source;
  }
  return nullptr;
}

std::unique_ptr<Source> TryCifarFolder(const fs::path& folder, const SourceOptions& options) {
  std::map<std::string, std::vector<fs::path>> by_split;
  for (const char* name : {"data_batch_1.bin", "data_batch_2.bin", "data_batch_3.bin", "data_batch_4.bin",
                           "data_batch_5.bin", "test_batch.bin", "train.bin", "test.bin"}) {
    std::error_code error;
    if (fs::is_regular_file(folder / name, error))
      by_split[std::string_view(name).starts_with("test") ? "test" : "train"].push_back(folder / name);
  }
  if (by_split.empty()) return nullptr;
  const auto keys = std::views::keys(by_split);
  const std::set names(keys.begin(), keys.end());
  const std::optional<SplitChoice> split = ChooseFileSplit(names, options, folder);
  const std::vector<fs::path>& batches = by_split.at(split ? split->chosen : keys.front());
  std::unique_ptr<Source> source = TryCifar(batches);
  if (!source) throw BrokenSource(batches.front(), "is truncated, or is not a CIFAR batch");
  source->Describe(split, SplitInWords(split, folder.string()), kCifarClasses);
  WarnOfOtherFiles(folder, "CIFAR batches", [](std::string_view name) {
    return name.ends_with(".bin") || name.ends_with(".txt") || name == "readme.html";
  });
  return source;
}

}  // namespace hack
