#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <span>

#include "client/output/console.h"
#include "client/sources/formats.h"
#include "client/sources/npy_file.h"
#include "client/tables/csv_reader.h"
#include "client/volumes/image_file.h"
#include "proto/layout/class_names.h"
#include "proto/wire/text.h"

namespace hack {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kNumbersAtOnce = 1 << 20;

// np.savetxt writes 3 as 3.000000000000000000e+00.
void ShortenIfSaved(std::string& label) {
  double number = 0;
  if (label.find("000000e") != std::string::npos && absl::SimpleAtod(label, &number))
    label = fmt::format("{}", number);
}

// A row of 0s with one 1 is the label of that number.
std::vector<std::string> LabelsInArray(const SharedFile& source) {
  NpyFile file(source);
  if (file.row_size() == 1) return file.Texts(0, file.shape().front());
  std::vector<std::string> labels;
  for (std::size_t index = 0; index < file.shape().front(); ++index) {
    const std::vector<double> row = file.Numbers(index, 1);
    if (std::ranges::count(row, 1) != 1 || std::ranges::count(row, 0) + 1 != std::ssize(row))
      throw BrokenSource(source->name(), "has several values a row; labels are one number or string each");
    labels.push_back(std::to_string(std::ranges::find(row, 1) - row.begin()));
  }
  return labels;
}

// A .npy file, or text with one label a line and perhaps a header.
std::vector<std::string> ReadLabels(const SharedFile& file, std::size_t count) {
  const fs::path& path = file->name();
  std::vector<std::string> labels;
  if (path.extension() == ".npy") {
    labels = LabelsInArray(file);
  } else {
    CsvReader reader(file, '\n');
    for (std::vector<std::string> cells; reader.Next(cells);)
      labels.insert(labels.end(), cells.begin(), cells.end());
    for (std::string& label : labels) absl::StripAsciiWhitespace(&label);
    std::ranges::for_each(labels, ShortenIfSaved);
    while (labels.size() > count && labels.back().empty()) labels.pop_back();
    if (labels.size() == count + 1 && std::ranges::count(labels, labels.front()) == 1)
      labels.erase(labels.begin());
  }
  // A table's index and label would make a class of every row.
  if (count > 2 && std::ranges::all_of(labels, [](const std::string& label) {
        return label.find_first_of(",;\t") != std::string::npos;
      })) {
    throw BrokenSource(path, "has several columns; keep only the labels");
  }
  if (labels.size() != count)
    throw BrokenSource(path, fmt::format("has {} labels for {} rows", labels.size(), count));
  return labels;
}

struct ImageAxes {
  std::size_t height = 0;
  std::size_t width = 0;
  std::size_t channels = 1;
  bool channels_first = false;
};

// Networks often leave axes of one around an embedding: (n, 1, width), or (n, width, 1, 1).
bool IsOfEmbeddings(const std::vector<std::size_t>& shape, bool is_plain) {
  constexpr std::size_t kMostChannels = 4;
  if (shape.size() <= 2 || is_plain) return shape.size() == 2;
  const auto inner = std::span(shape).subspan(1);
  return std::ranges::count(inner, 1) + 1 == std::ssize(inner) && std::ranges::max(inner) > kMostChannels;
}

std::optional<ImageAxes> AxesOf(const std::vector<std::size_t>& shape) {
  const auto is_channels = [](std::size_t extent) { return extent == 1 || extent == 3 || extent == 4; };
  if (shape.size() == 3) return ImageAxes{shape[1], shape[2]};
  if (shape.size() == 4 && is_channels(shape[3])) return ImageAxes{shape[1], shape[2], shape[3]};
  if (shape.size() == 4 && is_channels(shape[1])) return ImageAxes{shape[2], shape[3], shape[1], true};
  return std::nullopt;
}

class ArraySource : public Source {
 public:
  ArraySource(const SharedFile& array, const SharedFile& labels, const SourceOptions& options)
      : path_(array->name()), file_(array), needs_labels_(options.needs_labels) {
    const fs::path& path = path_;
    const bool is_of_embeddings = IsOfEmbeddings(file_.shape(), options.IsPlain());
    if (!is_of_embeddings) axes_ = AxesOf(file_.shape());
    if (!is_of_embeddings && !axes_) {
      throw BrokenSource(
          path, fmt::format("has shape ({}); expected (n, width) for embeddings, or (n, height, width) "
                            "with 1, 3 or 4 channels before or after for images",
                            fmt::join(file_.shape(), ", ")));
    }
    if (file_.shape().size() == 3 && (file_.shape().back() == 3 || file_.shape().back() == 4)) {
      throw BrokenSource(
          path,
          "looks like one colour image; the first axis must count the images, so save it as image[None]");
    }
    if (std::cmp_greater(file_.row_size(), options.max_file_bytes)) {
      throw BrokenSource(path,
                         "has rows that are too large: " +
                             TooLarge(static_cast<std::int64_t>(file_.row_size()), options.max_file_bytes));
    }
    if (labels) labels_ = ReadLabels(labels, file_.shape().front());
    if (!options.IsPlain()) std::ranges::replace_if(labels_, IsMissingLabel, "");
    Describe({}, SplitInWords({}, path.string()),
             labels ? fmt::format("the classes are in '{}'", labels->name().string())
                    : "the rows are one class (--labels gives their classes)");
    if (axes_ && !file_.IsByte()) white_ = FindWhite();
  }

