-- What a draft learns by looking across its classes.

-- name: unreviewed_classes
SELECT number, name, distinct_count, rivals FROM model_classes
WHERE model_id = ?1 AND wanted AND NOT reviewed ORDER BY distinct_count DESC, number;

-- name: add_results
-- A result that a row has already stays as it is.
UPDATE rankings INDEXED BY rankings_by_hash SET results = json_patch(?4, results)
WHERE model_id = ?1 AND trained_hash = ?3 AND ordinal >> 32 = ?2 AND NOT settled;

-- name: mark_reviewed
UPDATE model_classes SET reviewed = 1 WHERE model_id = ?1 AND number = ?2;

-- name: set_results
UPDATE rankings SET results = ?3 WHERE model_id = ?1 AND ordinal = ?2;
