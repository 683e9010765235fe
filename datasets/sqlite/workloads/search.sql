-- Full-text search over JSON documents.
CREATE VIRTUAL TABLE page USING fts5(title, body);
INSERT INTO page SELECT value ->> 'title', value ->> 'body' FROM json_each('[
  {"title": "Linking", "body": "A linker places sections of code in a file"},
  {"title": "Paging", "body": "The kernel reads a page of code when it is first touched"}]');
SELECT json_object('title', title, 'match', highlight(page, 1, '[', ']')) FROM page('code AND pag*') ORDER BY rank;
