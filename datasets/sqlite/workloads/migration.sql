-- Test workload: an application upgrades its schema as it starts.
CREATE TABLE setting(key TEXT PRIMARY KEY COLLATE NOCASE, value);
INSERT INTO setting VALUES ('Theme', 'dark'), ('zoom', 1.25), ('token', x'c0ffee');
BEGIN IMMEDIATE;
ALTER TABLE setting ADD COLUMN changed INTEGER NOT NULL DEFAULT 0;
ALTER TABLE setting RENAME TO preference;
CREATE VIEW shown AS SELECT key, CASE typeof(value) WHEN 'blob' THEN hex(value) ELSE CAST(value AS TEXT) END FROM preference;
REPLACE INTO preference VALUES ('theme', 'light', 1);
PRAGMA user_version = 2;
COMMIT;
SELECT * FROM shown ORDER BY key;
PRAGMA integrity_check;
