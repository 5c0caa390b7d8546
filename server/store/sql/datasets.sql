-- name: next_version
INSERT INTO versions VALUES (?1, ?2, ?3, 1) ON CONFLICT DO UPDATE SET last = last + 1 RETURNING last;

-- name: upload_of_request
SELECT id FROM datasets WHERE project = ?1 AND request_id = ?2;

-- name: create_upload
INSERT INTO datasets (project, name, request_id, time) VALUES (?1, ?2, nullif(?3, ''), ?4) RETURNING id;

-- name: dataset_by_id
SELECT id, project, name, version, time, image_count, class_count, skipped_count, size, embedding_width
FROM datasets WHERE project = ?1 AND id = ?2 AND NOT deleted;

-- name: datasets_named
SELECT id, project, name, version, time, image_count, class_count, skipped_count, size, embedding_width
FROM datasets WHERE project = ?1 AND name = ?2 AND version = coalesce(?3, version) AND NOT deleted
ORDER BY version DESC;

-- name: list_datasets
SELECT id, project, name, version, time, image_count, class_count, skipped_count, size, embedding_width
FROM datasets WHERE project = ?1 AND id > ?2 AND version IS NOT NULL AND NOT deleted ORDER BY id LIMIT ?3;

-- name: item_file
SELECT coalesce(file_id, 0) FROM items WHERE dataset_id = ?1 AND class = ?2 AND path = ?3;

-- name: add_item
INSERT INTO items (dataset_id, class, path, file_id, refusal, location)
VALUES (?1, ?2, ?3, ?4, nullif(?5, ''), nullif(?6, x''));

-- name: count_in_class
INSERT INTO dataset_classes (dataset_id, name, image_count) VALUES (?1, ?2, ?3)
ON CONFLICT DO UPDATE SET image_count = image_count + ?3 RETURNING image_count;

-- name: update_upload
UPDATE datasets SET time = ?2, image_count = ?3, class_count = ?4, skipped_count = ?5, size = ?6, embedding_width = ?7,
  text_size = text_size + ?8
WHERE id = ?1;

-- name: move_items
UPDATE OR IGNORE items SET class = ?3 WHERE dataset_id = ?1 AND class = ?2;

-- name: drop_unmoved_items
-- Their paths were listed under both spellings.
DELETE FROM items WHERE dataset_id = ?1 AND class = ?2 AND file_id IS NOT NULL;

-- name: drop_dataset_class
DELETE FROM dataset_classes WHERE dataset_id = ?1 AND name = ?2;

-- name: recount_class
UPDATE dataset_classes SET image_count = (SELECT count(file_id) FROM items WHERE dataset_id = ?1 AND class = ?2)
WHERE dataset_id = ?1 AND name = ?2;

-- name: recount_upload
UPDATE datasets SET (class_count, image_count) = (SELECT count(*), sum(image_count) FROM dataset_classes WHERE dataset_id = ?1)
WHERE id = ?1;

-- name: finish_upload
UPDATE datasets SET version = ?2, time = ?3 WHERE id = ?1;

-- name: list_dataset_classes
SELECT id, name, image_count FROM dataset_classes
WHERE dataset_id = ?1 AND name > coalesce((SELECT name FROM dataset_classes WHERE id = ?2), '')
ORDER BY name LIMIT ?3;

-- name: dataset_has_class
SELECT 1 FROM dataset_classes WHERE dataset_id = ?1 AND name = ?2;

-- name: list_dataset_skips
SELECT id, path, refusal FROM items WHERE dataset_id = ?1 AND file_id IS NULL AND id > ?2 ORDER BY id LIMIT ?3;

-- name: hide_dataset
UPDATE datasets SET deleted = 1, request_id = NULL WHERE id = ?1;

-- name: hide_uploads
UPDATE datasets SET deleted = 1, request_id = NULL WHERE project = ?1 AND name = ?2 AND version IS NULL AND NOT deleted;

-- name: project_size
-- The fixed amount for each image stands for its rows, features and thumbnail. A job's hidden data set adds none.
SELECT (SELECT coalesce(sum(size), 0) FROM packs WHERE project = ?1)
  + (SELECT coalesce(sum(max(1, image_count + skipped_count) * 4096 + text_size), 0) FROM datasets
    WHERE project = ?1 AND (version IS NOT NULL OR NOT deleted))
  + (SELECT coalesce(sum(size + features_size + image_count * 1024 + text_size), 0) FROM models WHERE project = ?1);

-- name: unfinished_uploads
SELECT DISTINCT name FROM datasets WHERE project = ?1 AND version IS NULL AND NOT deleted AND id != ?2 LIMIT 3;

-- name: list_projects
SELECT project FROM datasets WHERE NOT deleted UNION SELECT project FROM jobs
UNION SELECT project FROM models WHERE version IS NOT NULL ORDER BY 1;
