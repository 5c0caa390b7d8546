-- What a screened model learns before and after its classes are trained.

-- name: classes_in_play
-- With ?2, only those that have no bank yet.
SELECT number, name, distinct_count, rivals, wanted FROM model_classes
WHERE model_id = ?1 AND (NOT ?2 OR bank IS NULL)
  AND (wanted OR number IN (SELECT value FROM model_classes, json_each(rivals) WHERE model_id = ?1))
ORDER BY number;

-- name: save_opinion
INSERT OR IGNORE INTO opinions VALUES (?1, checksum(?2), ?2);

-- name: load_opinion
SELECT checksum = checksum(data), data FROM opinions WHERE model_id = ?1;

-- name: save_bank
UPDATE model_classes SET bank = ?3, bank_checksum = checksum(mean, ?3) WHERE model_id = ?1 AND number = ?2 AND bank IS NULL;

-- name: load_bank
SELECT bank_checksum = checksum(mean, bank), bank FROM model_classes WHERE model_id = ?1 AND number = ?2;

-- name: trained_results
SELECT trained_hash, results FROM rankings WHERE model_id = ?1 AND ordinal > ?2 << 32 AND ordinal < (?2 + 1) << 32
GROUP BY trained_hash ORDER BY trained_hash;

-- name: trained_weights
SELECT weights FROM model_classes WHERE model_id = ?1 AND number = ?2;

-- name: set_threshold
UPDATE model_classes SET threshold = ?3 WHERE model_id = ?1 AND number = ?2;
