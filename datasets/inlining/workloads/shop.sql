-- Loads, indexes, joins, changes and checks a database in memory.
CREATE TABLE customer(id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, town TEXT);
CREATE TABLE sale(id INTEGER PRIMARY KEY, customer REFERENCES customer, day TEXT, amount REAL CHECK (amount > 0));
CREATE TABLE log(entry);
CREATE TRIGGER note AFTER DELETE ON sale BEGIN INSERT INTO log VALUES (json_object('id', old.id, 'day', old.day)); END;
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 2000)
INSERT INTO customer SELECT i, printf('customer %04d', i), 'town ' || (i % 9) FROM n;
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 30000)
INSERT INTO sale SELECT i, i * 37 % 2000 + 1, date('2024-01-01', '+' || (i % 365) || ' days'), i % 97 + 0.5 FROM n;
CREATE INDEX sale_by_customer ON sale(customer, day);
ANALYZE;
SELECT town, count(*), sum(amount), rank() OVER (ORDER BY sum(amount))
FROM sale JOIN customer ON customer.id = customer WHERE name LIKE '%1%' GROUP BY town ORDER BY town;
UPDATE sale SET amount = amount * 2 WHERE strftime('%w', day) = '0';
DELETE FROM sale WHERE customer IN (SELECT id FROM customer WHERE town = 'town 3');
ALTER TABLE sale RENAME COLUMN amount TO price;
SELECT count(DISTINCT entry ->> 'day'), (SELECT total(price) FROM sale) FROM log;
VACUUM;
PRAGMA integrity_check;
