CREATE TABLE corrections (article {key}, places {bytes}, story BIGINT);
CREATE INDEX enrichments_by_story ON enrichments (story, article);
CREATE TABLE heartbeats (job TEXT PRIMARY KEY, time DOUBLE PRECISION NOT NULL, failing TEXT NOT NULL);
