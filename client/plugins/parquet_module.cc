// Reads page by page, below Arrow's tables, so that memory does not grow with a file's row groups.

#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>
#include <arrow/memory_pool.h>
#include <arrow/util/float16.h>
#include <arrow/util/key_value_metadata.h>
#include <parquet/column_reader.h>
#include <parquet/file_reader.h>

#include <cmath>
#include <format>
#include <utility>

#include "client/plugins/plugins.h"

namespace hack {
namespace {

using Kind = ParquetColumn::Kind;

class ArrowFile : public arrow::io::RandomAccessFile {
 public:
  ArrowFile(std::int64_t size, ParquetFile::ReadAt read) : size_(size), read_(std::move(read)) {}

  arrow::Status Close() override { return arrow::Status::OK(); }
  bool closed() const override { return false; }
  arrow::Result<std::int64_t> GetSize() override { return size_; }
  arrow::Result<std::int64_t> Tell() const override { return position_; }

  arrow::Status Seek(std::int64_t position) override {
    position_ = std::clamp<std::int64_t>(position, 0, size_);
    return arrow::Status::OK();
  }

  arrow::Result<std::int64_t> Read(std::int64_t count, void* into) override {
    count = std::clamp<std::int64_t>(count, 0, size_ - position_);
    read_(position_, {static_cast<char*>(into), static_cast<std::size_t>(count)});
    position_ += count;
    return count;
  }

  arrow::Result<std::shared_ptr<arrow::Buffer>> Read(std::int64_t count) override {
    std::string bytes(std::clamp<std::int64_t>(count, 0, size_ - position_), '\0');
    ARROW_RETURN_NOT_OK(Read(count, bytes.data()));
    return arrow::Buffer::FromString(std::move(bytes));
  }

 private:
  std::int64_t size_;
  ParquetFile::ReadAt read_;
  std::int64_t position_ = 0;
};

bool IsHalf(const parquet::ColumnDescriptor& column) { return column.logical_type()->is_float16(); }

ParquetColumn Describe(const parquet::ColumnDescriptor& column) {
  const parquet::Type::type type = column.physical_type();
  const bool is_real = type == parquet::Type::FLOAT || type == parquet::Type::DOUBLE || IsHalf(column);
  if (column.max_repetition_level() > 0) {
    const std::vector<std::string> path = column.path()->ToDotVector();
    const bool is_plain_list = column.max_repetition_level() == 1 && path.size() <= 3;
    return {path.front(), is_real && is_plain_list ? Kind::kNumberList : Kind::kOther};
  }
  ParquetColumn described{column.path()->ToDotString()};
  if (type == parquet::Type::BYTE_ARRAY)
    described.kind = column.logical_type()->is_none() ? Kind::kBytes : Kind::kText;
  if (is_real || type == parquet::Type::BOOLEAN || type == parquet::Type::INT32 ||
      type == parquet::Type::INT64)
    described.kind = Kind::kNumber;
  return described;
}

float NumberOf(const parquet::FixedLenByteArray& half) {
  return arrow::util::Float16::FromLittleEndian(half.ptr).ToFloat();
}
auto NumberOf(auto value) { return value; }

template <typename Type>
class Cursor : public ParquetCursor {
 public:
  Cursor(parquet::ParquetFileReader& file, int column) : file_(file), column_(column) {}

  std::string_view Next() override {
    Fill();
    const bool is_null = definitions_[level_++] < Column().max_definition_level();
    if (is_null) return "";
    const Value& value = values_[value_++];
    if constexpr (std::is_same_v<Value, parquet::ByteArray>) {
      return std::string_view(value);
    } else {
      return text_ = std::format("{}", NumberOf(value));
    }
  }

  std::span<const float> NextList() override {
    constexpr std::size_t kLongestList = 1 << 24;
    list_.clear();
    Fill();
    do {
      const std::int16_t definition = definitions_[level_++];
      const std::int16_t whole = Column().max_definition_level();
      if constexpr (!std::is_same_v<Value, parquet::ByteArray>) {
        if (definition == whole) list_.push_back(static_cast<float>(NumberOf(values_[value_++])));
      }
      if (definition + 1 == whole && Column().schema_node()->is_optional()) list_.push_back(NAN);
      if (list_.size() > kLongestList) throw std::runtime_error("a list has millions of values");
    } while (TryFill() && repetitions_[level_] != 0);
    return list_;
  }

