#include <archive.h>
#include <archive_entry.h>
#include <fmt/format.h>

#include <algorithm>
#include <clocale>
#include <map>

#include "client/sources/formats.h"
#include "client/sources/image_file.h"
#include "client/sources/layout.h"
#include "proto/wire/text.h"

namespace hack {
namespace {

namespace fs = std::filesystem;

constexpr double kFreeExpansion = 1 << 30;

std::string Normal(const fs::path& name) { return name.lexically_normal().relative_path().string(); }

// One pass over an archive's entries. Nothing is ever extracted to disk.
class ArchiveReader {
 public:
  ArchiveReader(const fs::path& path, const SourceOptions& options)
      : path_(path),
        options_(options),
        size_(static_cast<double>(fs::file_size(path))),
        archive_(archive_read_new(), archive_read_free) {
    archive_read_support_filter_all(archive_.get());
    archive_read_support_format_tar(archive_.get());
    archive_read_support_format_zip(archive_.get());
    if (archive_read_open_filename(archive_.get(), path.c_str(), 1 << 16) != ARCHIVE_OK) throw Damaged();
  }

  bool Next() {
    const int status = archive_read_next_header(archive_.get(), &entry_);
    if (status < ARCHIVE_WARN) throw Damaged();
    if (status != ARCHIVE_EOF) Count(declared_, archive_entry_size(entry_));
    return status != ARCHIVE_EOF;
  }

  std::string name() const { return Normal(Text(archive_entry_pathname(entry_))); }
  bool IsFolder() const { return archive_entry_filetype(entry_) == AE_IFDIR; }

  // The entry that it is a hard or symbolic link to, or empty.
  std::string Target() const {
    const std::string symbolic = Text(archive_entry_symlink(entry_));
    if (symbolic.empty()) return Normal(Text(archive_entry_hardlink(entry_)));
    return Normal(fs::path(name()).parent_path() / symbolic);
  }

  // A header's size may be wrong, so what comes out is counted too.
  void ReadInto(v1::Input& input) {
    std::string& bytes = *input.mutable_file();
    for (std::int64_t size = archive_entry_size(entry_); size <= options_.max_file_bytes;
         size = std::ssize(bytes)) {
      const la_ssize_t count = archive_read_data(archive_.get(), block_.data(), block_.size());
      if (count == 0) return;
      if (count < 0) return input.set_unreadable(ToWire("the archive's entry cannot be read: " + Cause()));
      Count(extracted_, count);
      bytes.append(block_.data(), count);
    }
    input.set_unreadable(TooLarge(std::max<std::int64_t>(archive_entry_size(entry_), std::ssize(bytes)),
                                  options_.max_file_bytes));
  }

 private:
  static std::string Text(const char* text) { return text == nullptr ? "" : text; }
  std::string Cause() const { return Text(archive_error_string(archive_.get())); }
  BrokenSource Damaged() const { return {path_, "is damaged, or is not a zip or tar archive: " + Cause()}; }

  void Count(double& total, std::int64_t bytes) const {
    total += static_cast<double>(bytes);
    if (total <= std::max(kFreeExpansion, options_.max_expansion * size_)) return;
    throw BrokenSource(path_, fmt::format("expands past the limit of {} times its size (--max-expansion)",
                                          options_.max_expansion));
  }

  fs::path path_;
  const SourceOptions& options_;
  double size_;
  double declared_ = 0;
  double extracted_ = 0;
  std::unique_ptr<archive, int (*)(archive*)> archive_;
  archive_entry* entry_ = nullptr;
  std::string block_ = std::string(1 << 16, '\0');
};

// The layout follows from all of the names, so one pass lists them and a second reads the files.
class ArchiveSource : public Source {
 public:
  ArchiveSource(fs::path path, SourceOptions options) : path_(std::move(path)), options_(std::move(options)) {
    std::setlocale(LC_CTYPE, "C.UTF-8");  // libarchive gives names in the locale's encoding
    ArchiveReader reader(path_, options_);
    for (std::size_t position = 0; reader.Next(); ++position) {
      const fs::path name = reader.name();
      if (reader.IsFolder() ||
          std::ranges::any_of(name, [](const fs::path& part) { return IsLitter(part.string()); }))
        continue;
      entries_[name.string()] = {position, reader.Target()};  // a later entry replaces an earlier one
    }
    RefuseOtherContents();
    // Downloads often have a README beside the folder that wraps their classes.
    if (const std::set<std::string> top = FoldersAtStart(); top.size() == 1) {
      start_ = *top.begin() + "/";
      const auto beside = [&](const auto& entry) { return ClassOf(entry.first, "").empty(); };
      if (FoldersAtStart().empty() && std::ranges::any_of(entries_, beside)) start_.clear();
    }
    wrapper_ = start_;
    if (const auto split = ChooseSplit(FoldersAtStart(), options_.split, path_)) {
      set_other_splits(SplitsBeside(FoldersAtStart(), *split));
      start_ += *split + "/";
    }
  }

