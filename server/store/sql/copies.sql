-- The copies among a draft's pictures, and what scoring needs to find a new image's original.

-- name: pictures
-- Of the files with one input, the largest and then the first by hash gives the other columns.
SELECT features.id, input_hash, longest_side, signature, min(format('%010d', 1e9 - longest_side) || hex(hash))
FROM items CROSS JOIN features ON features.file_id = items.file_id AND preprocessing = ?2
  JOIN files ON files.id = items.file_id
WHERE dataset_id = ?1 AND code IS NOT NULL GROUP BY input_hash ORDER BY input_hash;

-- name: picture_row
SELECT data FROM features WHERE id = ?1;

-- name: picture_thumbnail
SELECT thumbnails.data FROM features JOIN thumbnails ON thumbnails.id = thumbnail_id
WHERE features.id = ?2 AND EXISTS (SELECT 1 FROM items INDEXED BY items_by_dataset
  WHERE dataset_id = ?1 AND file_id = features.file_id);

-- name: clear_copies
DELETE FROM copies WHERE model_id = ?1;

-- name: add_copy
INSERT OR IGNORE INTO copies (model_id, input_hash, leader_hash, leader_feature_id, kind) VALUES (?1, ?2, ?3, ?4, ?5);

-- name: list_copies
SELECT input_hash, leader_hash, kind FROM copies WHERE model_id = ?1 ORDER BY input_hash;

-- name: copied_rows
-- The rows, of any class, whose picture is in the ranking more than once.
WITH pictures AS NOT MATERIALIZED (
  SELECT coalesce(leader_hash, input_hash) AS picture, ordinal, settled, path, input_hash, kind, results
  FROM rankings LEFT JOIN copies USING (model_id, input_hash) WHERE model_id = ?1)
SELECT picture, ordinal, settled, path, input_hash, coalesce(kind, 'exact'), results FROM pictures
WHERE picture IN (SELECT picture FROM pictures GROUP BY picture HAVING count(*) > 1)
ORDER BY picture, ordinal;

-- name: keeps_inputs
SELECT EXISTS (SELECT 1 FROM kept_features WHERE model_id = ?1);

-- name: kept_sketches
SELECT ordinal, sketch, iif(?4, data, NULL) FROM kept_features
WHERE model_id = ?1 AND ordinal > ?2 AND sketch IS NOT NULL ORDER BY ordinal LIMIT ?3;

-- name: row_with_input
-- Of several, one that is no duplicate comes first.
WITH own AS (SELECT coalesce((SELECT leader_hash FROM copies WHERE model_id = ?1 AND input_hash = ?2), ?2) AS leader)
SELECT path, leader FROM own, rankings INDEXED BY rankings_by_hash
WHERE model_id = ?1 AND trained_hash IN (?2, leader) AND input_hash = ?2
ORDER BY results ->> 'duplicate_of' IS NOT NULL, ordinal LIMIT 1;

-- name: row_with_thumbnail
SELECT path, coalesce(leader_hash, input_hash), data
FROM rankings LEFT JOIN copies USING (model_id, input_hash) JOIN thumbnails ON thumbnails.id = thumbnail_id
WHERE model_id = ?1 AND ordinal = ?2;
