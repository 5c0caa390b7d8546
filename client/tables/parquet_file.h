#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "client/plugins/plugins.h"
#include "client/volumes/source_file.h"

// A Parquet file, with the meaning that Hugging Face's metadata gives it. Faults throw BrokenSource.

namespace hack {

class ParquetValues {
 public:
  ParquetValues(std::filesystem::path file, std::unique_ptr<ParquetCursor> cursor,
                const std::vector<std::string>* class_names)
      : file_(std::move(file)), cursor_(std::move(cursor)), class_names_(class_names) {}

  // As ParquetCursor's. A class's number comes as its name, and -1 as nothing.
  std::string_view Next();
  std::span<const float> NextList();

 private:
  std::filesystem::path file_;
  std::unique_ptr<ParquetCursor> cursor_;
  const std::vector<std::string>* class_names_;
};

// It must outlive the values that it gives.
class ParquetReader {
 public:
  explicit ParquetReader(const SharedFile& file);

  const std::filesystem::path& name() const { return name_; }
  std::int64_t row_count() const { return file_->row_count(); }
  const std::vector<ParquetColumn>& columns() const { return file_->columns(); }
  // By column, of those that the metadata calls class labels.
  const std::map<std::string, std::vector<std::string>>& class_names() const { return class_names_; }

  ParquetValues Read(std::size_t column) const;

 private:
  std::filesystem::path name_;
  std::unique_ptr<ParquetFile> file_;
  std::map<std::string, std::vector<std::string>> class_names_;
};

}  // namespace hack
