// A zip or tar file as a volume. One pass lists its names, and later ones read its files.

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <optional>
#include <vector>

#include "client/volumes/archive_reader.h"
#include "client/volumes/zip_names.h"
#include "proto/layout/words.h"

namespace hack {
namespace {

constexpr std::size_t kMostHeldBytes = 4 << 20;  // of one file that is opened

class ArchiveVolume : public Volume {
 public:
  ArchiveVolume(SharedFile file, const VolumeOptions& options)
      : Volume(file->name()), file_(std::move(file)), options_(options) {
    std::optional<ZipNames> names;
    if (!options_.raw_names) names.emplace(*file_);
    ArchiveReader reader(file_, options_);
    std::map<std::string, std::string> targets;
    for (std::size_t position = 0; reader.Next(); ++position) {
      std::string path = ArchiveReader::Normal(names ? names->Restore(reader.RawName()) : reader.RawName());
      if (reader.IsFolder() && !path.ends_with('/')) path += '/';
      if (path.empty() || path == "./" || path == "/" || IsLitter(path)) continue;
      positions_[path] = position;  // a later entry replaces an earlier one
      const std::string target = reader.Target(path);
      target.empty() ? static_cast<void>(targets.erase(path)) : static_cast<void>(targets[path] = target);
    }
    for (const auto& [path, first] : targets) {
      std::string target = first;
      for (int hops = 0; hops < 8 && targets.contains(target); ++hops) target = targets.at(target);
      positions_[path] =
          positions_.contains(target) && !targets.contains(target) ? positions_.at(target) : kNowhere;
    }
  }

  void List(const Filter& wanted, const Found& found) override {
    for (const Entry* entry : InOrder(wanted)) found(entry->first, "");
  }

  void Attach(const std::string& path, v1::Input& input) override {
    const auto found = positions_.find(path);
    if (found == positions_.end()) return input.set_unreadable("there is no such file");
    if (found->second == kNowhere)
      return input.set_unreadable("a link to something that is not a file in the archive");
    if (found->second != last_position_) {  // links follow their target
      last_.Clear();
      MoveTo(found->second).ReadInto(last_);
      last_position_ = found->second;
    }
    input.MergeFrom(last_);
  }

  SharedFile Open(const std::string& path) override {
    if (const auto held = expected_.find(path); held != expected_.end())
      return InMemory(name() / path, held->second);
    return Has(path) ? Extracted(path) : nullptr;
  }

  bool Has(const std::string& path) override {
    return positions_.contains(path) && !path.ends_with('/') && positions_.at(path) != kNowhere;
  }

  void Expect(const Filter& wanted) override {
    for (const Entry* entry : InOrder(wanted)) {
      if (!Has(entry->first) || expected_.contains(entry->first)) continue;
      const SharedFile file = Extracted(entry->first);
      if (std::cmp_less_equal(file->size(), kMostHeldBytes))
        expected_[entry->first] = file->Part(0, file->size());
    }
  }

  bool IsArchive() const override { return true; }

 private:
  using Entry = std::pair<const std::string, std::size_t>;
  static constexpr std::size_t kNowhere = SIZE_MAX;

  std::vector<const Entry*> InOrder(const Filter& wanted) const {
    std::vector<const Entry*> entries;
    for (const Entry& entry : positions_) {
      if (wanted(entry.first)) entries.push_back(&entry);
    }
    std::ranges::stable_sort(entries, {}, &Entry::second);
    return entries;
  }

  // Going back starts another pass.
  ArchiveReader& MoveTo(std::size_t position) {
    if (!reader_ || position < passed_) {
      reader_ = std::make_unique<ArchiveReader>(file_, options_);
      passed_ = 0;
    }
    for (; passed_ <= position; ++passed_) {
      if (!reader_->Next()) throw BrokenSource(name(), "changed while it was read");
    }
    return *reader_;
  }

  // A large one goes to a temporary file that has no name, and so cannot be left behind.
  SharedFile Extracted(const std::string& path) {
    const auto no_room = [&] {
      return BrokenSource(
          name() / path,
          std::string("cannot be unpacked into the temporary folder (TMPDIR): ") + std::strerror(errno));
    };
    std::string bytes;
    std::unique_ptr<FILE, int (*)(FILE*)> spill(nullptr, std::fclose);
    const auto flush = [&] {
      if (!spill) {
        std::string pattern = std::filesystem::temp_directory_path() / "hackctl-XXXXXX";
        spill.reset(fdopen(mkostemp(pattern.data(), O_CLOEXEC), "w+"));
        if (spill) unlink(pattern.c_str());
      }
      if (!spill || std::fwrite(bytes.data(), 1, bytes.size(), spill.get()) != bytes.size() ||
          std::fflush(spill.get()) != 0)
        throw no_room();
      bytes.clear();
    };
    const std::string fault = MoveTo(positions_.at(path)).Extract([&](std::string_view part) {
      if (bytes.append(part).size() > kMostHeldBytes) flush();
      return true;
    });
    if (!fault.empty()) throw BrokenSource(name() / path, "cannot be read: " + fault);
    if (!spill) return InMemory(name() / path, std::move(bytes));
    flush();
    return AdoptDescriptor(name() / path, fcntl(fileno(spill.get()), F_DUPFD_CLOEXEC, 0));
  }

  SharedFile file_;
  VolumeOptions options_;
  std::map<std::string, std::size_t> positions_;  // of the entry that has each path's bytes
  std::map<std::string, std::string> expected_;
  std::unique_ptr<ArchiveReader> reader_;
  std::size_t passed_ = 0;  // the entries that it has come to
  std::size_t last_position_ = kNowhere;
  v1::Input last_;
};

}  // namespace

std::unique_ptr<Volume> OpenArchive(SharedFile file, const VolumeOptions& options) {
  return std::make_unique<ArchiveVolume>(std::move(file), options);
}

}  // namespace hack
