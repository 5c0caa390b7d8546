#pragma once

#include <string>
#include <vector>

#include "core/analysis/duplicates.h"
#include "server/store/database.h"
#include "server/store/draft_store.h"
#include "server/store/model_store.h"

// For store/ only: how values that several tables hold are written and read. JSON is part of the format.

namespace hack {

std::string ToJson(const JobOptions& options);

std::string ToJson(const std::vector<std::size_t>& numbers);

JobOptions ReadJobOptions(Row& row);
ModelSettings ReadModelSettings(Row& row);
std::vector<std::size_t> ReadNumbers(Row& row);
SkipRecord ReadSkip(Row& row);
StoredFile ReadStoredFile(Row& row);
DraftClass ReadDraftClass(Row& row);
// A row of whether a checksum holds, and then the bytes. Throws Error if it does not.
std::string ReadIfIntact(Row& row);
CopyLink ReadCopyLink(Row& row);
Signature SignatureIn(std::string_view bytes);

// Whether `parse` gets through stored JSON without throwing.
bool CanRead(const std::function<void()>& parse);

// Returns its id, or nothing for an empty one.
std::optional<std::int64_t> AddThumbnail(Session& session, std::string_view thumbnail);

// `noun` is "data set" or "model", and `command` the hackctl command for it.
Error Unknown(std::string_view noun, std::string_view command, const ResourceName& name);

// A deleted model's rows go bit by bit, and nobody may take some of them for all.
void RequireModelStands(Session& session, std::int64_t model_id);

// Counts a finished draft's or import's images and findings, and lists those that need a look.
void SummariseRanking(Session& session, std::int64_t model_id);

// A request id must not come back with another request.
void RequireSameRequest(const std::string& earlier_name, const std::string& name);

// Deleting by a bare name must not take versions that the caller may have forgotten.
void RequireOneVersion(std::size_t versions, const ResourceName& name);

}  // namespace hack
