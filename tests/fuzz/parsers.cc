#include "tests/fuzz/parsers.h"

#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include <opencv2/imgcodecs.hpp>

#include "client/sources/formats.h"
#include "client/tables/csv_reader.h"
#include "core/codecs/header.h"
#include "core/encoders/safetensors.h"
#include "core/errors/error.h"
#include "core/imaging/crop.h"
#include "core/imaging/decode.h"
#include "core/imaging/sensor.h"
#include "tests/scratch.h"

namespace hack {
namespace {

namespace fs = std::filesystem;
using namespace std::string_literals;
using Examples = std::vector<std::string>;

constexpr std::string_view kNextFile = "<LABELS>";  // where an input goes on as a second file

fs::path Written(const char* name, const std::string& bytes) {
  static const Scratch folder;
  WriteFile(folder / name, bytes);
  return folder / name;
}

std::pair<std::string, std::string> Split(const std::string& bytes) {
  const std::size_t at = bytes.find(kNextFile);
  return {bytes.substr(0, at), at == std::string::npos ? "" : bytes.substr(at + kNextFile.size())};
}

Examples IdxExamples() {
  return {
      "\0\0\x08\x03\0\0\0\x02\0\0\0\x02\0\0\0\x03"
      "abcdefghijkl<LABELS>\0\0\x08\x01\0\0\0\x02\x07\x01"s};
}

bool ParseIdx(const std::string& bytes) {
  const auto [images, labels] = Split(bytes);
  Written("labels-idx1", labels);
  return ReadAll([&] { return OpenIdx(Written("images-idx3", images)); });
}

std::string Npy(const char* type, const char* shape, const std::string& data, const char* fortran = "False") {
  const std::string header =
      fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': {}, }}\n", type, fortran, shape);
  return "\x93NUMPY\x01\0"s + static_cast<char>(header.size()) + '\0' + header + data;
}

Examples NpyExamples() {
  return {Npy("<f4", "(2, 3)", std::string(24, '?')) + "<LABELS>" + Npy("<U1", "(2,)", "a\0\0\0b\0\0\0"s),
          Npy(">f2", "(2, 3)", std::string(12, '1'), "True") + "<LABELS>" + Npy("<i2", "(2,)", "\1\0\2\0"s),
          Npy("|u1", "(2, 2, 2, 3)", std::string(24, 'x')) + "<LABELS>cat\ndog\n",
          Npy("<f8", "(1, 2, 2)", std::string(32, '?'))};
}

bool ParseNpy(const std::string& bytes) {
  const auto [array, labels] = Split(bytes);
  return ReadAll([&] {
    return OpenArray(
        InMemory("array.npy", array),
        labels.empty() ? nullptr : InMemory(labels.starts_with("\x93") ? "labels.npy" : "labels.txt", labels),
        {});
  });
}

Examples CifarExamples() { return {std::string(3073, '\3'), std::string(2 * 3074, 'c')}; }

bool ParseCifar(const std::string& bytes) {
  return ReadAll([&] { return TryCifar({Written("batch.bin", bytes)}); });
}

Examples CsvExamples() {
  return {"path,label\na.png,cat\n\"b, \"\"c\"\".png\",d\xC3\xB6g\r\n",
          "\xEF\xBB\xBF"
          "file,class\r\n\"two\nlines\", x \r\n"};
}

// Not through a manifest, which would open whatever paths the bytes name.
bool ParseCsv(const std::string& bytes) {
  const auto rows_of = [](const std::string& text) {
    CsvReader reader(InMemory("table.csv", text), ',');
    std::vector<std::vector<std::string>> rows;
    for (std::vector<std::string> cells; reader.Next(cells);) rows.push_back(cells);
    return rows;
  };
  std::vector<std::vector<std::string>> rows;
  try {
    rows = rows_of(bytes);
  } catch (const BrokenSource&) {
    return false;
  }
  std::string quoted;
  for (const std::vector<std::string>& cells : rows) {
    for (const std::string& cell : cells)
      quoted += fmt::format("\"{}\"{}", absl::StrReplaceAll(cell, {{"\"", "\"\""}}),
                            &cell == &cells.back() ? '\n' : ',');
  }
  Promise(rows_of(quoted) == rows, "rows that are written out again read the same");
  return true;
}

Examples SafetensorsExamples() {
  const std::vector<std::uint8_t> bytes(24, 1);
  return {WriteSafetensors({{"a", {"F32", {2, 3}, bytes}}, {"b.c", {"U8", {24}, bytes}}})};
}

bool ParseSafetensors(const std::string& bytes) {
  try {
    for (const auto& [name, tensor] : ReadSafetensors(bytes)) {
      const auto* const first = reinterpret_cast<const char*>(tensor.bytes.data());
      Promise(first >= bytes.data() && first + tensor.bytes.size() <= bytes.data() + bytes.size(),
              "a tensor lies inside its file");
      double values = 1;
      for (const std::int64_t extent : tensor.shape) values *= static_cast<double>(extent);
      Promise(tensor.type != "F32" || 4 * values == static_cast<double>(tensor.bytes.size()),
              "a tensor is as long as its shape");
    }
    return true;
  } catch (const Error&) {
    return false;
  }
}

Examples Samples(std::initializer_list<const char*> names) {
  Examples files;
  for (const char* const name : names) files.push_back(ReadFile(fs::path(TEST_DATA) / "formats" / name));
  return files;
}

Examples BmpExamples() {
  return {"BM\x46\0\0\0\0\0\0\0\x42\0\0\0\x28\0\0\0\1\0\0\0\1\0\0\0\1\0\x20\0\3\0\0\0"s +
          std::string(20, '\0') + "\0\0\0\xFF\0\0\xFF\0\0\xFF\0\0"s + "wxyz"};
}

Examples ImageExamples() {
  Examples files;
  for (const char* extension : {".jpg", ".png", ".tiff", ".webp", ".bmp", ".ppm", ".gif", ".avif"}) {
    std::vector<std::uint8_t> file;
    cv::imencode(extension, cv::Mat(5, 6, CV_8UC3, cv::Scalar(10, 90, 200)), file);
    files.emplace_back(file.begin(), file.end());
  }
  return files;
}

bool ParseImage(const std::string& bytes) {
  constexpr std::uint64_t kMostPixels = 1'000'000;
  constexpr FeatureShape kShape{.channels = 3, .side = 8};
  ConfigureImaging();
  try {
    const ImageHeader header = ReadImageHeader(bytes, kMostPixels);
    Promise(header.width > 0 && header.height > 0 && header.width <= kMostPixels / header.height,
            "an image is within the limit");
    Rendering rendering;
    if (const std::optional<SensorExtent> extent = MeasureExtent(bytes, header, {})) {
      const ValueRange range = ChooseRange({&*extent, 1});
      Promise(range.low < range.high, "a range is not empty");
      rendering.words = rendering.numbers = range;
    }
    Promise(DecodeImage(bytes, header, kShape, rendering).size() == kShape.RowBytes(),
            "a picture fills its shape");
    ReadImageHeader(Cropper(bytes, header).Cut({0, 0, 1, 1, true}), UINT64_MAX);
    return true;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

bool ReadAll(const std::function<std::unique_ptr<Source>()>& open,
             const std::function<void(const v1::Input&)>& also) {
  try {
    const std::unique_ptr<Source> source = open();
    double last = 0;
    if (!source) return false;
    source->Read([&](const v1::Input& input, double fraction) {
      const v1::Pixels& pixels = input.pixels();
      Promise(std::ssize(pixels.data()) == std::int64_t{pixels.width()} * pixels.height() * pixels.channels(),
              "pixels fill their shape");
      Promise(std::exchange(last, fraction) <= fraction && fraction <= 1, "progress rises to 1");
      Promise(!input.id().empty() && v1::Input().ParseFromString(input.SerializeAsString()),
              "an input can be sent");
      if (also) also(input);
    });
    return true;
  } catch (const BrokenSource&) {
    return false;
  }
}

const std::vector<Parser>& Parsers() {
  static const std::vector<Parser> parsers{
      {"idx", IdxExamples, ParseIdx},
      {"npy", NpyExamples, ParseNpy},
      {"cifar", CifarExamples, ParseCifar},
      {"csv", CsvExamples, ParseCsv},
      {"safetensors", SafetensorsExamples, ParseSafetensors},
      {"image", ImageExamples, ParseImage},
      {"bmp", BmpExamples, ParseImage},
      {"tiff", [] { return Samples({"bands.tif", "floats.tif"}); }, ParseImage},
      {"heic", [] { return Samples({"picture.heic"}); }, ParseImage},
      {"jxl", [] { return Samples({"picture.jxl"}); }, ParseImage},
      {"jp2", [] { return Samples({"picture.jp2"}); }, ParseImage},
      {"dicom", [] { return Samples({"plain.dcm", "jpeg2000.dcm"}); }, ParseImage},
      {"layout", LayoutExamples, ParseLayout},
      {"table", TableExamples, ParseTree},
      {"manifest", ManifestExamples, ParseManifest},
      {"coco", CocoExamples, ParseTree},
      {"yolo", YoloExamples, ParseTree},
      {"voc", VocExamples, ParseTree},
      {"parquet", [] { return Samples({"images.parquet", "embeddings.parquet"}); }, ParseParquet},
      {"webdataset", [] { return Samples({"shard.tar"}); }, ParseWebDataset},
      {"archive", [] { return Samples({"classes.zip"}); }, ParseArchive},
      {"npz", [] { return Samples({"arrays.npz"}); }, ParseNpz},
      {"model", ModelFileExamples, ParseModelFile}};
  return parsers;
}

}  // namespace hack