  void Read(const Visit& visit) override {
    std::multimap<std::size_t, std::string>
        wanted;  // names, by the position of the entry that has their bytes
    for (const auto& [name, entry] : entries_) {
      if (name.starts_with(start_) || !name.starts_with(wrapper_)) wanted.emplace(Resolve(entry), name);
    }
    double done = 0;
    const auto visit_all = [&](std::size_t position, const v1::Input& content) {
      for (auto [entry, end] = wanted.equal_range(position); entry != end; ++entry) {
        v1::Input input = content;
        input.set_id(ToWire(entry->second));
        input.set_class_name(ToWire(ClassOf(entry->second, start_)));
        visit(input, ++done / static_cast<double>(wanted.size()));
      }
    };
    ArchiveReader reader(path_, options_);
    v1::Input content;
    for (std::size_t position = 0; reader.Next(); ++position, content.Clear()) {
      if (wanted.contains(position)) reader.ReadInto(content);
      visit_all(position, content);
    }
    content.set_unreadable("a link to something that is not a file in the archive");
    visit_all(kNowhere, content);
  }

 private:
  static constexpr std::size_t kNowhere = SIZE_MAX;

  struct Entry {
    std::size_t position = 0;
    std::string target;
  };

  void RefuseOtherContents() const {
    const auto holds = [&](std::string_view ending) {
      return std::ranges::any_of(entries_, [&](const auto& entry) { return entry.first.ends_with(ending); });
    };
    if (holds("data_batch_1") || holds("cifar-100-python/train"))
      throw BrokenSource(path_, "holds pickled CIFAR; use its binary version");
    if (holds("data_batch_1.bin") || holds("cifar-100-binary/train.bin"))
      throw BrokenSource(path_, "holds CIFAR batches; unpack it first");
    if (path_.extension() == ".npz")
      throw BrokenSource(path_, "holds several arrays; unzip it, and name one of its .npy files");
  }

  std::size_t Resolve(Entry entry) const {
    for (int hops = 0; hops < 8 && entries_.contains(entry.target); ++hops) entry = entries_.at(entry.target);
    return entry.target.empty() ? entry.position : kNowhere;
  }

  std::set<std::string> FoldersAtStart() const {
    std::set<std::string> folders;
    for (const auto& [name, entry] : entries_) folders.insert(std::string(ClassOf(name, start_)));
    folders.erase("");
    return folders;
  }

  fs::path path_;
  SourceOptions options_;
  std::map<std::string, Entry> entries_;
  std::string wrapper_;  // such as "photos/", or empty
  std::string start_;    // the wrapping folder and the split, such as "photos/train/"
};

}  // namespace

bool IsArchive(std::string_view head) {
  constexpr std::size_t kTarMark = 257;
  constexpr std::array<std::string_view, 5> kMarks{"PK\3\4", "\x1F\x8B", "\3757zXZ", "BZh",
                                                   "\x28\xB5\x2F\xFD"};
  return std::ranges::any_of(kMarks, [&](std::string_view mark) { return head.starts_with(mark); }) ||
         (head.size() > kTarMark && head.substr(kTarMark).starts_with("ustar"));
}

std::unique_ptr<Source> OpenArchive(const fs::path& archive, const SourceOptions& options) {
  return std::make_unique<ArchiveSource>(archive, options);
}

}  // namespace hack
