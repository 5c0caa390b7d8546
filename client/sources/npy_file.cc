#include "client/sources/npy_file.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "client/errors/broken_source.h"

namespace hack {
namespace {

constexpr std::size_t kLongestHeader = 1 << 16;

// The text between `open` and `close` that follows `key` in the header, which is a Python dictionary.
std::string_view Field(std::string_view header, std::string_view key, char open, char close) {
  const std::size_t found = header.find(fmt::format("'{}':", key));
  const std::size_t begin =
      found == std::string_view::npos ? found : header.find(open, found + key.size() + 2);
  return begin == std::string_view::npos
             ? ""
             : header.substr(begin + 1, header.find(close, begin + 1) - begin - 1);
}

// NumPy holds text as code points. A lone surrogate is encoded like any other, where the standard library's
// converters would throw.
void AppendUtf8(std::uint64_t code_point, std::string& text) {
  constexpr std::array<std::uint64_t, 4> kLeadingBits{0x00, 0xC0, 0xE0, 0xF0};
  constexpr std::array<std::uint64_t, 3> kLargest{0x7F, 0x7FF, 0xFFFF};  // in one, two and three bytes
  auto following = std::ranges::lower_bound(kLargest, code_point) - kLargest.begin();
  text += static_cast<char>(kLeadingBits.at(following) | code_point >> 6 * following);
  while (following-- > 0) text += static_cast<char>(0x80 | (code_point >> 6 * following & 0x3F));
}

double HalfToDouble(std::uint64_t bits) {
  const int exponent = static_cast<int>(bits >> 10 & 31);
  const auto fraction = static_cast<double>(bits & 1023);
  if (exponent == 31) return fraction == 0 ? INFINITY : NAN;
  const double size = exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(fraction + 1024, exponent - 25);
  return (bits & 0x8000) != 0 ? -size : size;
}

}  // namespace

NpyFile::NpyFile(SharedFile file) : path_(file->name()), file_(std::move(file)) {
  const std::string start = Read(0, 8);
  const std::size_t length_bytes = start[6] == 1 ? 2 : 4;
  const std::size_t length = Bits(Read(8, length_bytes));
  if (!start.starts_with("\x93NUMPY") || length > kLongestHeader)
    throw BrokenSource(path_, "is not a .npy file");
  start_ = 8 + length_bytes + length;
  ParseHeader(Read(8 + length_bytes, length));
  std::size_t bytes = element_bytes_;
  bool overflows = false;
  for (const std::size_t extent : shape_) overflows |= __builtin_mul_overflow(bytes, extent, &bytes);
  if (overflows || bytes > static_cast<std::size_t>(file_->size()) - start_)
    throw BrokenSource(path_, "is truncated");
  if (shape_.empty() || bytes == 0) throw BrokenSource(path_, "holds no rows");
  row_size_ = bytes / element_bytes_ / shape_.front();
}

void NpyFile::ParseHeader(const std::string& header) {
  const std::string_view type = Field(header, "descr", '\'', '\'');
  if (type.size() > 2 && absl::SimpleAtoi(type.substr(2), &element_bytes_) && element_bytes_ < kLongestHeader)
    type_ = type[1];
  const bool numeric = std::string_view("fiub").find(type_) != std::string_view::npos &&
                       std::has_single_bit(element_bytes_) && element_bytes_ <= 8;
  if (!numeric && type_ != 'U' && type_ != 'S') {
    throw BrokenSource(
        path_, "holds objects, records or another type that cannot be read; save plain numbers or strings");
  }
  if (type_ == 'U') element_bytes_ *= 4;
  big_endian_ = type.starts_with('>');
  fortran_order_ = header.find("True") != std::string::npos;
  for (const std::string_view extent :
       absl::StrSplit(Field(header, "shape", '(', ')'), absl::ByAnyChar(", L"), absl::SkipEmpty())) {
    if (!absl::SimpleAtoi(extent, &shape_.emplace_back())) throw BrokenSource(path_, "has a damaged header");
  }
}

std::string NpyFile::Read(std::size_t position, std::size_t size) {
  std::string bytes = file_->Part(static_cast<std::int64_t>(position), static_cast<std::int64_t>(size));
  if (bytes.size() != size) throw BrokenSource(path_, "is truncated");
  return bytes;
}

std::string NpyFile::Elements(std::size_t first_row, std::size_t count) {
  const std::size_t row_bytes = row_size_ * element_bytes_;
  if (!fortran_order_) return Read(start_ + first_row * row_bytes, count * row_bytes);
  std::string elements(count * row_bytes, '\0');
  for (std::size_t stored = 0; stored < row_size_; ++stored) {
    std::size_t place = 0;  // in a row in C order
    for (std::size_t axis = 1, rest = stored; axis < shape_.size(); rest /= shape_[axis++])
      place = place * shape_[axis] + rest % shape_[axis];
    const std::string column =
        Read(start_ + (stored * shape_.front() + first_row) * element_bytes_, count * element_bytes_);
    for (std::size_t row = 0; row < count; ++row) {
      column.copy(&elements[row * row_bytes + place * element_bytes_], element_bytes_, row * element_bytes_);
    }
  }
  return elements;
}

std::uint64_t NpyFile::Bits(std::string_view bytes) const {
  std::uint64_t bits = 0;
  for (std::size_t i = 0; i < bytes.size(); ++i)
    bits = bits << 8 | static_cast<std::uint8_t>(bytes[big_endian_ ? i : bytes.size() - 1 - i]);
  return bits;
}

double NpyFile::Number(std::string_view element) const {
  const std::uint64_t bits = Bits(element);
  const std::size_t unused = 64 - 8 * element.size();
  if (type_ == 'i') return static_cast<double>(static_cast<std::int64_t>(bits << unused) >> unused);
  if (type_ != 'f') return static_cast<double>(bits);
  if (element.size() == 8) return std::bit_cast<double>(bits);
  return element.size() == 4 ? std::bit_cast<float>(static_cast<std::uint32_t>(bits)) : HalfToDouble(bits);
}

std::vector<double> NpyFile::Numbers(std::size_t first_row, std::size_t count) {
  if (type_ == 'U' || type_ == 'S') throw BrokenSource(path_, "holds strings, not numbers");
  const std::string elements = Elements(first_row, count);
  std::vector<double> numbers(count * row_size_);
  for (std::size_t i = 0; i < numbers.size(); ++i)
    numbers[i] = Number({&elements[i * element_bytes_], element_bytes_});
  return numbers;
}

std::vector<std::string> NpyFile::Texts(std::size_t first_row, std::size_t count) {
  const std::string elements = Elements(first_row, count);
  std::vector<std::string> texts(count * row_size_);
  for (std::size_t i = 0; i < texts.size(); ++i) {
    const std::string_view element(&elements[i * element_bytes_], element_bytes_);
    if (type_ == 'S') {
      texts[i] = element.substr(0, element.find('\0'));
    } else if (type_ == 'U') {
      for (std::size_t at = 0; at < element.size() && Bits(element.substr(at, 4)) != 0; at += 4)
        AppendUtf8(Bits(element.substr(at, 4)), texts[i]);
    } else if (!std::isnan(Number(element))) {
      texts[i] = fmt::format("{}", Number(element));
    }
  }
  return texts;
}

}  // namespace hack
