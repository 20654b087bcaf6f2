-- What is already stored counts in full: the defaults are Reach.REGIONAL and standings.VOUCHED.
ALTER TABLE log ADD COLUMN reach SMALLINT NOT NULL DEFAULT 2;
ALTER TABLE readers ADD COLUMN standing DOUBLE PRECISION NOT NULL DEFAULT 1e9;
ALTER TABLE readers ADD COLUMN active_time DOUBLE PRECISION NOT NULL DEFAULT 0;
ALTER TABLE readers ADD COLUMN active_day BIGINT NOT NULL DEFAULT 0;
ALTER TABLE readers ADD COLUMN sent BIGINT NOT NULL DEFAULT 0;
ALTER TABLE readers ADD COLUMN spent BIGINT NOT NULL DEFAULT 0;
ALTER TABLE readers ADD COLUMN sent_day BIGINT NOT NULL DEFAULT 0;
CREATE INDEX readers_by_standing ON readers (active_day, standing);
CREATE INDEX log_located_reads ON log (reader, article) WHERE kind = 2 AND latitude IS NOT NULL;
CREATE INDEX log_votes_by_reader ON log (reader, time) WHERE kind BETWEEN 3 AND 5;
