-- A model that is being imported has neither a version nor a job.

-- name: hide_imports
UPDATE models SET deleted = 1 WHERE version IS NULL AND job_id IS NULL AND NOT deleted;

-- name: begin_import
INSERT INTO models (project, name, dataset_name, dataset_version, settings, planned)
VALUES (?1, ?2, ?3, ?4, ?5, 1) RETURNING id;

-- name: import_class
INSERT INTO model_classes
  (model_id, number, name, wanted, distinct_count, reviewed, threshold, rivals, mean, norms, weights, bank,
  bank_checksum, weights_checksum)
VALUES (?1, ?2, ?3, ?9 != x'', ?4, 1, ?5, ?6, ?7, nullif(?8, x''), nullif(?9, x''), nullif(?10, x''),
  checksum(?7, ?10), checksum(?8, ?9));

-- name: import_skip
INSERT INTO model_skips (model_id, path, reason) VALUES (?1, ?2, ?3);
