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
  PRIMARY KEY (model_id, ordinal)
) WITHOUT ROWID;

-- The patch leaves the nulls out.
INSERT INTO rankings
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
