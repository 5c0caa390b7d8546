-- Each row is a fault, in words. These run on a folder of any format, unless they say otherwise.

-- name: structure_faults
SELECT 'hack.db: ' || integrity_check FROM pragma_integrity_check WHERE integrity_check != 'ok';

-- name: dataset_faults
SELECT format('data set %s@%d of project %s is damaged, and has %d of its %d images', name, version, project, held, image_count)
FROM (
  SELECT *, (
    SELECT count(*) FROM items JOIN files ON files.id = file_id
    WHERE dataset_id = datasets.id
      AND (pack_id IS NOT NULL OR EXISTS (SELECT 1 FROM items WHERE file_id = files.id AND location IS NOT NULL))) AS held
  FROM datasets WHERE version IS NOT NULL AND NOT deleted)
WHERE held != image_count;

-- name: record_faults
SELECT format('hack.db: %d rows of %s refer to missing %s', count(*), "table", parent) FROM pragma_foreign_key_check
GROUP BY "table", parent
UNION ALL
SELECT format('model %s@%d of project %s has %d of its %d rows', name, version, project, held, image_count)
FROM (
  SELECT *, (
    SELECT count(*) FROM rankings
    WHERE model_id = models.id
      AND (thumbnail_id IS NULL OR EXISTS (SELECT 1 FROM thumbnails WHERE id = thumbnail_id))) AS held
  FROM models WHERE version IS NOT NULL)
WHERE held != image_count
UNION ALL
SELECT format('model %s%s of project %s has damaged weights in class %Q', models.name, '@' || version, project,
  model_classes.name)
FROM models JOIN model_classes ON model_id = models.id
WHERE NOT deleted AND (bank_checksum != checksum(mean, bank) OR weights_checksum != checksum(norms, weights)
  OR (version IS NOT NULL AND wanted AND weights IS NULL))
UNION ALL
SELECT format('the cached features of %d files are damaged; the next job to need them makes them again', count(*))
FROM features WHERE data IS NOT NULL AND checksum IS NOT checksum(data) HAVING count(*) > 0;

-- name: stored_settings
SELECT format('model %s@%d of project %s has a damaged record', name, version, project), settings FROM models
WHERE version IS NOT NULL;

-- name: stored_options
SELECT format('job %d of project %s has damaged options', id, project), options FROM jobs WHERE end_time IS NULL;

-- name: owners_of_pages
-- They count from 0.
SELECT pageno - 1, coalesce(tbl_name, name), pagetype = 'overflow' FROM dbstat LEFT JOIN sqlite_schema USING (name)
WHERE pageno - 1 IN (SELECT value FROM json_each(?1));

-- name: models_on_pages
-- The leaves of the table hold its rows in order, and one row between each two lies in a page above them.
WITH leaves AS (
  SELECT pageno, ncell, sum(ncell + 1) OVER (ORDER BY path) - ncell AS first FROM dbstat('main')
  WHERE name = 'rankings' AND pagetype = 'leaf'),
spans AS (
  SELECT model_id, sum(count(*)) OVER (ORDER BY model_id) AS last, count(*) AS held FROM rankings GROUP BY model_id)
SELECT DISTINCT format('model %s@%d of project %s has rows in a changed page', models.name, version, project)
FROM leaves JOIN spans ON first <= last AND first + ncell > last - held + 1 JOIN models ON models.id = model_id
WHERE pageno - 1 IN (SELECT value FROM json_each(?1)) AND version IS NOT NULL;

-- name: datasets_in_pack
SELECT DISTINCT format('%s@%d of project %s', datasets.name, version, datasets.project)
FROM files JOIN items ON file_id = files.id JOIN datasets ON datasets.id = dataset_id
WHERE pack_id = ?1 AND version IS NOT NULL AND NOT deleted LIMIT 10;

-- name: faults_since_format_2
SELECT format('model %s@%d of project %s has a damaged record', name, version, project) FROM models
WHERE version IS NOT NULL AND record_checksum IS NOT checksum(settings, findings)
UNION ALL
SELECT format('model %s@%d of project %s has sound features for %d of its %d images', name, version, project, held,
  image_count)
FROM (
  SELECT *, (SELECT count(*) FROM kept_features WHERE model_id = models.id AND checksum = checksum(data)) AS held
  FROM models WHERE version IS NOT NULL AND features_size > 0)
WHERE held != image_count
UNION ALL
SELECT format('model %s@%d of project %s has damaged results in %d rows', name, version, project, count(*))
FROM models JOIN rankings ON model_id = models.id WHERE version IS NOT NULL AND NOT json_valid(results) GROUP BY models.id
UNION ALL
SELECT format('model %s%s of project %s has damaged weights for its labels', name, '@' || version, project)
FROM models JOIN opinions ON model_id = models.id WHERE NOT deleted AND checksum != checksum(data);

-- name: count_stored
SELECT (SELECT count(*) FROM datasets WHERE version IS NOT NULL AND NOT deleted),
  (SELECT count(*) FROM models WHERE version IS NOT NULL), (SELECT count(*) FROM files WHERE pack_id IS NOT NULL);
