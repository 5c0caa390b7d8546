-- What a draft with --details learns of its images' patches, until its classes are trained.

-- name: classes_without_patches
SELECT number, name, distinct_count, rivals FROM model_classes
WHERE model_id = ?1 AND wanted AND weights IS NULL
  AND number NOT IN (SELECT class_number FROM draft_patches WHERE model_id = ?1)
ORDER BY distinct_count DESC, number;

-- name: classes_with_patches
SELECT number, name, distinct_count, rivals FROM model_classes JOIN draft_patches USING (model_id)
WHERE model_id = ?1 AND class_number = number AND weights IS NULL AND length(data) > 0
ORDER BY distinct_count DESC, number;

-- name: files_for_patches
-- Those that a person has kept take up to half of the places.
WITH inputs AS MATERIALIZED (
  SELECT files.id, size, draft_inputs.input_hash,
    files.id IN (SELECT file_id FROM items WHERE dataset_id = ?3 AND settled) AS is_kept
  FROM draft_inputs CROSS JOIN features ON features.id = feature_id JOIN files ON files.id = file_id
  WHERE model_id = ?1 AND class_number = ?2)
SELECT id, size, is_kept FROM (
  SELECT * FROM inputs
  ORDER BY input_hash NOT IN (SELECT input_hash FROM inputs WHERE is_kept ORDER BY input_hash LIMIT ?4 / 2), input_hash
  LIMIT ?4)
ORDER BY input_hash;

-- name: unmeasured_files
SELECT files.id, size, draft_inputs.input_hash
FROM draft_inputs CROSS JOIN features ON features.id = feature_id JOIN files ON files.id = file_id
WHERE model_id = ?1 AND class_number = ?2 AND draft_inputs.input_hash >= ?3 AND oddest_region IS NULL
ORDER BY draft_inputs.input_hash LIMIT ?4;

-- name: save_patches
INSERT OR IGNORE INTO draft_patches VALUES (?1, ?2, checksum(?3), ?3);

-- name: load_patches
SELECT checksum = checksum(data), data FROM draft_patches WHERE model_id = ?1 AND class_number = ?2;

-- name: drop_patches
DELETE FROM draft_patches WHERE model_id = ?1 AND class_number = ?2;

-- name: save_regions
UPDATE draft_inputs SET oddest_region = ?5, usual_region = ?6
WHERE model_id = ?1 AND class_number = ?2
  AND input_hash = (SELECT input_hash FROM features WHERE file_id = ?3 AND preprocessing = ?4);

-- name: read_regions
SELECT oddest_region, usual_region FROM draft_inputs
WHERE model_id = ?1 AND class_number = ?2 AND oddest_region IS NOT NULL ORDER BY input_hash;

-- name: path_of_file
SELECT min(path) FROM items WHERE dataset_id = ?1 AND file_id = ?2;

-- name: odd_regions
SELECT ordinal, results, threshold FROM model_classes CROSS JOIN rankings
  ON rankings.model_id = ?1 AND ordinal > number << 32 AND ordinal < (number + 1) << 32
WHERE model_classes.model_id = ?1 AND NOT settled AND norm > threshold AND results ->> 'region_norm' > threshold;