  void Read(const Visit& visit) override {
    ForEachRow([&](std::size_t index, std::span<const double> row) {
      v1::Input input;
      input.set_id(std::to_string(index));
      if (!labels_.empty()) input.set_class_name(ToWire(labels_[index]));
      if (needs_labels_ && !labels_.empty() && labels_[index].empty()) {
        input.set_unreadable("the row has no label");
      } else if (axes_) {
        SetImage(input, row, *axes_);
      } else {
        input.mutable_embedding()->mutable_values()->Assign(row.begin(), row.end());
      }
      visit(input, static_cast<double>(index + 1) / static_cast<double>(file_.shape().front()));
    });
  }

 private:
  void ForEachRow(const std::function<void(std::size_t, std::span<const double>)>& visit) {
    const std::size_t rows = file_.shape().front();
    const std::size_t block = 1 + kNumbersAtOnce / file_.row_size();
    for (std::size_t first = 0; first < rows; first += block) {
      const std::size_t count = std::min(block, rows - first);
      const std::vector<double> numbers = file_.Numbers(first, count);
      for (std::size_t i = 0; i < count; ++i)
        visit(first + i, std::span(numbers).subspan(i * file_.row_size(), file_.row_size()));
    }
  }

  // The value that stands for white: the least of the usual ones that holds all of the pixels.
  double FindWhite() {
    double least = 0;
    double most = 0;
    ForEachRow([&](std::size_t /*index*/, std::span<const double> row) {
      for (const double value : row) {
        if (!std::isfinite(value)) continue;
        least = std::min(least, value);
        most = std::max(most, value);
      }
    });
    // Resampling overshoots a little. Far more than that is another scale, such as -1 to 1.
    constexpr double kOvershoot = 0.25;
    for (const double white : {1.0, 255.0, file_.IsWord() ? 65535.0 : 255.0}) {
      if (most > (1 + kOvershoot) * white) continue;
      const bool nearly_black = white == 255 && most < 16;
      if (least < -kOvershoot * most || nearly_black) break;
      Note(ToWire(fmt::format("the pixels of '{}' are taken to run from 0 to {:g}", path_.string(), white)));
      return white;
    }
    throw BrokenSource(
        path_, fmt::format("has pixels from {:g} to {:g}; scale them to lie from 0 to 1, or from 0 to 255",
                           least, most));
  }

  void SetImage(v1::Input& input, std::span<const double> row, const ImageAxes& axes) const {
    if (!std::ranges::all_of(row, [](double value) { return std::isfinite(value); })) {
      return input.set_unreadable("the image holds NaN or infinite values");
    }
    const std::size_t pixels = axes.height * axes.width;
    const std::size_t colours = std::min<std::size_t>(axes.channels, 3);
    const auto at = [&](std::size_t pixel, std::size_t channel) {
      return std::clamp(
          row[axes.channels_first ? channel * pixels + pixel : pixel * axes.channels + channel] / white_, 0.0,
          1.0);
    };
    std::string data(pixels * colours, '\0');
    for (std::size_t i = 0; i < data.size(); ++i) {
      const double alpha = axes.channels == 4 ? at(i / colours, 3) : 1;
      data[i] = static_cast<char>(std::lround(255 * std::lerp(1.0, at(i / colours, i % colours), alpha)));
    }
    SetPixels(input, axes.width, axes.height, colours, std::move(data));
  }

  fs::path path_;
  NpyFile file_;
  std::optional<ImageAxes> axes_;  // none for embeddings
  bool needs_labels_;
  std::vector<std::string> labels_;
  double white_ = 255;
};

}  // namespace

std::unique_ptr<Source> OpenArray(const SharedFile& array, SharedFile labels, const SourceOptions& options) {
  if (!labels && !options.labels.empty()) {
    labels = OpenNamedFile(options.labels);
    if (!labels) throw BrokenSource(options.labels, "cannot be read: there is no such file");
  }
  return std::make_unique<ArraySource>(array, labels, options);
}

}  // namespace hack