 private:
  using Value = Type::c_type;
  static constexpr int kBatch = 256;

  const parquet::ColumnDescriptor& Column() const { return *descriptor_; }

  // A batch never spans pages, so its values stay in place until the next one.
  bool TryFill() {
    while (level_ == level_count_) {
      while (!reader_ || !reader_->HasNext()) {
        if (next_group_ == file_.metadata()->num_row_groups()) return false;
        reader_ = std::static_pointer_cast<parquet::TypedColumnReader<Type>>(
            file_.RowGroup(next_group_++)->Column(column_));
      }
      std::int64_t value_count = 0;
      level_count_ =
          reader_->ReadBatch(kBatch, definitions_.data(), repetitions_.data(), values_.data(), &value_count);
      level_ = value_ = 0;
      const auto defined =
          std::count_if(definitions_.begin(), definitions_.begin() + level_count_,
                        [&](std::int16_t level) { return level >= Column().max_definition_level(); });
      if (level_count_ == 0 || defined != value_count) throw std::runtime_error("a page has too few values");
    }
    return true;
  }

  void Fill() {
    if (!TryFill()) throw std::runtime_error("a column has too few rows");
  }

  parquet::ParquetFileReader& file_;
  int column_;
  const parquet::ColumnDescriptor* descriptor_ = file_.metadata()->schema()->Column(column_);
  int next_group_ = 0;
  std::shared_ptr<parquet::TypedColumnReader<Type>> reader_;
  std::array<std::int16_t, kBatch> definitions_{};
  std::array<std::int16_t, kBatch> repetitions_{};
  std::array<Value, kBatch> values_{};
  std::int64_t level_count_ = 0;
  std::int64_t level_ = 0;
  std::int64_t value_ = 0;
  std::string text_;
  std::vector<float> list_;
};

class OpenedParquet : public ParquetFile {
 public:
  OpenedParquet(std::int64_t size, const ReadAt& read) {
    parquet::ReaderProperties properties(arrow::system_memory_pool());
    properties.enable_buffered_stream();
    properties.set_buffer_size(4 << 20);
    properties.set_page_checksum_verification(true);
    file_ = parquet::ParquetFileReader::Open(std::make_shared<ArrowFile>(size, read), properties);
    for (int i = 0; i < file_->metadata()->num_columns(); ++i)
      columns_.push_back(Describe(*file_->metadata()->schema()->Column(i)));
  }

  std::int64_t row_count() const override { return file_->metadata()->num_rows(); }
  const std::vector<ParquetColumn>& columns() const override { return columns_; }

  std::string Metadata(const std::string& key) const override {
    const auto& metadata = file_->metadata()->key_value_metadata();
    return metadata ? metadata->Get(key).ValueOr("") : "";
  }

  std::unique_ptr<ParquetCursor> Read(std::size_t column) const override {
    const int index = static_cast<int>(column);
    if (columns_.at(column).kind == Kind::kOther)
      throw std::runtime_error("the column '" + columns_[column].name + "' is of a type that cannot be read");
    switch (file_->metadata()->schema()->Column(index)->physical_type()) {
      case parquet::Type::BOOLEAN:
        return std::make_unique<Cursor<parquet::BooleanType>>(*file_, index);
      case parquet::Type::INT32:
        return std::make_unique<Cursor<parquet::Int32Type>>(*file_, index);
      case parquet::Type::INT64:
        return std::make_unique<Cursor<parquet::Int64Type>>(*file_, index);
      case parquet::Type::FLOAT:
        return std::make_unique<Cursor<parquet::FloatType>>(*file_, index);
      case parquet::Type::DOUBLE:
        return std::make_unique<Cursor<parquet::DoubleType>>(*file_, index);
      case parquet::Type::BYTE_ARRAY:
        return std::make_unique<Cursor<parquet::ByteArrayType>>(*file_, index);
      default:
        return std::make_unique<Cursor<parquet::FLBAType>>(*file_, index);
    }
  }

 private:
  std::unique_ptr<parquet::ParquetFileReader> file_;
  std::vector<ParquetColumn> columns_;
};

}  // namespace
}  // namespace hack

hack::ParquetFile* HackOpenParquet(std::int64_t size, const hack::ParquetFile::ReadAt& read) {
  return new hack::OpenedParquet(size, read);
}
