-- Triggers, upserts, deletions and a rollback.
PRAGMA foreign_keys = ON;
CREATE TABLE stock(item TEXT PRIMARY KEY, held INTEGER DEFAULT 0) WITHOUT ROWID;
CREATE TABLE journal(item REFERENCES stock ON DELETE CASCADE, change INTEGER);
CREATE TRIGGER note AFTER UPDATE ON stock BEGIN INSERT INTO journal VALUES (new.item, new.held - old.held); END;
INSERT INTO stock VALUES ('bolt', 4), ('nut', 9), ('bolt', 3) ON CONFLICT DO UPDATE SET held = held + excluded.held;
SAVEPOINT trial;
UPDATE stock SET held = 0;
ROLLBACK TO trial;
RELEASE trial;
DELETE FROM stock WHERE held > 8 RETURNING item;
SELECT * FROM journal;
