-- name: aliased_version
SELECT version FROM aliases WHERE project = ?1 AND model_name = ?2 AND name = ?3;

-- name: model_version_exists
SELECT 1 FROM models WHERE project = ?1 AND name = ?2 AND version = ?3;

-- name: set_alias
INSERT OR REPLACE INTO aliases (project, model_name, name, version) VALUES (?1, ?2, ?3, ?4);

-- name: delete_alias
DELETE FROM aliases WHERE project = ?1 AND model_name = ?2 AND name = ?3;

-- name: add_alias_change
INSERT INTO alias_changes (project, model_name, alias, action, old_version, new_version, author, time)
VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8) RETURNING id;

-- name: list_alias_changes
SELECT id, alias, action, old_version, new_version, author, time FROM alias_changes
WHERE project = ?1 AND model_name = ?2 AND ?3 IN ('', alias) AND id > ?4 ORDER BY id LIMIT ?5;

-- name: move_aliases_to_newest
UPDATE aliases SET version = (SELECT max(version) FROM models WHERE project = ?1 AND name = ?2)
WHERE project = ?1 AND model_name = ?2;
