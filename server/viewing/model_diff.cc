#include "server/viewing/model_diff.h"

#include <algorithm>
#include <cstring>
#include <string_view>
#include <tuple>
#include <unordered_map>
#include <utility>

namespace hack {
namespace {

// A row in little room. Among ten million rows, the chance that two differ and share 64 bits is 3 in a
// million.
struct RowPrint {
  std::int64_t id = 0;
  std::uint64_t bytes = 0;  // 0 if the model has no hashes
  std::uint64_t path = 0;
  std::uint64_t file_name = 0;
  std::uint32_t class_name = 0;  // these two are numbers from a Vocabulary
  std::uint32_t findings = 0;
  std::optional<bool> is_outlier;
};

class Vocabulary {
 public:
  std::uint32_t NumberOf(const std::string& text) {
    return numbers_.try_emplace(text, numbers_.size()).first->second;
  }

 private:
  std::unordered_map<std::string, std::uint32_t> numbers_;
};

std::uint64_t FirstBitsOf(const Digest& digest) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, digest.data(), sizeof(bits));
  return bits;
}

std::vector<RowPrint> PrintsOf(PictureStore& store, const ModelRecord& model, Vocabulary& vocabulary,
                               const std::function<void()>& check) {
  const std::hash<std::string_view> hash;
  std::vector<RowPrint> prints;
  prints.reserve(model.image_count);
  for (Page page{.size = 4096};; page.after = prints.back().id) {
    check();
    const std::vector<RowIdentity> rows = store.Identities(model.id, page);
    if (rows.empty()) return prints;
    for (const RowIdentity& row : rows) {
      prints.push_back({row.id, row.file_hash ? FirstBitsOf(*row.file_hash) : 0, hash(row.path),
                        hash(std::string_view(row.path).substr(row.path.rfind('/') + 1)),
                        vocabulary.NumberOf(row.class_name), vocabulary.NumberOf(row.findings),
                        row.is_outlier});
    }
  }
}

RowChange ChangeBetween(const RowPrint& before, const RowPrint& after) {
  const bool is_moved = before.class_name != after.class_name;
  return {.before = before.id,
          .after = after.id,
          .is_renamed = is_moved ? before.file_name != after.file_name : before.path != after.path,
          .is_replaced = before.bytes != 0 && after.bytes != 0 && before.bytes != after.bytes,
          .is_moved = is_moved,
          .has_other_findings = before.findings != after.findings,
          .has_crossed_threshold =
              before.is_outlier && after.is_outlier && before.is_outlier != after.is_outlier};
}

// What two rows must share to be taken for one image.
struct Sameness {
  bool bytes = false;
  bool path = false;
  bool file_name = false;
  bool class_name = false;

  auto KeyOf(const RowPrint& row) const {
    return std::tuple(bytes ? row.bytes : 0, path ? row.path : 0, file_name ? row.file_name : 0,
                      class_name ? row.class_name : 0);
  }
};

// From the strictest, so that of several twins each is paired with the one that needs the least explaining.
constexpr Sameness kPasses[] = {{.bytes = true, .path = true, .class_name = true},
                                {.bytes = true, .path = true},
                                {.bytes = true, .file_name = true, .class_name = true},
                                {.bytes = true, .file_name = true},
                                {.bytes = true, .class_name = true},
                                {.bytes = true},
                                {.path = true, .class_name = true},
                                {.path = true}};

// Takes the pairs out of both lists, and notes those that have changed.
void PairOff(const Sameness& sameness, std::vector<RowPrint>& earlier, std::vector<RowPrint>& later,
             std::vector<RowChange>& changes) {
  for (std::vector<RowPrint>* const rows : {&earlier, &later})
    std::ranges::sort(*rows, {}, [&](const RowPrint& row) { return std::pair(sameness.KeyOf(row), row.id); });
  for (auto before = earlier.begin(), after = later.begin();
       before != earlier.end() && after != later.end();) {
    const auto order = sameness.KeyOf(*before) <=> sameness.KeyOf(*after);
    if (order == 0 && (!sameness.bytes || before->bytes != 0)) {
      if (const RowChange change = ChangeBetween(*before, *after); !WordsOf(change).empty())
        changes.push_back(change);
      before->id = after->id = 0;
    }
    if (order <= 0) ++before;
    if (order >= 0) ++after;
  }
  for (std::vector<RowPrint>* const rows : {&earlier, &later})
    std::erase_if(*rows, [](const RowPrint& row) { return row.id == 0; });
}

}  // namespace

std::string WordsOf(const RowChange& change) {
  std::string words;
  for (const auto& [holds, word] :
       {std::pair(change.before == 0, "added"), std::pair(change.after == 0, "removed"),
        std::pair(change.is_renamed, "renamed"), std::pair(change.is_replaced, "replaced"),
        std::pair(change.is_moved, "moved"), std::pair(change.has_other_findings, "findings"),
        std::pair(change.has_crossed_threshold, "outlier")}) {
    if (holds) words.append(words.empty() ? "" : " ").append(word);
  }
  return words;
}

std::vector<RowChange> DiffRankings(PictureStore& store, const ModelRecord& earlier, const ModelRecord& later,
                                    const std::function<void()>& check) {
  Vocabulary vocabulary;
  std::vector<RowPrint> before = PrintsOf(store, earlier, vocabulary, check);
  std::vector<RowPrint> after = PrintsOf(store, later, vocabulary, check);
  std::vector<RowChange> changes;
  for (const Sameness& sameness : kPasses) {
    check();
    PairOff(sameness, before, after, changes);
  }
  changes.reserve(changes.size() + before.size() + after.size());
  for (const RowPrint& row : after) changes.push_back({.after = row.id});
  for (const RowPrint& row : before) changes.push_back({.before = row.id});
  std::ranges::sort(changes, {}, [](const RowChange& change) {
    return std::tuple(change.after == 0, change.after, change.before);
  });
  return changes;
}

}  // namespace hack
