-- Training: updates, deletions, a trigger and text functions.
CREATE TABLE account (code TEXT PRIMARY KEY, balance INTEGER NOT NULL, note TEXT) WITHOUT ROWID;
CREATE TABLE history (code TEXT, change INTEGER);
CREATE INDEX by_balance ON account (balance);
CREATE TRIGGER noted AFTER UPDATE OF balance ON account BEGIN
  INSERT INTO history VALUES (new.code, new.balance - old.balance);
END;
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 50000)
INSERT INTO account SELECT hex(i * 104729 % 1000003), i * 13 % 5000, substr('opened by letter', i % 9) FROM n;
UPDATE account SET balance = balance + length(note), note = upper(note) WHERE balance % 3 <> 0;
DELETE FROM account WHERE balance BETWEEN 1000 AND 1900;
SELECT count(*), sum(change), max(note) FROM history LEFT JOIN account USING (code);
SELECT count(*) FROM (SELECT code FROM history EXCEPT SELECT code FROM account WHERE instr(note, 'BY'));
SELECT max(place) FROM (SELECT row_number() OVER (PARTITION BY note ORDER BY balance) AS place FROM account);
