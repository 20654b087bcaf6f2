-- What is already stored counts in full: the defaults are Reach.REGIONAL and standings.VOUCHED.
ALTER TABLE log ADD COLUMN reach SMALLINT NOT NULL DEFAULT 2;
CREATE INDEX log_articles_read ON log (reader, article, reach) WHERE kind = 2;
ALTER TABLE readers ADD COLUMN standing DOUBLE PRECISION NOT NULL DEFAULT 1e9;
ALTER TABLE readers ADD COLUMN active_time DOUBLE PRECISION NOT NULL DEFAULT 0;
ALTER TABLE readers ADD COLUMN active_day BIGINT NOT NULL DEFAULT 0;
ALTER TABLE readers ADD COLUMN sent BIGINT NOT NULL DEFAULT 0;
ALTER TABLE readers ADD COLUMN spent BIGINT NOT NULL DEFAULT 0;
ALTER TABLE readers ADD COLUMN sent_day BIGINT NOT NULL DEFAULT 0;
UPDATE readers SET active_day = CAST(floor(coalesce((
    SELECT max(time) FROM log WHERE log.reader = readers.number AND kind < 10 AND kind = 2
), 0) / 86400) AS BIGINT);
CREATE INDEX readers_by_standing ON readers (active_day, standing);
