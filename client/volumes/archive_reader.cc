#include "client/volumes/archive_reader.h"

#include <absl/cleanup/cleanup.h>
#include <archive.h>
#include <archive_entry.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <clocale>

#include "client/volumes/image_file.h"

namespace hack {
namespace {

constexpr double kFreeExpansion = 1 << 30;

std::string TextOrEmpty(const char* text) { return text == nullptr ? "" : text; }

}  // namespace

ArchiveReader::ArchiveReader(SharedFile file, const VolumeOptions& options)
    : file_(std::move(file)),
      options_(options),
      converts_names_(options.raw_names || file_->Part(0, 2) == "PK"),
      archive_(archive_read_new(), archive_read_free) {
  archive_read_support_filter_all(archive_.get());
  archive_read_support_format_tar(archive_.get());
  archive_read_support_format_zip(archive_.get());
  Connect();
  if (archive_read_open1(archive_.get()) != ARCHIVE_OK) throw Damaged();
}

void ArchiveReader::Connect() {
  archive_read_set_callback_data(archive_.get(), this);
  archive_read_set_read_callback(archive_.get(), [](archive*, void* data, const void** bytes) -> la_ssize_t {
    ArchiveReader& self = *static_cast<ArchiveReader*>(data);
    try {
      // Little at first and after a jump, where only a header may be wanted.
      self.input_ = self.file_->Part(
          self.position_,
          std::clamp<std::int64_t>(4 * std::ssize(self.input_), 1 << 16, self.file_->BlockBytes()));
    } catch (const std::exception&) {
      self.read_failure_ = std::current_exception();
      return ARCHIVE_FATAL;
    }
    self.position_ += std::ssize(self.input_);
    *bytes = self.input_.data();
    return std::ssize(self.input_);
  });
  archive_read_set_skip_callback(archive_.get(), [](archive*, void* data, la_int64_t count) -> la_int64_t {
    ArchiveReader& self = *static_cast<ArchiveReader*>(data);
    count = std::clamp<std::int64_t>(self.file_->size() - self.position_, 0, count);
    if (count < self.file_->BlockBytes() / 8) return 0;  // reading on costs less
    self.position_ += count;
    self.input_.clear();
    return count;
  });
  archive_read_set_seek_callback(
      archive_.get(), [](archive*, void* data, la_int64_t offset, int from) -> la_int64_t {
        ArchiveReader& self = *static_cast<ArchiveReader*>(data);
        const std::int64_t origin = from == SEEK_CUR ? self.position_ : 0;
        const std::int64_t size = self.file_->size();
        self.input_.clear();
        return self.position_ = std::clamp<std::int64_t>(
                   (from == SEEK_END ? size : origin) + std::clamp<std::int64_t>(offset, -size, size), 0,
                   size);
      });
}

bool ArchiveReader::Next() {
  // libarchive gives names in the locale's encoding, and composes their accents on the way. Where it cannot
  // convert a tar file's name it hands its bytes over, which is what is wanted.
  static const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  static const locale_t ascii = newlocale(LC_CTYPE_MASK, "C", nullptr);
  const absl::Cleanup restore = [before = uselocale(converts_names_ ? utf8 : ascii)] { uselocale(before); };
  const int status = archive_read_next_header(archive_.get(), &entry_);
  if (status < ARCHIVE_WARN) throw Damaged();
  if (status == ARCHIVE_EOF) return false;
  Count(declared_, size());
  name_ = TextOrEmpty(archive_entry_pathname(entry_));
  return true;
}

double ArchiveReader::fraction() const {
  return std::min(1.0, static_cast<double>(archive_filter_bytes(archive_.get(), -1)) /
                           static_cast<double>(file_->size()));
}

bool ArchiveReader::IsFolder() const { return archive_entry_filetype(entry_) == AE_IFDIR; }
std::int64_t ArchiveReader::size() const { return archive_entry_size(entry_); }

std::string ArchiveReader::Normal(const std::string& name) {
  return std::filesystem::path(name).lexically_normal().relative_path().string();
}

std::string ArchiveReader::Target(const std::string& name) const {
  const std::string symbolic = TextOrEmpty(archive_entry_symlink(entry_));
  if (symbolic.empty()) return Normal(TextOrEmpty(archive_entry_hardlink(entry_)));
  return Normal(std::filesystem::path(name).parent_path() / symbolic);
}

// A header's size may be wrong, so what comes out is counted too.
std::string ArchiveReader::Extract(const std::function<bool(std::string_view part)>& take) {
  while (true) {
    const la_ssize_t count = archive_read_data(archive_.get(), output_.data(), output_.size());
    if (count < 0) {
      const std::string cause = Cause();
      if (cause.find("deflation-64") != std::string::npos)
        return "it is compressed with Deflate64, which cannot be read; unpack the archive with unzip or 7z, "
               "and give the folder";
      return "the archive's entry cannot be read: " + cause;
    }
    Count(extracted_, count);
    if (count == 0 || !take({output_.data(), static_cast<std::size_t>(count)})) return "";
  }
}

void ArchiveReader::ReadInto(v1::Input& input) {
  std::string& bytes = *input.mutable_file();
  const std::int64_t limit = options_.max_file_bytes;
  const std::string fault = size() > limit ? "" : Extract([&](std::string_view part) {
    return std::ssize(bytes.append(part)) <= limit;
  });
  const std::int64_t known = std::max<std::int64_t>(size(), std::ssize(bytes));
  if (!fault.empty() || known > limit)
    input.set_unreadable(fault.empty() ? TooLarge(known, limit) : ToWire(fault));
}

// A failure of the file's own store is not the archive's.
std::string ArchiveReader::Cause() const {
  if (read_failure_) std::rethrow_exception(read_failure_);
  return TextOrEmpty(archive_error_string(archive_.get()));
}

BrokenSource ArchiveReader::Damaged() const {
  return {file_->name(), "is damaged, or is not a zip or tar archive: " + Cause()};
}

void ArchiveReader::Count(double& total, std::int64_t bytes) const {
  total += static_cast<double>(bytes);
  if (total <= std::max(kFreeExpansion, options_.max_expansion * static_cast<double>(file_->size()))) return;
  throw BrokenSource(
      file_->name(),
      fmt::format("expands past the limit of {} times its size (--max-expansion)", options_.max_expansion));
}

bool IsArchive(std::string_view head) {
  constexpr std::size_t kTarMark = 257;
  constexpr std::array<std::string_view, 6> kMarks{"PK\3\4",   "PK\5\6", "\x1F\x8B",
                                                   "\3757zXZ", "BZh",    "\x28\xB5\x2F\xFD"};
  return std::ranges::any_of(kMarks, [&](std::string_view mark) { return head.starts_with(mark); }) ||
         (head.size() > kTarMark && head.substr(kTarMark).starts_with("ustar"));
}

}  // namespace hack
