CREATE INDEX log_histories ON log (reader, kind, time, position) WHERE kind < 10;
CREATE INDEX log_by_age ON log (kind, time) WHERE kind < 3;
CREATE INDEX log_changes ON log (kind, reader, article, position) WHERE kind >= 10;
CREATE TABLE merges (source {key}, target BIGINT NOT NULL);
CREATE INDEX merges_by_target ON merges (target);
CREATE TABLE daily_totals (
    day BIGINT NOT NULL,
    article BIGINT NOT NULL,
    impressions BIGINT NOT NULL,
    reads BIGINT NOT NULL,
    likes BIGINT NOT NULL,
    dislikes BIGINT NOT NULL,
    PRIMARY KEY (day, article)
);
INSERT INTO counters VALUES ('totalled', 0), ('expired_time', 0);
INSERT INTO counters SELECT 'known_time', CAST(coalesce(max(time), 0) AS BIGINT) FROM log WHERE kind < 3 AND kind = 2;
-- Only a database that has been used holds a signing key.
INSERT INTO counters SELECT 'predates_retention', count(*) FROM facts WHERE name = 'signing_key';
ALTER TABLE reader_models ADD COLUMN oldest_fix_time DOUBLE PRECISION NOT NULL DEFAULT 0;
UPDATE reader_models SET oldest_fix_time = coalesce((
    SELECT min(time + 0) FROM log
    WHERE log.reader = reader_models.reader AND kind < 10 AND kind IN (2, 3) AND latitude + 0 IS NOT NULL
), 0);
CREATE INDEX reader_models_by_age ON reader_models (oldest_fix_time);
ALTER TABLE articles ADD COLUMN dated_on_arrival SMALLINT NOT NULL DEFAULT 0;
ALTER TABLE promotions ADD COLUMN start_time DOUBLE PRECISION NOT NULL DEFAULT 0;
