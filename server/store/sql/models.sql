-- name: models_named
SELECT id, project, name, version, job_id, dataset_name, dataset_version, time, class_count, image_count,
  outlier_count, duplicate_count, suggestion_count, skipped_count, size, kind_count, features_size,
  (SELECT json_group_array(aliases.name) FROM aliases
    WHERE aliases.project = models.project AND model_name = models.name AND aliases.version = models.version),
  record_checksum = checksum(settings, findings), settings, findings
FROM models WHERE project = ?1 AND name = ?2 AND version = coalesce(?3, version) ORDER BY version DESC LIMIT ?4;

-- name: list_models
SELECT id, project, name, version, job_id, dataset_name, dataset_version, time, class_count, image_count,
  outlier_count, duplicate_count, suggestion_count, skipped_count, size, kind_count, features_size,
  (SELECT json_group_array(aliases.name) FROM aliases
    WHERE aliases.project = models.project AND model_name = models.name AND aliases.version = models.version),
  record_checksum = checksum(settings, findings), settings, findings
FROM models WHERE project = ?1 AND id > ?2 AND version IS NOT NULL ORDER BY id LIMIT ?3;

-- name: version_of_model
SELECT version FROM models WHERE project = ?1 AND name = ?2 AND id = ?3 AND version IS NOT NULL;

-- name: list_model_classes
SELECT number + 1, name, image_count, outlier_count, duplicate_count, suggestion_count, threshold, findings
FROM model_classes WHERE model_id = ?1 AND number >= ?2 AND wanted ORDER BY number LIMIT ?3;

-- name: model_class_number
SELECT number FROM model_classes WHERE model_id = ?1 AND name = ?2 AND wanted;

-- name: load_class
SELECT bank_checksum = checksum(mean, bank) AND weights_checksum = checksum(norms, weights),
  name, threshold, norms, weights, bank, mean, rivals
FROM model_classes WHERE model_id = ?1 AND number = ?2;

-- name: count_model_classes
SELECT count(*) FROM model_classes WHERE model_id = ?1;

-- name: ranking_in_order
SELECT ordinal, path, name, results, threshold, thumbnail_id
FROM rankings CROSS JOIN model_classes ON model_classes.model_id = ?1 AND number = ordinal >> 32
WHERE rankings.model_id = ?1 AND ordinal > max(?2, ?5) AND ordinal < ?3 AND (?4 = '' OR path = ?4)
  AND (?7 = '[]' OR instr(results, '"findings"') AND EXISTS (
    SELECT 1 FROM json_each(?7) WHERE instr(' ' || (results ->> 'findings') || ' ', ' ' || value || ' ')))
  AND (?8 IS NULL OR results ->> 'group' = ?8) AND (?9 IS NULL OR results ->> 'kind' = ?9)
ORDER BY ordinal LIMIT ?6;

-- name: ranking_worst_first
SELECT ordinal, path, name, results, threshold, thumbnail_id
FROM rankings INDEXED BY rankings_by_norm
  CROSS JOIN model_classes ON model_classes.model_id = ?1 AND number = ordinal >> 32
WHERE rankings.model_id = ?1 AND ordinal > ?2 AND ordinal < ?3 AND (?4 = '' OR path = ?4)
  AND (norm, ordinal) < (coalesce((SELECT norm FROM rankings WHERE model_id = ?1 AND ordinal = ?5), 1e999), ?5)
ORDER BY norm DESC, ordinal DESC LIMIT ?6;

-- name: filtered_worst_first
-- Few rows may match, and reading them all in order is quicker than finding each through the index of norms.
SELECT ordinal, path, name, results, threshold, thumbnail_id
FROM rankings CROSS JOIN model_classes ON model_classes.model_id = ?1 AND number = ordinal >> 32
WHERE rankings.model_id = ?1 AND ordinal > ?2 AND ordinal < ?3 AND (?4 = '' OR path = ?4)
  AND (+norm, ordinal) < (coalesce((SELECT norm FROM rankings WHERE model_id = ?1 AND ordinal = ?5), 1e999), ?5)
  AND (?7 = '[]' OR instr(results, '"findings"') AND EXISTS (
    SELECT 1 FROM json_each(?7) WHERE instr(' ' || (results ->> 'findings') || ' ', ' ' || value || ' ')))
  AND (?8 IS NULL OR results ->> 'group' = ?8) AND (?9 IS NULL OR results ->> 'kind' = ?9)
ORDER BY +norm DESC, ordinal DESC LIMIT ?6;

-- name: ranking_row
SELECT ordinal, path, name, results, threshold, thumbnail_id
FROM rankings CROSS JOIN model_classes ON model_classes.model_id = ?1 AND number = ordinal >> 32
WHERE rankings.model_id = ?1 AND ordinal = ?2;

-- name: ranking_rows_at_paths
SELECT ordinal, path, name, results, threshold, thumbnail_id
FROM rankings CROSS JOIN model_classes ON model_classes.model_id = ?1 AND number = ordinal >> 32
WHERE rankings.model_id = ?1 AND path IN (SELECT value FROM json_each(?2)) ORDER BY ordinal;

-- name: kept_rows
SELECT ordinal, checksum = checksum(data), data FROM kept_features
WHERE model_id = ?1 AND ordinal > ?2 AND ordinal < ?3 ORDER BY ordinal LIMIT ?4;

-- name: count_class_findings
-- The quoted words become a JSON array, by ending the string at each space.
UPDATE model_classes SET findings = (
  SELECT json_group_object(word, images) FROM (
    SELECT value AS word, count(*) AS images
    FROM rankings, json_each('[' || replace(results -> 'findings', ' ', '","') || ']')
    WHERE model_id = ?1 AND ordinal > number << 32 AND ordinal < (number + 1) << 32 AND instr(results, '"findings"')
    GROUP BY value))
WHERE model_id = ?1;

-- name: count_findings
UPDATE models SET findings = (
  SELECT json_group_object(word, images) FROM (
    SELECT key AS word, sum(value) AS images FROM model_classes, json_each(model_classes.findings)
    WHERE model_id = ?1 GROUP BY key))
WHERE id = ?1;

-- name: list_model_skips
SELECT id, path, reason FROM model_skips WHERE model_id = ?1 AND id > ?2 ORDER BY id LIMIT ?3;

-- name: model_stands
SELECT 1 FROM models WHERE id = ?1 AND NOT deleted;

-- name: hide_model
UPDATE models SET deleted = 1, version = NULL WHERE id = ?1;

-- name: withdraw_model
UPDATE models SET version = NULL WHERE id = ?1;

-- name: move_model
UPDATE models SET project = ?2 WHERE id = ?1;

-- name: purge_imported_thumbnails
-- An import gives each row a thumbnail of its own.
DELETE FROM thumbnails WHERE id IN (SELECT thumbnail_id FROM rankings WHERE model_id = ?1 ORDER BY ordinal LIMIT ?2);

-- name: purge_imported_rankings
DELETE FROM rankings
WHERE model_id = ?1 AND ordinal IN (SELECT ordinal FROM rankings WHERE model_id = ?1 ORDER BY ordinal LIMIT ?2);

-- name: originals
SELECT DISTINCT results ->> 'duplicate_of' AS original FROM rankings WHERE model_id = ?1 AND original IS NOT NULL;
