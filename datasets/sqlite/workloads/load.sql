-- Creates and fills a shop's tables.
BEGIN;
CREATE TABLE customer(id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, town TEXT);
CREATE TABLE sale(id INTEGER PRIMARY KEY, customer REFERENCES customer, day TEXT, amount REAL CHECK (amount > 0));
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 200)
INSERT INTO customer SELECT i, printf('customer %03d', i), 'town ' || (i % 9) FROM n;
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 2000)
INSERT INTO sale SELECT i, i * 37 % 200 + 1, date('2024-01-01', '+' || (i % 365) || ' days'), i % 97 + 0.5 FROM n;
CREATE INDEX sale_by_customer ON sale(customer, day);
COMMIT;
ANALYZE;
SELECT count(*) FROM sale;
