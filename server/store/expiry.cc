#include "server/store/expiry.h"

#include <map>
#include <ranges>
#include <set>

#include "server/store/store.h"

namespace hack {
namespace {

// Calls `expire` with each of a project's data sets or models that the rules let go.
template <typename Record>
void ForEachOld(std::vector<Record> records, const Retention& retention, Milliseconds now,
                const auto& expire) {
  std::ranges::sort(records, std::greater(), [](const Record& record) { return record.name.version; });
  std::map<std::string, std::int64_t> seen;
  for (const Record& record : records) {
    if (++seen[record.name.id] <= std::max<std::int64_t>(retention.versions, 1) ||
        static_cast<double>(now - record.time) < retention.seconds * 1000)
      continue;
    try {
      expire(record);
    } catch (const Error& error) {
      // Somebody has deleted it meanwhile, or given it an alias.
      if (error.code() != ErrorCode::kNotFound && error.code() != ErrorCode::kConflict) throw;
    }
  }
}

std::set<std::string> NeededByAliases(Store& store, const std::vector<ModelRecord>& models) {
  std::set<std::string> needed;
  for (const ModelRecord& model : models) {
    for (const std::string& alias : model.aliases) {
      needed.insert(model.name.Short());
      const auto& [project, id] = std::tie(model.name.project, model.name.id);
      if (const auto earlier = store.aliases().FindEarlierVersion({project, id, std::nullopt, alias}))
        needed.insert(ResourceName{project, id, earlier}.Short());
    }
  }
  return needed;
}

}  // namespace

std::vector<std::string> Expire(Store& store, const Retention& retention, Milliseconds now) {
  std::vector<std::string> expired;
  if (!retention.IsSet()) return expired;
  for (const std::string& project : store.projects().List()) {
    const std::vector<ModelRecord> models = store.models().List(project, {});
    const std::set<std::string> aliased = NeededByAliases(store, models);
    if (store.upkeep().DamagedPages() > 0) break;
    ForEachOld(models, retention, now, [&](const ModelRecord& model) {
      if (aliased.contains(model.name.Short())) return;
      store.models().Delete(model.name, /*all_versions=*/false);
      expired.push_back(model.name.In(kModels));
    });

    std::set<std::string> trained_on;
    for (const JobRecord& job : store.jobs().List(project, {}, /*only_unfinished=*/true))
      trained_on.insert(job.dataset.Short());
    for (const ModelRecord& model : store.models().List(project, {}))
      trained_on.insert(model.dataset.Short());
    ForEachOld(store.datasets().List(project, {}), retention, now, [&](const DatasetRecord& dataset) {
      if (trained_on.contains(dataset.name.Short())) return;
      store.datasets().Delete(dataset.name, /*all_versions=*/false);
      expired.push_back(dataset.name.In(kDatasets));
    });
  }
  return expired;
}

}  // namespace hack
