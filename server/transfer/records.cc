#include "server/transfer/records.h"

#include <fmt/format.h>

#include <cstring>
#include <nlohmann/json.hpp>
#include <utility>

namespace hack {
namespace {

constexpr std::string_view kMagic = "HACK model\r\n";
constexpr std::uint32_t kFormat = 2;
constexpr int kDeepestRecord = 8;

std::string AsBytes(const auto& value) { return {reinterpret_cast<const char*>(&value), sizeof(value)}; }

std::uint32_t AsNumber(std::string_view bytes) {
  std::uint32_t number = 0;
  std::memcpy(&number, bytes.data(), sizeof(number));
  return number;
}

// Each digest covers the last, so records cannot be lost, repeated or reordered unseen.
Digest Next(const Digest& chain, std::string_view record) { return Sha256(AsBytes(chain).append(record)); }

}  // namespace

Error BadModelFile(std::string_view fault) {
  return {ErrorCode::kInvalid, fmt::format("the model file {}", fault)};
}

RecordWriter::RecordWriter(ByteSink sink) : sink_(std::move(sink)), chain_{} {
  sink_(std::string(kMagic) + AsBytes(kFormat));
}

void RecordWriter::Write(const nlohmann::json& record) {
  const std::string text = record.dump();
  chain_ = Next(chain_, text);
  sink_(AsBytes(static_cast<std::uint32_t>(text.size())) + text + AsBytes(chain_));
}

RecordReader::RecordReader(ByteSource source, std::int64_t largest_record)
    : source_(std::move(source)), largest_record_(largest_record) {
  if (!Fill(kMagic.size()) || Take(kMagic.size()) != kMagic)
    throw Error(ErrorCode::kInvalid, "this is not a model file; `hackctl model export` writes one");
  if (const std::uint32_t format = AsNumber(Take(sizeof(kFormat))); format < 1 || format > kFormat) {
    throw BadModelFile(
        fmt::format("has format {}, and this hackd reads up to {}; upgrade hackd", format, kFormat));
  }
}

bool RecordReader::Fill(std::size_t count) {
  while (buffer_.size() < count) {
    const std::optional<std::string> more = source_();
    if (!more) return false;
    buffer_ += *more;
  }
  return true;
}

std::string RecordReader::Take(std::size_t count) {
  if (!Fill(count)) throw BadModelFile("is cut short");
  std::string taken = buffer_.substr(0, count);
  buffer_.erase(0, count);
  return taken;
}

nlohmann::json RecordReader::Read() {
  const std::uint32_t size = AsNumber(Take(sizeof(size)));
  if (size > largest_record_) throw BadModelFile("is damaged: a record is too long");
  const std::string text = Take(size);
  chain_ = Next(chain_, text);
  if (Take(sizeof(chain_)) != AsBytes(chain_)) throw BadModelFile("is damaged: a checksum does not match");
  return nlohmann::json::parse(text, [](int depth, nlohmann::json::parse_event_t, nlohmann::json&) {
    if (depth > kDeepestRecord) throw BadModelFile("is damaged: a record is nested too deeply");
    return true;
  });
}

void RecordReader::ExpectEnd() {
  if (Fill(1)) throw BadModelFile("is damaged: it goes on after its end");
}

}  // namespace hack
