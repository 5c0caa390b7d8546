#pragma once

#include <span>

#include "core/analysis/originals.h"
#include "server/store/database.h"
#include "server/store/records.h"

// For store/ only: how a job honours decisions.
//
// It trains on a hidden data set, which is the one that was asked for with the decisions carried out. The
// stages therefore know nothing of decisions, later ones cannot reach the job, and the sweep tidies up after
// it.

namespace hack {

// Whether a person has kept or relabelled an image. Stored by number.
enum class Settled : std::uint8_t { kNo = 0, kAsOriginal = 1, kAsCopy = 2 };

// Gives a new job its hidden data set, and says in its log what the decisions changed. Throws Error if they
// leave it nothing to train, or not the classes that it names.
void HonourDecisions(Session& session, std::int64_t job_id, const DatasetRecord& dataset,
                     const JobOptions& options);

// The results of a settled image: its place on the disk, and no reason to look at it again.
Results WithoutFindings(Results results);

// For a group whose duplicates have been marked, with one of `settled` for each. An image that was kept as an
// original stands for the group, or else its copies would go unflagged along with it.
void SpareSettledCopies(std::span<Copy> group, std::span<const Settled> settled);

}  // namespace hack
