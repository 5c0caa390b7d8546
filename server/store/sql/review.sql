-- What a draft learns by looking across its classes.

-- name: clear_near_copies
DELETE FROM draft_near_copies WHERE model_id = ?1;

-- name: picture_codes
-- The largest picture comes first, and so stands for its near copies.
SELECT min(features.id), code
FROM items CROSS JOIN features ON features.file_id = items.file_id AND preprocessing = ?2
  JOIN files ON files.id = items.file_id
WHERE dataset_id = ?1 AND code IS NOT NULL GROUP BY input_hash ORDER BY max(longest_side) DESC, input_hash;

-- name: signature
SELECT signature FROM features WHERE id = ?1;

-- name: add_near_copy
INSERT INTO draft_near_copies
SELECT ?1, copy.input_hash, leader.input_hash, leader.id FROM features AS copy, features AS leader
WHERE copy.id = ?2 AND leader.id = ?3;

-- name: unreviewed_classes
SELECT number, name, distinct_count, rivals FROM model_classes
WHERE model_id = ?1 AND wanted AND NOT reviewed ORDER BY distinct_count DESC, number;

-- name: add_results
-- A result that a row has already stays as it is.
UPDATE rankings INDEXED BY rankings_by_hash SET results = json_patch(?4, results)
WHERE model_id = ?1 AND trained_hash = ?3 AND ordinal >> 32 = ?2;

-- name: mark_reviewed
UPDATE model_classes SET reviewed = 1 WHERE model_id = ?1 AND number = ?2;

-- name: copies
-- The rows, of any class, whose picture is in the ranking more than once.
WITH pictures AS NOT MATERIALIZED (
  SELECT coalesce(leader_hash, input_hash) AS picture, ordinal, path, input_hash, results
  FROM rankings LEFT JOIN draft_near_copies USING (model_id, input_hash) WHERE model_id = ?1)
SELECT picture, ordinal, path, input_hash, results FROM pictures
WHERE picture IN (SELECT picture FROM pictures GROUP BY picture HAVING count(*) > 1)
ORDER BY picture, ordinal;

-- name: set_results
UPDATE rankings SET results = ?3 WHERE model_id = ?1 AND ordinal = ?2;
