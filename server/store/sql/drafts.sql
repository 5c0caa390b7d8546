-- name: draft_of_job
SELECT id, settings, planned FROM models WHERE job_id = ?1 AND version IS NULL AND NOT deleted;

-- name: create_draft
INSERT INTO models (project, name, job_id, dataset_name, dataset_version, settings)
SELECT project, model_name, id, dataset_name, dataset_version, ?2 FROM jobs WHERE id = ?1 AND state = 'running'
RETURNING id, settings, planned;

-- name: hide_draft
UPDATE models SET deleted = 1 WHERE job_id = ?1 AND version IS NULL;

-- name: clear_draft_classes
DELETE FROM model_classes WHERE model_id = ?1;

-- name: clear_draft_inputs
DELETE FROM draft_inputs WHERE model_id = ?1;

-- name: clear_draft_skips
DELETE FROM model_skips WHERE model_id = ?1;

-- name: collect_skips
INSERT INTO model_skips (model_id, path, reason)
SELECT ?1, path, coalesce(refusal, failure)
FROM items LEFT JOIN features ON features.file_id = items.file_id AND preprocessing = ?3
WHERE dataset_id = ?2 AND coalesce(refusal, failure) IS NOT NULL ORDER BY path;

-- name: collect_inputs
-- With ?7 it takes every class, since a blob sorts after all text. A range keeps the index in use; OR would not.
INSERT OR IGNORE INTO draft_inputs (model_id, class_number, input_hash, feature_id)
SELECT ?1, ?2, coalesce(leader_hash, features.input_hash), coalesce(leader_feature_id, features.id)
FROM items CROSS JOIN features ON features.file_id = items.file_id AND preprocessing = ?5
  LEFT JOIN copies AS near ON ?6 AND kind = 'near' AND model_id = ?1 AND near.input_hash = features.input_hash
WHERE dataset_id = ?3 AND class BETWEEN iif(?7, '', ?4) AND iif(?7, x'', ?4) AND features.input_hash IS NOT NULL;

-- name: clear_pool
DELETE FROM draft_inputs WHERE model_id = ?1 AND class_number = -1;

-- name: choose_pool
INSERT INTO draft_inputs (model_id, class_number, input_hash, feature_id)
SELECT ?1, -1, input_hash, min(feature_id) FROM draft_inputs WHERE model_id = ?1
GROUP BY input_hash ORDER BY input_hash LIMIT ?2;

-- name: files_to_spoil
SELECT files.id, size
FROM draft_inputs JOIN features AS plain ON plain.id = feature_id JOIN files ON files.id = plain.file_id
WHERE model_id = ?1 AND class_number = -1
  AND NOT EXISTS (SELECT 1 FROM features WHERE file_id = files.id AND preprocessing = ?2);

-- name: point_pool_at_spoiled
UPDATE draft_inputs SET feature_id = coalesce((
  SELECT spoiled.id FROM features AS plain JOIN features AS spoiled USING (file_id)
  WHERE plain.id = feature_id AND spoiled.preprocessing = ?2 AND spoiled.data IS NOT NULL), 0)
WHERE model_id = ?1 AND class_number = -1;

-- name: read_pool
SELECT features.input_hash, data FROM draft_inputs JOIN features ON features.id = feature_id
WHERE model_id = ?1 AND class_number = -1 ORDER BY draft_inputs.input_hash;

-- name: read_inputs
SELECT draft_inputs.input_hash, data FROM draft_inputs CROSS JOIN features ON features.id = feature_id
WHERE model_id = ?1 AND class_number = ?2 AND draft_inputs.input_hash > coalesce(?3, x'')
  AND (?5 IS NULL OR EXISTS (
    SELECT 1 FROM rankings INDEXED BY rankings_by_hash
    WHERE model_id = ?1 AND trained_hash = draft_inputs.input_hash AND ordinal >> 32 = ?2
      AND (norm > ?5 OR results ->> 'suggested_class' IS NOT NULL)))
ORDER BY draft_inputs.input_hash LIMIT ?4;

-- name: add_draft_class
INSERT INTO model_classes (model_id, number, name, wanted, distinct_count, mean, bank, bank_checksum)
VALUES (?1, ?2, ?3, ?4, ?5, ?6, nullif(?7, x''), checksum(?6, ?7));

