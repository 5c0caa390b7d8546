#include "client/tables/parquet_file.h"

#include <absl/strings/numbers.h>

#include <nlohmann/json.hpp>

#include "client/errors/broken_source.h"

namespace hack {
namespace {

auto AskingParquet(const std::filesystem::path& file, const auto& ask) {
  try {
    return ask();
  } catch (const Failure&) {
    throw;
  } catch (const std::exception& error) {
    throw BrokenSource(
        file, std::string("cannot be read as Parquet; it may be damaged or truncated: ") + error.what());
  }
}

std::map<std::string, std::vector<std::string>> ClassNamesIn(const std::string& metadata) {
  const auto parsed = nlohmann::json::parse(
      metadata, [](int depth, auto /*event*/, auto& /*value*/) { return depth <= 5; }, false);
  const nlohmann::json::json_pointer features("/info/features");
  std::map<std::string, std::vector<std::string>> names;
  if (!parsed.is_object() || !parsed.contains(features)) return names;
  for (const auto& [column, feature] : parsed.at(features).items()) {
    if (!feature.contains("names")) continue;
    for (const nlohmann::json& name : feature.at("names"))
      names[column].push_back(name.is_string() ? name.get<std::string>() : name.dump());
  }
  return names;
}

}  // namespace

std::string_view ParquetValues::Next() {
  const std::string_view value = AskingParquet(file_, [&] { return cursor_->Next(); });
  std::int64_t number = 0;
  if (class_names_ == nullptr || !absl::SimpleAtoi(value, &number) || number >= std::ssize(*class_names_))
    return value;
  return number < 0 ? std::string_view() : (*class_names_)[number];
}

std::span<const float> ParquetValues::NextList() {
  return AskingParquet(file_, [&] { return cursor_->NextList(); });
}

ParquetReader::ParquetReader(const SharedFile& file)
    : name_(file->name()),
      file_(AskingParquet(name_,
                          [&] {
                            return OpenParquetFile(file->size(),
                                                   [file](std::int64_t offset, std::span<char> into) {
                                                     if (!into.empty()) file->ReadAt(offset, into);
                                                   });
                          })),
      class_names_(ClassNamesIn(file_->Metadata("huggingface"))) {}

ParquetValues ParquetReader::Read(std::size_t column) const {
  const auto names = class_names_.find(columns().at(column).name);
  return {name_, AskingParquet(name_, [&] { return file_->Read(column); }),
          names == class_names_.end() ? nullptr : &names->second};
}

}  // namespace hack
