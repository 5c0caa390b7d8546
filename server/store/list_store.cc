#include "server/store/list_store.h"

#include <algorithm>
#include <limits>
#include <set>

#include "server/store/columns.h"
#include "server/store/ledger.h"

namespace hack {
namespace {

constexpr std::int64_t kLongestListStep = 8192;
constexpr std::int64_t kShortClass =
    20'000;                              // is quicker to read whole than to pick out of the index of norms
constexpr double kDoubtedQuality = 0.5;  // as in sql/lists.sql

// A list goes from the highest place down, unless the typical images come first.
struct ListPlace {
  double precedence = 0;
  double norm = 0;
  std::int64_t id = 0;

  auto operator<=>(const ListPlace&) const = default;
};

struct ListedImage {
  ListPlace place;
  DecisionKind decision = DecisionKind::kNone;
};

ListPlace ReadListPlace(Row& row) { return {row.Real(), row.Real(), row.Integer()}; }
ListedImage ReadListedImage(Row& row) {
  return {ReadListPlace(row), static_cast<DecisionKind>(row.Integer())};
}

// Empty if no stored list holds all that the query may match.
std::string StoredListOf(const ListQuery& query) {
  if (query.list == kOutlierList && query.min_norm) return "";
  if (query.list == NameOf(Finding::kMislabelled) && query.max_label_quality)
    return *query.max_label_quality < kDoubtedQuality ? "doubted" : "";
  return query.list;
}

// The result that a list goes by before the norm, as a JSON path.
std::optional<std::string> LeadingResultOf(const ListQuery& query) {
  if (query.list == NameOf(Finding::kMislabelled)) return "$.label_quality";
  if (query.list == NameOf(Finding::kRareGroup)) return "$.group";
  return std::nullopt;
}

// Finds one page. It either walks an index in the list's order and stops once the page is full, or, where
// few images may match and no stored list holds them, reads the ranking through and keeps the best.
class ListReader {
 public:
  ListReader(Database& database, const ModelRecord& model, const ListQuery& query, Page page,
             const std::function<void()>& check)
      : database_(database), model_(model), query_(query), page_(page), check_(check) {
    Snapshot session(database_);
    RequireModelStands(session, model.id);
    if (!query.class_name.empty()) {
      const auto read = [](Row& row) { return std::pair{row.Integer(), row.Integer()}; };
      const auto extent = session.Find(read, "class_extent", model.id, query.class_name);
      if (!extent) throw UnknownClass(model.name, query.class_name);
      std::tie(above_, last_) = *extent;
    }
    if (page.after == 0) return;
    cursor_ = session.Find(ReadListPlace, "place_of_image", model.id, page.after, leading_result_);
    if (!cursor_) throw Error(ErrorCode::kInvalid, "the page token names no image of this model");
  }

  ListPage Read() && {
    const bool wants_decided =
        !query_.decisions.empty() && std::ranges::count(query_.decisions, DecisionKind::kNone) == 0;
    const bool counts_all = query_.with_total && (!query_.min_norm || query_.typical_first);
    if (stored_list_.empty() &&
        (FiltersRows() || wants_decided || counts_all || last_ - above_ <= kShortClass)) {
      ReadThrough();
    } else {
      Walk();
    }
    ListPage found{.total = query_.with_total ? std::optional(total_) : std::nullopt};
    for (const ListPlace& place : best_) found.image_ids.push_back(place.id);
    return found;
  }

 private:
  struct InListOrder {
    bool is_rising;
    bool operator()(const ListPlace& one, const ListPlace& other) const {
      return is_rising ? one < other : one > other;
    }
  };

  bool FiltersRows() const {
    return !query_.search.empty() || query_.max_label_quality || query_.group || query_.kind;
  }

  // By all that can be told without reading its row.
  bool Admits(const ListedImage& image) const {
    return image.place.id > above_ && image.place.id <= last_ &&
           (!query_.min_norm || image.place.norm > *query_.min_norm) &&
           (query_.decisions.empty() || std::ranges::count(query_.decisions, image.decision) > 0);
  }

  // Whether no later image of a walk can match.
  bool IsPastEnd(const ListPlace& place) const {
    if (query_.list == NameOf(Finding::kMislabelled) && query_.max_label_quality)
      return -place.precedence > *query_.max_label_quality;
    return !leading_result_ && !query_.typical_first && query_.min_norm && place.norm <= *query_.min_norm;
  }

  std::vector<ListedImage> Matching(Session& session, std::int64_t above, std::int64_t last) const {
    return session.All(ReadListedImage, "matching_images", model_.id, above, last, leading_result_,
                       query_.search, query_.max_label_quality, query_.group, query_.kind, spares_settled_);
  }

