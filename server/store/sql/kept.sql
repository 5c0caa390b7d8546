-- The features that a model keeps of each image.

-- name: features_to_keep
-- The cached features of a draft's rows, from the first that has none kept.
SELECT ordinal, data, iif(signature IS NULL OR results ->> 'duplicate_kind' IS 'exact', NULL, signature)
FROM rankings LEFT JOIN files ON files.project = (SELECT project FROM models WHERE id = ?1) AND files.hash = file_hash
  LEFT JOIN features ON file_id = files.id AND preprocessing = ?2
WHERE model_id = ?1 AND ordinal > (SELECT coalesce(max(ordinal), 0) FROM kept_features WHERE model_id = ?1)
ORDER BY ordinal LIMIT ?3;

-- name: keep_features
INSERT INTO kept_features (model_id, ordinal, checksum, data, sketch) VALUES (?1, ?2, checksum(?3), ?3, nullif(?4, x''));

-- name: kept_input
SELECT file_hash, input_hash, data, sketch FROM rankings JOIN kept_features USING (model_id, ordinal)
WHERE model_id = ?1 AND ordinal = ?2 AND checksum = checksum(data);
