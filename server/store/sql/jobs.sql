-- name: job_of_request
SELECT id FROM jobs WHERE project = ?1 AND request_id = ?2;

-- name: create_job
INSERT INTO jobs (project, request_id, dataset_id, dataset_name, dataset_version, model_name, options, create_time)
SELECT project, nullif(?2, ''), id, name, version, ?3, ?4, ?5 FROM datasets WHERE id = ?1 AND NOT deleted
RETURNING id;

-- name: list_jobs
SELECT id, project, state, dataset_id, dataset_name, dataset_version, model_name, model_version, options, error,
  create_time, start_time, end_time
FROM jobs WHERE project = ?1 AND id > ?2 ORDER BY id LIMIT ?3;

-- name: start_next_job
-- One that a restart cut short, or else the oldest of the project whose last turn is longest ago.
UPDATE jobs SET state = 'running', start_time = coalesce(start_time, ?1)
WHERE id = (
  SELECT id FROM jobs AS waiting WHERE state = 'queued'
  ORDER BY start_time IS NULL, (SELECT max(start_time) FROM jobs WHERE project = waiting.project), id LIMIT 1)
RETURNING project, id;

-- name: requeue_running_jobs
UPDATE jobs SET state = 'queued' WHERE state = 'running' RETURNING id;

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
