-- Format 2. A row of a ranking holds its results as one object, and a model keeps every image's features.

ALTER TABLE rankings RENAME TO rankings_1;

CREATE TABLE rankings (
  model_id INTEGER NOT NULL REFERENCES models ON DELETE CASCADE,
  ordinal INTEGER NOT NULL, -- class number * 2^32 + the row's place in its class, from 1
  path TEXT NOT NULL,
  file_hash BLOB, -- a model that was imported without its features has no hashes
  input_hash BLOB,
  trained_hash BLOB, -- the input hash, or its leader's if near copies trained as one; the input hash if imported
  norm REAL NOT NULL, -- as in the results, for sorting
  thumbnail_id INTEGER,
  results TEXT NOT NULL, -- JSON: a member for each result that has a value
  settled INTEGER NOT NULL DEFAULT 0, -- as in items
  PRIMARY KEY (model_id, ordinal)
) WITHOUT ROWID;
-- Made after the rows, these would sort every path and hash in a temporary file outside the data folder.
CREATE INDEX rankings_by_file ON rankings (model_id, file_hash) WHERE file_hash IS NOT NULL;
CREATE INDEX rankings_by_path ON rankings (model_id, path);

-- The patch leaves the nulls out.
INSERT INTO rankings (model_id, ordinal, path, file_hash, input_hash, trained_hash, norm, thumbnail_id, results)
SELECT model_id, ordinal, path, file_hash, input_hash, trained_hash, norm, thumbnail_id,
  json_patch('{}', json_object(
    'rank', rank,
    'typicality', json(exact_text(typicality)),
    'norm', json(exact_text(norm)),
    'x', json(exact_text(x)),
    'y', json(exact_text(y)),
    'suggested_class', suggested_class,
    'suggestion_margin', json(exact_text(suggestion_margin)),
    'duplicate_of', duplicate_of,
    'duplicate_kind', iif(duplicate_of IS NULL, NULL, iif(duplicate_is_near, 'near', 'exact')),
    'kind', nullif(kind, 0)))
FROM rankings_1;

DROP TABLE rankings_1;
CREATE INDEX rankings_by_thumbnail ON rankings (thumbnail_id) WHERE thumbnail_id IS NOT NULL;
CREATE INDEX rankings_by_norm ON rankings (model_id, norm);
CREATE INDEX rankings_by_hash ON rankings (model_id, trained_hash);

-- Each distinct input that is a copy of another, its leader. A model now keeps these once it is published.
ALTER TABLE draft_near_copies RENAME TO copies;
ALTER TABLE copies ADD COLUMN kind TEXT NOT NULL DEFAULT 'near'; -- or 'edited'

-- One for each row of a model's ranking, or none for a model of format 1.
CREATE TABLE kept_features (
  model_id INTEGER NOT NULL REFERENCES models ON DELETE CASCADE,
  ordinal INTEGER NOT NULL,
  checksum INTEGER NOT NULL, -- of data
  sketch BLOB, -- see duplicates.h; none for an embedding or an exact copy
  data BLOB NOT NULL, -- see compact_row.h
  PRIMARY KEY (model_id, ordinal)
);

ALTER TABLE models ADD COLUMN features_size INTEGER NOT NULL DEFAULT 0; -- of its kept features

-- A screened model of several classes has one.
CREATE TABLE opinions (
  model_id INTEGER PRIMARY KEY REFERENCES models ON DELETE CASCADE,
  checksum INTEGER NOT NULL, -- of data
  data BLOB NOT NULL -- safetensors
);

-- With --details: a class's bank of patches, until the class is trained and it joins the weights.
CREATE TABLE draft_patches (
  model_id INTEGER NOT NULL REFERENCES models ON DELETE CASCADE,
  class_number INTEGER NOT NULL,
  checksum INTEGER NOT NULL, -- of data
  data BLOB NOT NULL, -- safetensors; empty if the class has only one picture
  PRIMARY KEY (model_id, class_number)
);
ALTER TABLE draft_inputs ADD COLUMN oddest_region REAL; -- see core/analysis/heat_map.h; null until it is measured
ALTER TABLE draft_inputs ADD COLUMN usual_region REAL;

ALTER TABLE features ADD COLUMN shot BLOB; -- see core/features/shot.h; null for an embedding, and from format 1

ALTER TABLE files ADD COLUMN needs_choices INTEGER; -- see core/codecs/header.h; null from format 1

-- JSON: the number of images with each finding that occurs.
ALTER TABLE models ADD COLUMN findings TEXT NOT NULL DEFAULT '{}';
ALTER TABLE model_classes ADD COLUMN findings TEXT NOT NULL DEFAULT '{}';

CREATE TABLE aliases (
  project TEXT NOT NULL,
  model_name TEXT NOT NULL,
  name TEXT NOT NULL,
  version INTEGER NOT NULL,
  PRIMARY KEY (project, model_name, name)
) WITHOUT ROWID;

-- Each time that an alias was made, moved or deleted. It outlives the alias and the versions.
CREATE TABLE alias_changes (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  project TEXT NOT NULL,
  model_name TEXT NOT NULL,
  alias TEXT NOT NULL,
  action TEXT NOT NULL, -- 'set', 'roll-back' or 'delete'
  old_version INTEGER, -- null if the alias was new
  new_version INTEGER, -- null if it was deleted
  author TEXT NOT NULL,
  time INTEGER NOT NULL
);
CREATE INDEX alias_changes_by_model ON alias_changes (project, model_name);

-- The decisions about one name of a data set. They outlive its versions, and the models.
CREATE TABLE ledgers (
  id INTEGER PRIMARY KEY,
  project TEXT NOT NULL,
  dataset_name TEXT NOT NULL,
  revision INTEGER NOT NULL DEFAULT 0, -- the latest
  UNIQUE (project, dataset_name)
);

