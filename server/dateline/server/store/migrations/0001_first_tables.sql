CREATE TABLE counters (name TEXT PRIMARY KEY, value BIGINT NOT NULL);
INSERT INTO counters VALUES ('log', 0), ('articles', 0), ('readers', 0);
CREATE TABLE facts (name TEXT PRIMARY KEY, value {bytes} NOT NULL);
CREATE TABLE log (
    position {key},
    kind SMALLINT NOT NULL,
    reader BIGINT NOT NULL,
    article BIGINT NOT NULL,
    time DOUBLE PRECISION NOT NULL,
    latitude DOUBLE PRECISION,
    longitude DOUBLE PRECISION,
    accuracy DOUBLE PRECISION,
    dwell DOUBLE PRECISION,
    event_id TEXT,
    feed_id TEXT
);
CREATE UNIQUE INDEX log_by_reader ON log (reader, event_id);
CREATE INDEX log_fixes ON log (time) WHERE latitude IS NOT NULL;
CREATE INDEX log_votes ON log (time) WHERE kind BETWEEN 3 AND 5;
CREATE TABLE articles (
    number {key},
    id TEXT NOT NULL UNIQUE,
    version BIGINT NOT NULL,
    retracted SMALLINT NOT NULL DEFAULT 0,
    publish_time DOUBLE PRECISION NOT NULL,
    expire_time DOUBLE PRECISION,
    latitude DOUBLE PRECISION,
    longitude DOUBLE PRECISION,
    radius DOUBLE PRECISION,
    language TEXT NOT NULL,
    category TEXT NOT NULL,
    source TEXT NOT NULL,
    outlet TEXT NOT NULL,
    card {bytes} NOT NULL,
    digest {bytes} NOT NULL
);
CREATE INDEX articles_by_time ON articles (publish_time);
CREATE INDEX articles_by_version ON articles (version);
CREATE TABLE article_texts (
    article {key},
    title TEXT NOT NULL,
    word_ids {bytes} NOT NULL,
    word_counts {bytes} NOT NULL,
    word_labels TEXT NOT NULL,
    body TEXT NOT NULL
);
CREATE TABLE promotions (
    article {key},
    end_time DOUBLE PRECISION NOT NULL,
    promotion {bytes} NOT NULL
);
CREATE TABLE readers (
    number {key},
    id TEXT NOT NULL UNIQUE,
    create_time DOUBLE PRECISION NOT NULL,
    profile {bytes} NOT NULL,
    scored_time DOUBLE PRECISION,
    scored_position BIGINT NOT NULL DEFAULT 0,
    cluster INTEGER NOT NULL DEFAULT -1
);
CREATE TABLE reader_models (
    reader {key},
    position BIGINT NOT NULL,
    outline {bytes} NOT NULL,
    arrays {bytes} NOT NULL
);
CREATE TABLE tokens (
    digest {bytes} PRIMARY KEY,
    reader BIGINT NOT NULL,
    create_time DOUBLE PRECISION NOT NULL
);
CREATE INDEX tokens_by_reader ON tokens (reader);
CREATE TABLE revocations (digest {bytes} PRIMARY KEY, time DOUBLE PRECISION NOT NULL);
CREATE TABLE models (
    name TEXT PRIMARY KEY,
    version TEXT NOT NULL,
    position BIGINT NOT NULL,
    time DOUBLE PRECISION NOT NULL
);
CREATE TABLE model_parts (
    name TEXT NOT NULL,
    version TEXT NOT NULL,
    part INTEGER NOT NULL,
    data {bytes} NOT NULL,
    PRIMARY KEY (name, version, part)
);
CREATE TABLE sources (
    url TEXT PRIMARY KEY,
    source {bytes} NOT NULL,
    due_time DOUBLE PRECISION NOT NULL,
    failures INTEGER NOT NULL DEFAULT 0,
    etag TEXT NOT NULL DEFAULT '',
    last_modified TEXT NOT NULL DEFAULT '',
    entries {bytes} NOT NULL
);
