-- The random marks of the latest commits, by which a process knows the database that it followed.
CREATE TABLE commits (mark {key});
CREATE TABLE jobs (name TEXT PRIMARY KEY, holder TEXT NOT NULL);
ALTER TABLE reader_models ADD COLUMN summary_crc BIGINT;
