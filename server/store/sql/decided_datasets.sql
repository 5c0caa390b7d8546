-- The hidden data set that a job with --use-decisions trains on. ?1 is its id.

-- name: files_with_verdicts
SELECT DISTINCT file_hash FROM decisions INDEXED BY decisions_by_file WHERE ledger_id = ?1 AND verdict != 0;

-- name: twins_in_dataset
SELECT class, path FROM files CROSS JOIN items INDEXED BY items_by_dataset ON dataset_id = ?1 AND file_id = files.id
WHERE project = ?2 AND hash = ?3;

-- name: create_decided_dataset
INSERT INTO datasets (project, name, deleted, time, skipped_count, embedding_width)
SELECT project, name, 1, ?2, skipped_count, embedding_width FROM datasets WHERE id = ?1 RETURNING id;

-- name: copy_items
INSERT INTO items (dataset_id, class, path, file_id, refusal, location)
SELECT ?1, class, path, file_id, refusal, location FROM items WHERE dataset_id = ?2;

-- name: remove_item
DELETE FROM items WHERE dataset_id = ?1 AND class = ?2 AND path = ?3;

-- name: put_settled_item
-- It changes nothing if another file has that class and path.
INSERT INTO items (dataset_id, class, path, file_id, location, settled)
SELECT ?1, ?5, path, file_id, location, ?6 FROM items WHERE dataset_id = ?2 AND class = ?3 AND path = ?4
ON CONFLICT DO UPDATE SET settled = ?6 WHERE file_id = excluded.file_id;

-- name: count_decided_classes
INSERT INTO dataset_classes (dataset_id, name, image_count)
SELECT ?1, class, count(*) FROM items WHERE dataset_id = ?1 AND file_id IS NOT NULL GROUP BY class;

-- name: classes_only_in
SELECT name FROM dataset_classes WHERE dataset_id = ?1 EXCEPT SELECT name FROM dataset_classes WHERE dataset_id = ?2
ORDER BY 1;

-- name: point_job_at_dataset
UPDATE jobs SET dataset_id = ?1 WHERE id = ?2;
