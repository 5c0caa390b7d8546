-- The ledger of a data set's decisions, and how they fall on a model's images.

-- name: find_ledger
SELECT id, revision FROM ledgers WHERE project = ?1 AND dataset_name = ?2;

-- name: open_ledger
INSERT OR IGNORE INTO ledgers (project, dataset_name) VALUES (?1, ?2);

-- name: advance_ledger
UPDATE ledgers SET revision = ?2 WHERE id = ?1;

-- name: entries_of_file
SELECT id, class, path, verdict, new_class, author, time, revision, was_relabelled, was_copy, spared
FROM decisions WHERE ledger_id = ?1 AND file_hash = ?2;

-- name: write_entry
INSERT OR REPLACE INTO decisions VALUES (nullif(?3, 0), ?1, ?2, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13);

-- name: files_last_decided_between
SELECT DISTINCT file_hash, revision FROM decisions AS changed INDEXED BY decisions_by_revision
WHERE ledger_id = ?1 AND revision > ?2 AND revision <= ?3
  AND revision = (
    SELECT max(revision) FROM decisions INDEXED BY decisions_by_file
    WHERE ledger_id = ?1 AND file_hash = changed.file_hash);

-- name: model_has_hashes
SELECT EXISTS (SELECT 1 FROM rankings INDEXED BY rankings_by_file WHERE model_id = ?1 AND file_hash IS NOT NULL);

-- name: file_of_ranked_image
SELECT file_hash, results ->> 'duplicate_of' IS NOT NULL FROM rankings WHERE model_id = ?1 AND ordinal = ?2;

-- name: ranked_twins
SELECT ordinal, path, name, place, verdict, new_class, author, time
FROM rankings INDEXED BY rankings_by_file
  LEFT JOIN model_decisions USING (model_id, ordinal)
  CROSS JOIN model_classes ON model_classes.model_id = ?1 AND number = ordinal >> 32
WHERE rankings.model_id = ?1 AND file_hash = ?2 ORDER BY ordinal;

-- name: decision_on_image
SELECT ordinal, path, name, place, verdict, new_class, author, time
FROM model_decisions CROSS JOIN rankings USING (model_id, ordinal)
  CROSS JOIN model_classes ON model_classes.model_id = ?1 AND number = ordinal >> 32
WHERE model_decisions.model_id = ?1 AND ordinal = ?2;

-- name: list_decisions
SELECT ordinal, path, name, place, verdict, new_class, author, time
FROM model_decisions INDEXED BY model_decisions_by_place CROSS JOIN rankings USING (model_id, ordinal)
  CROSS JOIN model_classes ON model_classes.model_id = ?1 AND number = ordinal >> 32
WHERE model_decisions.model_id = ?1 AND place > ?2 AND (?3 OR verdict != 0) ORDER BY place LIMIT ?4;

-- name: show_decision
INSERT OR REPLACE INTO model_decisions VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7);

-- name: count_decided_flags
UPDATE flag_counts SET decided_count = decided_count + ?3
WHERE model_id = ?1 AND list IN (SELECT list FROM flags INDEXED BY flags_by_image WHERE model_id = ?1 AND ordinal = ?2);

-- name: advance_review
INSERT INTO model_reviews VALUES (?1, ?2, ?3, ?4, ?5)
ON CONFLICT DO UPDATE SET revision = ?2, kept_count = kept_count + ?3, dropped_count = dropped_count + ?4,
  relabelled_count = relabelled_count + ?5;

-- name: review_of_model
SELECT revision, kept_count, dropped_count, relabelled_count FROM model_reviews WHERE model_id = ?1;

-- name: flag_counts
SELECT list, image_count, decided_count FROM flag_counts WHERE model_id = ?1;
