-- name: job_of_request
SELECT id FROM jobs WHERE project = ?1 AND request_id = ?2;

-- name: create_job
INSERT INTO jobs (project, request_id, dataset_id, dataset_name, dataset_version, model_name, options, create_time)
SELECT project, nullif(?2, ''), id, name, version, ?3, ?4, ?5 FROM datasets WHERE id = ?1 AND NOT deleted
RETURNING id;

-- name: list_jobs
SELECT id, project, state, dataset_id, dataset_name, dataset_version, model_name, model_version, error,
  create_time, start_time, end_time, stage, crashes, run_seconds, options
FROM jobs WHERE +project = ?1 AND id > ?2 AND NOT (?4 AND end_time IS NOT NULL) ORDER BY id LIMIT ?3;

-- name: queued_jobs
SELECT project, id FROM jobs WHERE state = 'queued' ORDER BY id;

-- name: start_job
UPDATE jobs SET state = 'running', start_time = coalesce(start_time, ?2) WHERE id = ?1 AND end_time IS NULL;

-- name: requeue_job
UPDATE jobs SET state = 'queued', run_seconds = ?2 WHERE id = ?1 AND state = 'running';

-- name: requeue_crashed_jobs
UPDATE jobs SET state = 'queued', crashes = crashes + 1 WHERE state = 'running';

-- name: note_headway
UPDATE jobs SET stage = coalesce(?2, stage), crashes = 0 WHERE id = ?1;

-- name: save_run_time
UPDATE jobs SET run_seconds = ?2 WHERE id = ?1;

-- name: end_job
UPDATE jobs SET state = ?2, error = nullif(?3, ''), end_time = ?4, model_version = ?5
WHERE id = ?1 AND state IN ('queued', 'running');

-- name: count_jobs
SELECT project, count(*) FROM jobs WHERE state = ?1 GROUP BY project;

-- name: add_log
INSERT INTO job_logs (job_id, time, severity, message) VALUES (?1, ?2, ?3, ?4);

-- name: list_logs
SELECT id, time, severity, message FROM job_logs WHERE job_id = ?1 AND id > ?2 ORDER BY id LIMIT ?3;

-- name: save_batch
INSERT OR REPLACE INTO batches VALUES (?1, ?2, ?3, ?4, ?5, ?6);

-- name: list_batches
SELECT name, job_id, purpose, side_by_side, shares, end_time IS NOT NULL, token_hash IS NOT NULL, token_hash
FROM batches JOIN jobs ON jobs.id = job_id ORDER BY batches.rowid DESC;

-- name: delete_batch
DELETE FROM batches WHERE name = ?1;
