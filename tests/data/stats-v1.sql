-- A stats database of format 1. Every later release must read it.
CREATE TABLE counters (model TEXT, name TEXT, value INTEGER, used INTEGER, PRIMARY KEY (model, name));
CREATE TABLE latencies (id INTEGER PRIMARY KEY, model TEXT, ms REAL);
INSERT INTO counters VALUES ('m', 'requests', 7, 1798166004), ('m', 'tokens.output.client', 30, 1798166004);
INSERT INTO latencies VALUES (1, 'm', 12.5);
PRAGMA user_version = 1;
