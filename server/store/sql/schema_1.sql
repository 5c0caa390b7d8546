-- Format 1. Times are milliseconds since 1970. Ids that callers see, or that name files, are never reused.
-- A checksum is the CRC-32C of the columns that it names, end to end.

-- The last version given out under each name, which outlives the versions themselves.
CREATE TABLE versions (
  project TEXT NOT NULL,
  kind TEXT NOT NULL,
  name TEXT NOT NULL,
  last INTEGER NOT NULL,
  PRIMARY KEY (project, kind, name)
) WITHOUT ROWID;

-- packs/ID holds files end to end. Bytes past `size` were never acknowledged.
CREATE TABLE packs (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  project TEXT NOT NULL,
  upload_id INTEGER, -- the one upload that writes to it
  size INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX packs_by_upload ON packs (upload_id);
CREATE INDEX packs_by_project ON packs (project, size);

-- Each distinct file of a project. One in no pack is read from where its items say that it lies.
CREATE TABLE files (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  project TEXT NOT NULL,
  hash BLOB NOT NULL,
  pack_id INTEGER REFERENCES packs,
  position INTEGER,
  size INTEGER NOT NULL,
  longest_side INTEGER NOT NULL,
  embedding_width INTEGER NOT NULL, -- 0 for an image
  UNIQUE (project, hash)
);
CREATE INDEX files_by_pack ON files (pack_id);

-- Small PNG or JPEG files, for reports. Features and rankings share them, so a model has its own after its data
-- set has gone, and no second copy until then. One is deleted when neither refers to it.
CREATE TABLE thumbnails (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  data BLOB NOT NULL
);

-- What a file becomes under one preprocessing, or why it cannot. It is a cache, shared by jobs.
CREATE TABLE features (
  id INTEGER PRIMARY KEY,
  file_id INTEGER NOT NULL REFERENCES files ON DELETE CASCADE,
  preprocessing TEXT NOT NULL,
  input_hash BLOB,
  failure TEXT,
  thumbnail_id INTEGER,
  code INTEGER, -- with the signature, for finding near copies
  checksum INTEGER, -- of data
  signature BLOB,
  data BLOB,
  UNIQUE (file_id, preprocessing)
);
CREATE INDEX features_by_thumbnail ON features (thumbnail_id) WHERE thumbnail_id IS NOT NULL;

-- An upload is a data set with no version yet. A deleted one stays, hidden, while a job needs it.
CREATE TABLE datasets (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  project TEXT NOT NULL,
  name TEXT NOT NULL,
  version INTEGER,
  deleted INTEGER NOT NULL DEFAULT 0,
  request_id TEXT,
  time INTEGER NOT NULL, -- of the last change
  image_count INTEGER NOT NULL DEFAULT 0,
  class_count INTEGER NOT NULL DEFAULT 0,
  skipped_count INTEGER NOT NULL DEFAULT 0,
  embedding_width INTEGER NOT NULL DEFAULT 0,
  size INTEGER NOT NULL DEFAULT 0,
  UNIQUE (project, name, version),
  UNIQUE (project, request_id)
);

CREATE TABLE dataset_classes (
  id INTEGER PRIMARY KEY,
  dataset_id INTEGER NOT NULL REFERENCES datasets ON DELETE CASCADE,
  name TEXT NOT NULL,
  image_count INTEGER NOT NULL,
  UNIQUE (dataset_id, name)
);

-- Each input of a data set: a file, or the reason why it was refused.
CREATE TABLE items (
  id INTEGER PRIMARY KEY,
  dataset_id INTEGER NOT NULL REFERENCES datasets ON DELETE CASCADE,
  class TEXT NOT NULL,
  path TEXT NOT NULL,
  file_id INTEGER REFERENCES files,
  refusal TEXT,
  location BLOB, -- a path under an import root
  UNIQUE (dataset_id, class, path)
);
CREATE INDEX items_by_dataset ON items (dataset_id, file_id);
CREATE INDEX items_by_file ON items (file_id);

CREATE TABLE jobs (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  project TEXT NOT NULL,
  request_id TEXT,
  state TEXT NOT NULL DEFAULT 'queued',
  dataset_id INTEGER NOT NULL,
  dataset_name TEXT NOT NULL,
  dataset_version INTEGER NOT NULL,
  model_name TEXT NOT NULL,
  model_version INTEGER,
  options TEXT NOT NULL, -- JSON
  error TEXT,
  create_time INTEGER NOT NULL,
  start_time INTEGER,
  end_time INTEGER,
  UNIQUE (project, request_id)
);
CREATE INDEX jobs_by_state ON jobs (state);
CREATE INDEX jobs_by_start ON jobs (project, start_time);

CREATE TABLE job_logs (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  job_id INTEGER NOT NULL REFERENCES jobs ON DELETE CASCADE,
  time INTEGER NOT NULL,
  severity INTEGER NOT NULL,
  message TEXT NOT NULL
);
CREATE INDEX job_logs_by_job ON job_logs (job_id);

-- Workers that a cluster may be running for one stage of a job.
CREATE TABLE batches (
  name TEXT PRIMARY KEY, -- in the cluster
  job_id INTEGER NOT NULL REFERENCES jobs,
  purpose TEXT NOT NULL,
  side_by_side INTEGER NOT NULL,
  shares TEXT NOT NULL, -- JSON: the keys of each share's tasks
  token_hash BLOB -- null until the cluster has taken all of it
);

-- A model with no version is deleted and waits for the sweep, or is the draft of a job that has not ended, or with
-- no job, an import under way.
CREATE TABLE models (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  project TEXT NOT NULL,
  name TEXT NOT NULL,
  version INTEGER,
  deleted INTEGER NOT NULL DEFAULT 0,
  job_id INTEGER UNIQUE,
  dataset_name TEXT NOT NULL,
  dataset_version INTEGER NOT NULL,
  settings TEXT NOT NULL, -- JSON
  planned INTEGER NOT NULL DEFAULT 0, -- its classes and their rivals are all there
  time INTEGER,
  class_count INTEGER NOT NULL DEFAULT 0,
  image_count INTEGER NOT NULL DEFAULT 0,
  outlier_count INTEGER NOT NULL DEFAULT 0,
  duplicate_count INTEGER NOT NULL DEFAULT 0,
  suggestion_count INTEGER NOT NULL DEFAULT 0,
  skipped_count INTEGER NOT NULL DEFAULT 0,
  size INTEGER NOT NULL DEFAULT 0,
  kind_count INTEGER NOT NULL DEFAULT 0,
  UNIQUE (project, name, version)
);

-- Classes are numbered from 0 in the order of their names.
CREATE TABLE model_classes (
  model_id INTEGER NOT NULL REFERENCES models ON DELETE CASCADE,
  number INTEGER NOT NULL,
  name TEXT NOT NULL,
  wanted INTEGER NOT NULL, -- 0 for one that only serves as a rival
  distinct_count INTEGER NOT NULL,
  image_count INTEGER NOT NULL DEFAULT 0,
  outlier_count INTEGER NOT NULL DEFAULT 0,
  duplicate_count INTEGER NOT NULL DEFAULT 0,
  suggestion_count INTEGER NOT NULL DEFAULT 0,
  reviewed INTEGER NOT NULL DEFAULT 0,
  threshold REAL,
  rivals TEXT NOT NULL DEFAULT '[]', -- JSON: class numbers
  bank_checksum INTEGER NOT NULL, -- of mean and bank
  weights_checksum INTEGER NOT NULL DEFAULT 0, -- of norms and weights
  mean BLOB NOT NULL, -- float32
  norms BLOB, -- float64, ascending
  weights BLOB, -- safetensors; null until it is trained
  bank BLOB, -- safetensors
  PRIMARY KEY (model_id, number),
  UNIQUE (model_id, name)
);

-- While a class trains: its latest state.
CREATE TABLE checkpoints (
  model_id INTEGER NOT NULL REFERENCES models ON DELETE CASCADE,
  class_number INTEGER NOT NULL,
  checksum INTEGER NOT NULL, -- of data
  data BLOB NOT NULL,
  PRIMARY KEY (model_id, class_number)
);

-- While a model is a draft: each class's distinct inputs, in hash order. Class -1 is a backbone's
-- pool of spoiled images, under the hashes of their originals.
CREATE TABLE draft_inputs (
  model_id INTEGER NOT NULL REFERENCES models ON DELETE CASCADE,
  class_number INTEGER NOT NULL,
  input_hash BLOB NOT NULL,
  feature_id INTEGER NOT NULL,
  PRIMARY KEY (model_id, class_number, input_hash)
) WITHOUT ROWID;

-- While a model is a draft: each picture that is a near copy of another, its leader.
CREATE TABLE draft_near_copies (
  model_id INTEGER NOT NULL REFERENCES models ON DELETE CASCADE,
  input_hash BLOB NOT NULL,
  leader_hash BLOB NOT NULL,
  leader_feature_id INTEGER NOT NULL,
  PRIMARY KEY (model_id, input_hash)
) WITHOUT ROWID;

CREATE TABLE rankings (
  model_id INTEGER NOT NULL REFERENCES models ON DELETE CASCADE,
  ordinal INTEGER NOT NULL, -- class number * 2^32 + the row's place in its class, from 1
  path TEXT NOT NULL,
  file_hash BLOB, -- an imported model has no hashes
  input_hash BLOB,
  trained_hash BLOB, -- the input hash, or its leader's if near copies trained as one
  rank INTEGER NOT NULL,
  typicality REAL NOT NULL,
  norm REAL NOT NULL,
  x REAL NOT NULL,
  y REAL NOT NULL,
  kind INTEGER NOT NULL, -- 0 unless the model is unlabelled
  duplicate_of TEXT,
  duplicate_is_near INTEGER NOT NULL DEFAULT 0,
  suggested_class TEXT,
  suggestion_margin REAL,
  thumbnail_id INTEGER,
  PRIMARY KEY (model_id, ordinal)
) WITHOUT ROWID;
CREATE INDEX rankings_by_thumbnail ON rankings (thumbnail_id) WHERE thumbnail_id IS NOT NULL;
CREATE INDEX rankings_by_norm ON rankings (model_id, norm);
CREATE INDEX rankings_by_hash ON rankings (model_id, trained_hash);

CREATE TABLE model_skips (
  id INTEGER PRIMARY KEY,
  model_id INTEGER NOT NULL REFERENCES models ON DELETE CASCADE,
  path TEXT NOT NULL,
  reason TEXT NOT NULL
);
CREATE INDEX model_skips_by_model ON model_skips (model_id);
