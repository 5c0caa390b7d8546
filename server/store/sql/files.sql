-- name: file_by_hash
SELECT id, size, embedding_width, pack_id, position FROM files WHERE project = ?1 AND hash = ?2;

-- name: add_file
INSERT INTO files (project, hash, size, longest_side, embedding_width, needs_choices, decoding_bytes)
VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7) RETURNING id;

-- name: pack_file
UPDATE files SET pack_id = ?2, position = ?3 WHERE id = ?1;

-- name: packed_file
SELECT id, pack_id, position, size, hash FROM files WHERE id = ?1 AND pack_id IS NOT NULL;

-- name: files_in_pack
SELECT id, pack_id, position, size, hash FROM files WHERE pack_id = ?1 ORDER BY position;

-- name: unpack_file
UPDATE files SET pack_id = NULL, position = NULL WHERE id = ?1;

-- name: unpack_file_at
UPDATE files SET pack_id = NULL, position = NULL WHERE id = ?1 AND pack_id = ?2 AND position = ?3;

-- name: file_locations
SELECT location, hash FROM items JOIN files ON files.id = file_id
WHERE file_id = ?1 AND location IS NOT NULL GROUP BY location ORDER BY max(items.id) DESC;

-- name: forget_unusable
DELETE FROM features
WHERE file_id IN (SELECT file_id FROM items WHERE dataset_id = ?1)
  AND (failure IS NOT NULL OR (preprocessing IN (?2, ?3) AND checksum IS NOT checksum(data)));

-- name: open_pack
SELECT id, size FROM packs WHERE upload_id = ?1 AND size < ?2 ORDER BY id DESC LIMIT 1;

-- name: add_pack
INSERT INTO packs (project, upload_id) VALUES (?1, ?2) RETURNING id, size;

-- name: grow_pack
UPDATE packs SET size = ?2 WHERE id = ?1;

-- name: list_packs
SELECT id FROM packs ORDER BY id;

-- name: pack_is_in_use
SELECT 1 FROM files WHERE pack_id = ?1 LIMIT 1;

-- name: embedding_width
SELECT embedding_width FROM datasets WHERE id = ?1;

-- name: share_of_small_images
SELECT avg(longest_side <= ?2) FROM items JOIN files ON files.id = file_id WHERE dataset_id = ?1;

-- name: sample_of_small_files
SELECT id, size FROM files
WHERE id IN (SELECT file_id FROM items WHERE dataset_id = ?1) AND longest_side <= ?2 ORDER BY hash LIMIT ?3;

-- name: sample_of_files_with_choices
SELECT id, size FROM files
WHERE id IN (SELECT file_id FROM items WHERE dataset_id = ?1) AND needs_choices IS NOT 0 ORDER BY hash LIMIT ?2;

-- name: most_decoding_bytes
SELECT max(decoding_bytes) FROM items JOIN files ON files.id = file_id WHERE dataset_id = ?1;

-- name: dataset_image_count
SELECT image_count FROM datasets WHERE id = ?1;

-- name: files_without_features
SELECT files.id, size FROM items INDEXED BY items_by_dataset JOIN files ON files.id = items.file_id
WHERE dataset_id = ?1 AND items.file_id > ?3 AND items.file_id <= ?4
  AND NOT EXISTS (SELECT 1 FROM features WHERE features.file_id = items.file_id AND preprocessing = ?2)
GROUP BY items.file_id ORDER BY items.file_id LIMIT ?5;

-- name: files_without_shots
SELECT files.id, size FROM items INDEXED BY items_by_dataset
  CROSS JOIN features ON features.file_id = items.file_id AND preprocessing = ?2
  JOIN files ON files.id = items.file_id
WHERE dataset_id = ?1 AND items.file_id > ?3 AND failure IS NULL AND shot IS NULL
GROUP BY items.file_id ORDER BY items.file_id LIMIT ?4;

-- name: add_features
INSERT OR IGNORE INTO features (file_id, preprocessing, input_hash, data, signature, code, thumbnail_id, checksum, shot)
VALUES (?1, ?2, ?3, ?4, nullif(?5, x''), iif(?5 = x'', NULL, ?6), ?7, checksum(?4), nullif(?8, x''));

-- name: forget_misread
DELETE FROM features WHERE file_id = ?1 AND preprocessing IN (?2, ?2 || '-spoiled')
  AND EXISTS (SELECT 1 FROM features WHERE file_id = ?1 AND preprocessing = ?2 AND shot IS NULL AND input_hash != ?3);

-- name: add_missing_shot
UPDATE features SET shot = ?3 WHERE file_id = ?1 AND preprocessing = ?2 AND shot IS NULL;

-- name: add_failure
INSERT OR IGNORE INTO features (file_id, preprocessing, failure) VALUES (?1, ?2, ?3);

-- name: cached_features
SELECT input_hash, data, shot, (SELECT thumbnails.data FROM thumbnails WHERE ?4 AND thumbnails.id = thumbnail_id)
FROM files JOIN features ON file_id = files.id
WHERE project = ?1 AND hash = ?2 AND preprocessing = ?3 AND checksum = checksum(data);

-- name: read_shots
SELECT shot FROM draft_inputs CROSS JOIN features ON features.id = feature_id
WHERE model_id = ?1 AND class_number = ?2 ORDER BY draft_inputs.input_hash;