-- name: set_rivals
UPDATE model_classes SET rivals = ?3 WHERE model_id = ?1 AND number = ?2;

-- name: drop_unused_banks
UPDATE model_classes SET bank = NULL, bank_checksum = checksum(mean)
WHERE model_id = ?1 AND NOT wanted
  AND number NOT IN (SELECT value FROM model_classes, json_each(rivals) WHERE model_id = ?1);

-- name: mark_planned
UPDATE models SET planned = 1 WHERE id = ?1;

-- name: untrained_classes
SELECT number, name, distinct_count, rivals FROM model_classes
WHERE model_id = ?1 AND wanted AND weights IS NULL ORDER BY distinct_count DESC, number;

-- name: class_images
-- With ?6 it takes every class, as collect_inputs does. A file that was skipped stays out, even if another job has
-- since been able to read it.
SELECT path, hash, features.input_hash, coalesce(leader_hash, features.input_hash) AS trained_hash, thumbnail_id, settled
FROM items CROSS JOIN features ON features.file_id = items.file_id AND preprocessing = ?3
  JOIN files ON files.id = items.file_id
  LEFT JOIN copies AS near ON ?5 AND kind = 'near' AND model_id = ?4 AND near.input_hash = features.input_hash
WHERE dataset_id = ?1 AND class BETWEEN iif(?6, '', ?2) AND iif(?6, x'', ?2) AND EXISTS (
  SELECT 1 FROM draft_inputs AS planned
  WHERE planned.model_id = ?4 AND class_number = ?7 AND planned.input_hash = coalesce(leader_hash, features.input_hash))
ORDER BY trained_hash, leader_hash IS NOT NULL, length(path), path;

-- name: save_checkpoint
INSERT OR REPLACE INTO checkpoints
SELECT ?1, ?2, checksum(?3), ?3 FROM model_classes WHERE model_id = ?1 AND number = ?2 AND weights IS NULL;

-- name: read_checkpoint
SELECT data FROM checkpoints WHERE model_id = ?1 AND class_number = ?2 AND checksum = checksum(data);

-- name: drop_checkpoint
DELETE FROM checkpoints WHERE model_id = ?1 AND class_number = ?2;

-- name: save_class
UPDATE model_classes SET weights = ?3, norms = ?4, threshold = ?5, weights_checksum = checksum(?4, ?3)
WHERE model_id = ?1 AND number = ?2 AND weights IS NULL;

-- name: add_ranking_row
INSERT INTO rankings (model_id, ordinal, path, file_hash, input_hash, trained_hash, thumbnail_id, norm, results, settled)
VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10);

-- name: count_rankings
UPDATE model_classes SET (image_count, outlier_count, duplicate_count, suggestion_count) = (
  SELECT count(*), count(*) FILTER (WHERE norm > threshold), count(results ->> 'duplicate_of'),
    count(results ->> 'suggested_class')
  FROM rankings WHERE model_id = ?1 AND ordinal > number << 32 AND ordinal < (number + 1) << 32)
WHERE model_id = ?1;

-- name: publish_draft
UPDATE models SET version = ?2, time = ?3, record_checksum = checksum(settings, findings),
  text_size = (SELECT total(octet_length(path) + octet_length(reason)) FROM model_skips WHERE model_id = ?1)
    + (SELECT total(2 * max(0, octet_length(path) - 256) + max(0, octet_length(results) - 1024)
        + iif(job_id IS NULL, coalesce((SELECT length(data) FROM thumbnails WHERE id = thumbnail_id), 0), 0))
      FROM rankings WHERE model_id = ?1),
  skipped_count = (SELECT count(*) FROM model_skips WHERE model_id = ?1),
  kind_count = (SELECT count(DISTINCT results ->> 'kind') FROM rankings WHERE model_id = ?1),
  features_size = (SELECT total(length(data)) FROM kept_features WHERE model_id = ?1),
  (class_count, image_count, outlier_count, duplicate_count, suggestion_count, size) = (
    SELECT sum(wanted), sum(image_count), sum(outlier_count), sum(duplicate_count), sum(suggestion_count),
      total(length(weights)) + total(length(bank)) + total(length(norms)) + total(length(mean))
        + (SELECT total(length(data)) FROM opinions WHERE model_id = ?1)
    FROM model_classes WHERE model_id = ?1)
WHERE id = ?1;
