-- name: pictures_row_exists
SELECT 1 FROM rankings WHERE model_id = ?1 AND ordinal = ?2;

-- name: pictures_identities
SELECT ordinal, path, name, iif(instr(results, '"findings"'), results ->> 'findings', NULL),
  norm > threshold, file_hash IS NOT NULL, file_hash
FROM rankings CROSS JOIN model_classes ON model_classes.model_id = ?1 AND number = ordinal >> 32
WHERE rankings.model_id = ?1 AND ordinal > ?2 ORDER BY ordinal LIMIT ?3;

-- name: pictures_file_of_row
SELECT files.id, size FROM rankings CROSS JOIN files ON project = ?3 AND hash = file_hash
WHERE model_id = ?1 AND ordinal = ?2;

-- name: pictures_points
SELECT results ->> 'x', results ->> 'y' FROM rankings
WHERE model_id = ?1 AND ordinal >= ?2 AND ordinal < ?3 ORDER BY ordinal;

-- name: pictures_original_by_hash
-- Nearly every original has its copy's input, or is its leader. The index finds those.
SELECT original.ordinal
FROM rankings AS own LEFT JOIN copies USING (model_id, input_hash)
  CROSS JOIN rankings AS original INDEXED BY rankings_by_hash
    ON original.model_id = ?1 AND original.trained_hash IN (own.trained_hash, leader_hash)
WHERE own.model_id = ?1 AND own.ordinal = ?2 AND original.ordinal != ?2 AND original.path = ?3
  AND original.results ->> 'duplicate_of' IS NULL
LIMIT 1;

-- name: pictures_original_by_path
SELECT ordinal FROM rankings WHERE model_id = ?1 AND ordinal != ?2 AND path = ?3
ORDER BY results ->> 'duplicate_of' IS NOT NULL LIMIT 1;

-- name: pictures_group_sizes
SELECT results ->> 'group' AS member_of, count(*)
FROM model_classes CROSS JOIN rankings
  ON rankings.model_id = ?1 AND ordinal > number << 32 AND ordinal < (number + 1) << 32
WHERE model_classes.model_id = ?1 AND name = ?2 AND instr(results, '"group"') AND member_of IS NOT NULL
GROUP BY member_of;
