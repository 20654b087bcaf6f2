ALTER TABLE log ADD COLUMN slot SMALLINT NOT NULL DEFAULT 0;
INSERT INTO counters VALUES ('examples', 0);
CREATE TABLE examples (
    number {key},
    position BIGINT NOT NULL,
    reader BIGINT NOT NULL,
    layout TEXT NOT NULL,
    data {bytes} NOT NULL
);
CREATE INDEX examples_by_position ON examples (position);
CREATE INDEX examples_by_reader ON examples (reader);
CREATE TABLE encodings (
    article {key},
    encoder TEXT NOT NULL,
    digest {bytes} NOT NULL,
    vector {bytes} NOT NULL
);
CREATE INDEX encodings_by_encoder ON encodings (encoder, article);
