#include "core/encoders/safetensors.h"

#include <bit>
#include <charconv>
#include <cstring>

#include "core/errors/error.h"

namespace hack {
namespace {

static_assert(std::endian::native == std::endian::little);
constexpr std::size_t kLengthBytes = sizeof(std::uint64_t);

void Require(bool holds, const std::string& fault) {
  if (!holds) throw Error(ErrorCode::kCorrupt, "damaged safetensors data: " + fault);
}

// The header is JSON of one fixed form: objects, strings, and arrays of whole numbers. It is read here
// because core/ builds with no JSON library.
class HeaderReader {
 public:
  explicit HeaderReader(std::string_view text) : text_(text) {}

  // Calls `read_value(key)` for each member.
  void Object(const auto& read_value) {
    Expect('{');
    if (Accept('}')) return;
    while (true) {
      const std::string key = String();
      Expect(':');
      read_value(key);
      if (!Accept(',')) break;
    }
    Expect('}');
  }

  // Escapes are kept as written.
  std::string String() {
    Expect('"');
    std::size_t end = 0;
    while (end < text_.size() && text_[end] != '"') end += text_[end] == '\\' ? 2 : 1;
    Require(end < text_.size(), "a string in the header has no end");
    std::string value(text_.substr(0, end));
    text_.remove_prefix(end + 1);
    return value;
  }

  std::vector<std::int64_t> Numbers() {
    std::vector<std::int64_t> numbers;
    Expect('[');
    while (!Accept(']')) {
      if (!numbers.empty()) Expect(',');
      SkipSpace();
      const auto [end, error] = std::from_chars(text_.begin(), text_.end(), numbers.emplace_back());
      Require(error == std::errc() && numbers.back() >= 0, "the header has a bad number");
      text_ = {end, text_.end()};
    }
    return numbers;
  }

 private:
  void SkipSpace() { text_.remove_prefix(std::min(text_.find_first_not_of(" \t\r\n"), text_.size())); }

  bool Accept(char token) {
    SkipSpace();
    if (!text_.starts_with(token)) return false;
    text_.remove_prefix(1);
    return true;
  }

  void Expect(char token) { Require(Accept(token), std::string("the header lacks a '") + token + "'"); }

  std::string_view text_;
};

std::int64_t ElementBytes(const std::string& type) {
  if (type == "U8" || type == "I8" || type == "BOOL") return 1;
  if (type == "F16" || type == "BF16" || type == "I16") return 2;
  if (type == "F32" || type == "I32") return 4;
  Require(type == "F64" || type == "I64", "unknown element type '" + type + "'");
  return 8;
}

TensorView ReadTensor(HeaderReader& header, const std::string& name, std::span<const std::uint8_t> data) {
  TensorView tensor;
  std::vector<std::int64_t> offsets;
  header.Object([&](const std::string& field) {
    if (field == "dtype") {
      tensor.type = header.String();
    } else {
      Require(field == "shape" || field == "data_offsets", name + " has an unknown field");
      (field == "shape" ? tensor.shape : offsets) = header.Numbers();
    }
  });
  Require(offsets.size() == 2 && offsets[0] <= offsets[1] && offsets[1] <= std::ssize(data),
          name + " lies outside the file");
  std::int64_t length = ElementBytes(tensor.type);
  for (const std::int64_t extent : tensor.shape) {
    Require(!__builtin_mul_overflow(length, extent, &length), name + " is too large");
  }
  Require(length == offsets[1] - offsets[0], name + " is not as long as its shape");
  tensor.bytes = data.subspan(offsets[0], length);
  return tensor;
}

}  // namespace

std::string WriteSafetensors(const TensorViews& tensors) {
  std::string header = "{";
  std::string data;
  for (const auto& [name, tensor] : tensors) {
    header += (header.size() > 1 ? ",\"" : "\"") + name + R"(":{"dtype":")" + tensor.type + R"(","shape":[)";
    for (const std::int64_t extent : tensor.shape)
      header += (header.back() == '[' ? "" : ",") + std::to_string(extent);
    header += R"(],"data_offsets":[)" + std::to_string(data.size()) + ",";
    data.append(tensor.bytes.begin(), tensor.bytes.end());
    header += std::to_string(data.size()) + "]}";
  }
  header += "}";
  header.append(-header.size() % kLengthBytes, ' ');
  const std::uint64_t length = header.size();
  return std::string(reinterpret_cast<const char*>(&length), kLengthBytes) + header + data;
}

TensorViews ReadSafetensors(std::string_view file) {
  Require(file.size() >= kLengthBytes, "it has no header");
  std::uint64_t length = 0;
  std::memcpy(&length, file.data(), kLengthBytes);
  file.remove_prefix(kLengthBytes);
  Require(length <= file.size(), "the header is cut short");
  const auto data =
      std::span(reinterpret_cast<const std::uint8_t*>(file.data()), file.size()).subspan(length);
  HeaderReader header(file.substr(0, length));
  TensorViews tensors;
  header.Object([&](const std::string& name) {
    if (name == "__metadata__") {
      header.Object([&](const std::string& /*key*/) { header.String(); });
    } else {
      tensors[name] = ReadTensor(header, name, data);
    }
  });
  return tensors;
}

}  // namespace hack