-- One for each image of a file that has been decided on, and for each of its twins. See twins.h.
CREATE TABLE decisions (
  id INTEGER PRIMARY KEY,
  ledger_id INTEGER NOT NULL REFERENCES ledgers,
  file_hash BLOB NOT NULL,
  class TEXT NOT NULL, -- where it was last seen; empty in an unlabelled model
  path TEXT NOT NULL,
  verdict INTEGER NOT NULL, -- 0 for none, 1 to keep, 2 to drop, 3 to relabel
  new_class TEXT NOT NULL,
  author TEXT NOT NULL,
  time INTEGER NOT NULL,
  revision INTEGER NOT NULL, -- 0 for a twin that nobody has decided on
  was_relabelled INTEGER NOT NULL, -- ever, so versions of the data set may differ on its class
  was_copy INTEGER NOT NULL,
  spared INTEGER NOT NULL -- how many of the file's images this decision left undropped
);
CREATE INDEX decisions_by_file ON decisions (ledger_id, file_hash, revision);
CREATE INDEX decisions_by_revision ON decisions (ledger_id, revision);

-- The decisions as they fall on one model's images. They are worked out from the ledger when they are asked for.
CREATE TABLE model_decisions (
  model_id INTEGER NOT NULL REFERENCES models ON DELETE CASCADE,
  ordinal INTEGER NOT NULL,
  place INTEGER NOT NULL, -- revision * 2^24 + the image's place among its twins, which may share a revision
  verdict INTEGER NOT NULL,
  new_class TEXT NOT NULL,
  author TEXT NOT NULL,
  time INTEGER NOT NULL,
  PRIMARY KEY (model_id, ordinal)
) WITHOUT ROWID;
CREATE INDEX model_decisions_by_place ON model_decisions (model_id, place);

-- How far model_decisions has followed the ledger, and its counts.
CREATE TABLE model_reviews (
  model_id INTEGER PRIMARY KEY REFERENCES models ON DELETE CASCADE,
  revision INTEGER NOT NULL DEFAULT 0,
  kept_count INTEGER NOT NULL DEFAULT 0,
  dropped_count INTEGER NOT NULL DEFAULT 0,
  relabelled_count INTEGER NOT NULL DEFAULT 0
);

-- It is 0 unless a job honours a decision to keep or relabel the image. Then it is 2 for a copy, or else 1.
ALTER TABLE items ADD COLUMN settled INTEGER NOT NULL DEFAULT 0;

-- The images of a model that need a look, list by list. Read backwards, each list has the worst first.
CREATE TABLE flags (
  model_id INTEGER NOT NULL REFERENCES models ON DELETE CASCADE,
  list TEXT NOT NULL, -- a finding, 'any', 'outlier', or 'doubted' for a label quality under 0.5
  precedence REAL NOT NULL, -- minus the label quality or the group, in the lists that go by those; otherwise 0
  norm REAL NOT NULL,
  ordinal INTEGER NOT NULL,
  PRIMARY KEY (model_id, list, precedence, norm, ordinal)
) WITHOUT ROWID;
CREATE INDEX flags_by_image ON flags (model_id, ordinal);

CREATE TABLE flag_counts (
  model_id INTEGER NOT NULL REFERENCES models ON DELETE CASCADE,
  list TEXT NOT NULL,
  image_count INTEGER NOT NULL,
  decided_count INTEGER NOT NULL DEFAULT 0,
  PRIMARY KEY (model_id, list)
) WITHOUT ROWID;

-- Format 1 has no findings, but it has what two of them mean.
WITH lists (list) AS (VALUES ('mislabelled'), ('copy'), ('any'), ('outlier'))
INSERT INTO flags
SELECT models.id, list, 0, norm, ordinal
FROM models CROSS JOIN rankings ON rankings.model_id = models.id
  CROSS JOIN model_classes ON model_classes.model_id = models.id AND number = ordinal >> 32
  CROSS JOIN lists
WHERE version IS NOT NULL AND CASE list
  WHEN 'mislabelled' THEN results ->> 'suggested_class' IS NOT NULL
  WHEN 'copy' THEN results ->> 'duplicate_of' IS NOT NULL
  WHEN 'any' THEN coalesce(results ->> 'suggested_class', results ->> 'duplicate_of') IS NOT NULL
  ELSE norm > threshold END;

INSERT INTO flag_counts (model_id, list, image_count) SELECT model_id, list, count(*) FROM flags GROUP BY 1, 2;

ALTER TABLE models ADD COLUMN record_checksum INTEGER; -- of settings and findings, once it is published
UPDATE models SET record_checksum = checksum(settings, findings) WHERE version IS NOT NULL;

-- What long texts and imported thumbnails take, beyond the fixed amount that a project's size has for each image.
ALTER TABLE datasets ADD COLUMN text_size INTEGER NOT NULL DEFAULT 0;
ALTER TABLE models ADD COLUMN text_size INTEGER NOT NULL DEFAULT 0;

ALTER TABLE files ADD COLUMN decoding_bytes INTEGER NOT NULL DEFAULT 0; -- see core/imaging/decode.h; 0 from format 1

ALTER TABLE jobs ADD COLUMN stage TEXT NOT NULL DEFAULT ''; -- the furthest that it has come to
ALTER TABLE jobs ADD COLUMN crashes INTEGER NOT NULL DEFAULT 0; -- of the daemon, since the job last got any further
ALTER TABLE jobs ADD COLUMN run_seconds REAL NOT NULL DEFAULT 0; -- without its waits
