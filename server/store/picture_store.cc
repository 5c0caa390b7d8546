#include "server/store/picture_store.h"

#include <fmt/format.h>

#include <algorithm>
#include <list>
#include <map>
#include <mutex>
#include <utility>

#include "server/store/columns.h"

namespace hack {
namespace {

constexpr std::size_t kMostRememberedPoints = 4'000'000;  // 64 MB
constexpr std::size_t kMostRememberedClasses = 64;
constexpr std::size_t kMostRememberedGroups = 10'000;

RowIdentity ReadIdentity(Row& row) {
  RowIdentity identity{row.Integer(), row.Text(), row.Text(), row.Text()};
  if (const auto is_past = row.MaybeInteger()) identity.is_outlier = *is_past != 0;
  if (row.Integer() != 0) identity.file_hash = row.Hash();
  return identity;
}

}  // namespace

// A model never changes and its id is never reused, so nothing here goes stale.
struct PictureStore::Memory {
  using Key = std::pair<std::int64_t, std::int64_t>;  // a model, and one of its classes or groups
  using Disk = std::shared_ptr<const std::vector<Point>>;

  Disk Recall(const Key& key) {
    const std::scoped_lock lock(mutex);
    const auto found = std::ranges::find(disks, key, &std::pair<Key, Disk>::first);
    if (found == disks.end()) return nullptr;
    disks.splice(disks.begin(), disks, found);
    return found->second;
  }

  // The newest stays whatever its size, or else each step of a drag would read it again.
  void Remember(const Key& key, const Disk& disk) {
    const std::scoped_lock lock(mutex);
    disks.emplace_front(key, disk);
    points += disk->size();
    while (disks.size() > 1 && (points > kMostRememberedPoints || disks.size() > kMostRememberedClasses)) {
      points -= disks.back().second->size();
      disks.pop_back();
    }
  }

  std::mutex reading;  // held while a disk is read, so that the calls of one drag share one reading
  std::mutex mutex;    // guards all below
  std::list<std::pair<Key, Disk>> disks;  // the most recently used first
  std::size_t points = 0;
  std::map<Key, std::int64_t> group_sizes;
};

PictureStore::PictureStore(Database& database) : database_(database), memory_(std::make_unique<Memory>()) {}

PictureStore::~PictureStore() = default;

void PictureStore::RequireRows(const ModelRecord& model, std::span<const std::int64_t> ids) {
  Snapshot session(database_);
  for (const std::int64_t id : ids) {
    if (session.Find(&Row::Integer, "pictures_row_exists", model.id, id)) continue;
    throw Error(ErrorCode::kNotFound,
                fmt::format("model '{}' has no image with the key {}", model.name.Short(), id));
  }
}

std::vector<RowIdentity> PictureStore::Identities(std::int64_t model_id, Page page) {
  Snapshot session(database_);
  RequireModelStands(session, model_id);
  return session.All(ReadIdentity, "pictures_identities", model_id, page.after, page.size);
}

std::optional<StoredFile> PictureStore::FileOf(const ModelRecord& model, std::int64_t id) {
  return Snapshot(database_).Find(ReadStoredFile, "pictures_file_of_row", model.id, id, model.name.project);
}

std::shared_ptr<const std::vector<Point>> PictureStore::Points(std::int64_t model_id,
                                                               const ModelClassRecord& listed,
                                                               const std::function<void()>& check) {
  constexpr std::int64_t kPointsAtOnce = 4096;  // so that a large class does not hold the store up
  const Memory::Key key{model_id, listed.id};
  if (Memory::Disk known = memory_->Recall(key)) return known;
  const std::scoped_lock reading(memory_->reading);
  if (Memory::Disk known = memory_->Recall(key)) return known;

  const auto points = std::make_shared<std::vector<Point>>();
  points->reserve(listed.image_count);
  for (std::int64_t first = 0; first < listed.image_count; first += kPointsAtOnce) {
    check();
    Snapshot session(database_);
    RequireModelStands(session, model_id);
    const std::vector<Point> some =
        session.All([](Row& row) { return Point{row.Real(), row.Real()}; }, "pictures_points", model_id,
                    RowId(listed, first), RowId(listed, first + kPointsAtOnce));
    points->insert(points->end(), some.begin(), some.end());
  }
  memory_->Remember(key, points);
  return points;
}

std::optional<std::int64_t> PictureStore::OriginalOf(std::int64_t model_id, const ImageRecord& image) {
  const std::string& path = image.results.duplicate_of;
  if (path.empty()) return std::nullopt;
  Snapshot session(database_);
  const auto by_hash = session.Find(&Row::Integer, "pictures_original_by_hash", model_id, image.id, path);
  return by_hash ? by_hash
                 : session.Find(&Row::Integer, "pictures_original_by_path", model_id, image.id, path);
}

std::int64_t PictureStore::GroupSize(std::int64_t model_id, const std::string& class_name,
                                     std::int64_t group) {
  const Memory::Key key{model_id, group};
  {
    const std::scoped_lock lock(memory_->mutex);
    if (const auto known = memory_->group_sizes.find(key); known != memory_->group_sizes.end())
      return known->second;
  }
  const auto read = [](Row& row) {
    return std::pair<std::int64_t, std::int64_t>{row.Integer(), row.Integer()};
  };
  const auto sizes = Snapshot(database_).All(read, "pictures_group_sizes", model_id, class_name);
  const std::scoped_lock lock(memory_->mutex);
  if (memory_->group_sizes.size() > kMostRememberedGroups) memory_->group_sizes.clear();
  for (const auto& [number, size] : sizes) memory_->group_sizes[{model_id, number}] = size;
  return memory_->group_sizes[key];
}

}  // namespace hack
