-- A model's images in the orders that a person reviews them in. An image's place in a list is its precedence, norm
-- and ordinal. The statements that list images give their places and verdicts.

-- name: flag_images
-- A suggested class and an original count as findings, since a model of format 1 has only those. The quoted words
-- become a JSON array, by ending the string at each space.
WITH found AS (
  SELECT ordinal, norm, results, threshold, concat_ws(' ', results ->> 'findings',
    iif(results ->> 'suggested_class' IS NULL, NULL, 'mislabelled'),
    iif(results ->> 'duplicate_of' IS NULL, NULL, 'copy')) AS words
  FROM model_classes CROSS JOIN rankings
    ON rankings.model_id = ?1 AND ordinal > number << 32 AND ordinal < (number + 1) << 32
  WHERE model_classes.model_id = ?1 AND NOT settled),
flagged AS MATERIALIZED (
  SELECT ordinal, norm, results ->> 'label_quality' AS quality, results ->> 'group' AS its_group,
    concat_ws(' ', words, iif(words = '', NULL, 'any'), iif(norm > threshold, 'outlier', NULL),
      iif(results ->> 'label_quality' < 0.5, 'doubted', NULL)) AS lists
  FROM found WHERE lists != '')
INSERT OR IGNORE INTO flags
SELECT ?1, value,
  -coalesce(CASE WHEN value IN ('mislabelled', 'doubted') THEN quality WHEN value = 'rare-group' THEN its_group END, 0),
  norm, ordinal
FROM flagged, json_each('[' || replace(json_quote(lists), ' ', '","') || ']') WHERE value != '';

-- name: count_flags
INSERT INTO flag_counts (model_id, list, image_count) SELECT ?1, list, count(*) FROM flags WHERE model_id = ?1 GROUP BY list;

-- name: place_of_image
-- ?3 is the path of the result that the list goes by, if it has one.
SELECT -coalesce(results ->> ?3, 0), norm, ordinal FROM rankings WHERE model_id = ?1 AND ordinal = ?2;

-- name: flags_after
SELECT precedence, norm, ordinal, verdict FROM flags LEFT JOIN model_decisions USING (model_id, ordinal)
WHERE flags.model_id = ?1 AND list = ?2 AND (precedence, norm, ordinal) < (?3, ?4, ?5)
ORDER BY precedence DESC, norm DESC, ordinal DESC LIMIT ?6;

-- name: norms_falling
SELECT 0, norm, ordinal, verdict FROM rankings INDEXED BY rankings_by_norm LEFT JOIN model_decisions USING (model_id, ordinal)
WHERE rankings.model_id = ?1 AND (norm, ordinal) < (?2, ?3) ORDER BY norm DESC, ordinal DESC LIMIT ?4;

-- name: norms_rising
SELECT 0, norm, ordinal, verdict FROM rankings INDEXED BY rankings_by_norm LEFT JOIN model_decisions USING (model_id, ordinal)
WHERE rankings.model_id = ?1 AND (norm, ordinal) > (?2, ?3) ORDER BY norm, ordinal LIMIT ?4;

-- name: matching_images
-- ?4 is as ?3 in place_of_image.
SELECT -coalesce(results ->> ?4, 0), norm, ordinal, verdict FROM rankings LEFT JOIN model_decisions USING (model_id, ordinal)
WHERE rankings.model_id = ?1 AND ordinal > ?2 AND ordinal <= ?3 AND (?5 = '' OR instr(lower(path), lower(?5)))
  AND (?6 IS NULL OR results ->> 'label_quality' <= ?6)
  AND (?7 IS NULL OR instr(results, '"group"') AND results ->> 'group' = ?7)
  AND (?8 IS NULL OR results ->> 'kind' = ?8) AND NOT (?9 AND settled);

-- name: ordinal_ahead
SELECT ordinal FROM rankings WHERE model_id = ?1 AND ordinal > ?2 AND ordinal <= ?3 ORDER BY ordinal LIMIT 1 OFFSET ?4;

-- name: class_extent
SELECT number << 32, (number << 32) + image_count FROM model_classes WHERE model_id = ?1 AND name = ?2 AND wanted;

-- name: ordinals_at_path
SELECT ordinal FROM rankings INDEXED BY rankings_by_path WHERE model_id = ?1 AND path = ?2 ORDER BY ordinal;

-- name: is_settled
SELECT settled FROM rankings WHERE model_id = ?1 AND ordinal = ?2;
