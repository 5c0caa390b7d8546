-- Duplicates and suggested classes, while a model is a draft.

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

-- name: suggest
UPDATE rankings SET suggestion_margin = ?5,
  suggested_class = (SELECT name FROM model_classes WHERE model_id = ?1 AND number = ?4)
WHERE model_id = ?1 AND trained_hash = ?3 AND ordinal >> 32 = ?2;

-- name: mark_reviewed
UPDATE model_classes SET reviewed = 1 WHERE model_id = ?1 AND number = ?2;

-- name: mark_duplicates
-- Over all classes. The one that stands for the rest is well filed if any is, then an exact copy of the group's
-- leader, then in the class that it fits best, then the one with the shortest path.
UPDATE rankings SET duplicate_of = groups.path, duplicate_is_near = rankings.input_hash != groups.input_hash
FROM (
  SELECT ordinal, row_number() OVER copies AS place, first_value(path) OVER copies AS path,
    first_value(rankings.input_hash) OVER copies AS input_hash
  FROM rankings LEFT JOIN draft_near_copies USING (model_id, input_hash)
  WHERE model_id = ?1
  WINDOW copies AS (
    PARTITION BY coalesce(leader_hash, rankings.input_hash)
    ORDER BY suggested_class IS NOT NULL, leader_hash IS NOT NULL, norm, length(path), path, ordinal)
) AS groups
WHERE model_id = ?1 AND rankings.ordinal = groups.ordinal AND place > 1;

-- name: count_findings
UPDATE model_classes SET (duplicate_count, suggestion_count) = (
  SELECT count(duplicate_of), count(suggested_class) FROM rankings
  WHERE model_id = ?1 AND ordinal > number << 32 AND ordinal < (number + 1) << 32)
WHERE model_id = ?1;
