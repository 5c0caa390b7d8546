PRAGMA journal_mode = WAL;
PRAGMA synchronous = FULL; -- a commit survives power loss
PRAGMA foreign_keys = ON;
PRAGMA secure_delete = OFF;
PRAGMA cache_size = -32768; -- KiB
