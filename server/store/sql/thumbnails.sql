-- name: add_thumbnail
INSERT INTO thumbnails (data) VALUES (?1) RETURNING id;

-- name: thumbnail
SELECT data FROM thumbnails WHERE id = ?1;

-- name: thumbnail_bytes_of_class
SELECT coalesce(sum(length(data)), 0) FROM rankings JOIN thumbnails ON thumbnails.id = thumbnail_id
WHERE model_id = ?1 AND ordinal > ?2 << 32 AND ordinal < (?2 + 1) << 32;