  std::vector<ListedImage> Following(Session& session, const ListPlace& after, std::int64_t count) const {
    if (stored_list_.empty()) {
      return session.All(ReadListedImage, query_.typical_first ? "norms_rising" : "norms_falling", model_.id,
                         after.norm, after.id, count);
    }
    return session.All(ReadListedImage, "flags_after", model_.id, stored_list_, after.precedence, after.norm,
                       after.id, count);
  }

  void Take(const ListPlace& place) {
    const InListOrder precedes = best_.key_comp();
    ++total_;
    if (cursor_ && !precedes(*cursor_, place)) return;
    if (IsFull() && !precedes(place, *best_.rbegin())) return;
    best_.insert(place);
    if (std::ssize(best_) > page_.size) best_.erase(std::prev(best_.end()));
  }

  bool IsFull() const { return std::ssize(best_) == page_.size; }

  void Walk() {
    const double first = (query_.typical_first ? -1 : 1) * std::numeric_limits<double>::infinity();
    ListPlace after = cursor_ && !query_.with_total ? *cursor_ : ListPlace{first, first};
    const bool reads_rows = FiltersRows() || spares_settled_;
    for (std::int64_t step = page_.size;; step *= 2, check_()) {
      step = std::clamp<std::int64_t>(step, 64, reads_rows ? kLongestListStep / 8 : kLongestListStep);
      Snapshot session(database_);
      RequireModelStands(session, model_.id);
      const std::vector<ListedImage> images = Following(session, after, step);
      for (const ListedImage& image : images) {
        after = image.place;
        if (IsPastEnd(after)) return;
        if (!Admits(image) || (reads_rows && Matching(session, after.id - 1, after.id).empty())) continue;
        Take(after);
        if (IsFull() && !query_.with_total) return;
      }
      if (std::ssize(images) < step) return;
    }
  }

  void ReadThrough() {
    for (std::int64_t above = above_;; check_()) {
      Snapshot session(database_);
      RequireModelStands(session, model_.id);
      const std::int64_t last =
          session.Find(&Row::Integer, "ordinal_ahead", model_.id, above, last_, kLongestListStep)
              .value_or(last_);
      for (const ListedImage& image : Matching(session, std::exchange(above, last), last)) {
        if (Admits(image)) Take(image.place);
      }
      if (last == last_) return;
    }
  }

  Database& database_;
  const ModelRecord& model_;
  const ListQuery& query_;
  Page page_;
  const std::function<void()>& check_;
  std::string stored_list_ = StoredListOf(query_);
  std::optional<std::string> leading_result_ = LeadingResultOf(query_);
  // The stored lists have no settled images, and nor has one whose threshold has been moved.
  bool spares_settled_ = model_.settings.used_decisions && stored_list_.empty() && !query_.list.empty();
  // The ids of the class that was asked for.
  std::int64_t above_ = 0;
  std::int64_t last_ = INT64_MAX;
  std::optional<ListPlace> cursor_;
  std::set<ListPlace, InListOrder> best_{InListOrder{query_.typical_first}};
  std::int64_t total_ = 0;
};

}  // namespace

ListPage ListStore::Browse(const ModelRecord& model, const ListQuery& query, Page page,
                           const std::function<void()>& check) {
  FollowLedger(database_, model);
  return ListReader(database_, model, query, page, check).Read();
}

std::vector<std::vector<std::int64_t>> ListStore::IdsAt(const ModelRecord& model,
                                                        std::span<const std::string> paths) {
  std::vector<std::vector<std::int64_t>> ids;
  while (ids.size() < paths.size()) {
    Snapshot session(database_);
    RequireModelStands(session, model.id);
    const std::size_t count = std::min<std::size_t>(kLongestListStep, paths.size() - ids.size());
    for (const std::string& path : paths.subspan(ids.size(), count))
      ids.push_back(session.All(&Row::Integer, "ordinals_at_path", model.id, path));
  }
  return ids;
}

std::vector<bool> ListStore::AreSettled(const ModelRecord& model, std::span<const ImageRecord> images) {
  std::vector<bool> are_settled(images.size());
  if (!model.settings.used_decisions) return are_settled;
  Snapshot session(database_);
  RequireModelStands(session, model.id);
  for (std::size_t i = 0; i < images.size(); ++i)
    are_settled[i] = session.Find(&Row::Integer, "is_settled", model.id, images[i].id).value_or(0) != 0;
  return are_settled;
}

}  // namespace hack
