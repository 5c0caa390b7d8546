-- Removing what is deleted. The row of a data set or a model goes last, so a sweep that is cut short is done again.

-- name: hide_abandoned_uploads
UPDATE datasets SET deleted = 1, request_id = NULL WHERE version IS NULL AND NOT deleted AND time < ?1;

-- name: doomed_datasets
SELECT id FROM datasets WHERE deleted AND id NOT IN (SELECT dataset_id FROM jobs WHERE state IN ('queued', 'running'));

-- name: doomed_models
SELECT id FROM models WHERE deleted AND version IS NULL;

-- name: purge_items
DELETE FROM items WHERE id IN (SELECT id FROM items WHERE dataset_id = ?1 LIMIT ?2);

-- name: purge_rankings
DELETE FROM rankings WHERE model_id = ?1 AND ordinal IN (SELECT ordinal FROM rankings WHERE model_id = ?1 LIMIT ?2);

-- name: purge_kept_features
DELETE FROM kept_features WHERE rowid IN (SELECT rowid FROM kept_features WHERE model_id = ?1 LIMIT ?2);

-- name: purge_flags
DELETE FROM flags INDEXED BY flags_by_image
WHERE model_id = ?1 AND ordinal IN (SELECT ordinal FROM flags INDEXED BY flags_by_image WHERE model_id = ?1 LIMIT ?2);

-- name: purge_model_decisions
DELETE FROM model_decisions
WHERE model_id = ?1 AND ordinal IN (SELECT ordinal FROM model_decisions WHERE model_id = ?1 LIMIT ?2);

-- name: purge_draft_inputs
DELETE FROM draft_inputs WHERE model_id = ?1
  AND (class_number, input_hash) IN (SELECT class_number, input_hash FROM draft_inputs WHERE model_id = ?1 LIMIT ?2);

-- name: purge_classes
DELETE FROM model_classes WHERE rowid IN (SELECT rowid FROM model_classes WHERE model_id = ?1 LIMIT 1 + ?2 / 128);

-- name: end_of_files
SELECT max(id) FROM (SELECT id FROM files WHERE id > ?1 ORDER BY id LIMIT ?2);

-- name: purge_files
DELETE FROM files WHERE id > ?1 AND id <= ?2 AND NOT EXISTS (SELECT 1 FROM items WHERE file_id = files.id);

-- name: end_of_thumbnails
SELECT max(id) FROM (SELECT id FROM thumbnails WHERE id > ?1 ORDER BY id LIMIT ?2);

-- name: purge_thumbnails
DELETE FROM thumbnails WHERE id > ?1 AND id <= ?2
  AND NOT EXISTS (SELECT 1 FROM features WHERE thumbnail_id = thumbnails.id)
  AND NOT EXISTS (SELECT 1 FROM rankings WHERE thumbnail_id = thumbnails.id);

-- name: purge_packs
DELETE FROM packs WHERE NOT EXISTS (SELECT 1 FROM files WHERE pack_id = packs.id);

-- name: pack_use
SELECT project, size, (SELECT coalesce(sum(size), 0) FROM files WHERE pack_id = ?1) FROM packs WHERE id = ?1;

-- name: purge_dataset
DELETE FROM datasets WHERE id = ?1;

-- name: purge_model
DELETE FROM models WHERE id = ?1;

-- name: free_pages
SELECT freelist_count FROM pragma_freelist_count;

-- name: pack_sizes
SELECT id, size FROM packs;
