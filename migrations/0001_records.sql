-- kind: additive
-- The records, the data derived from them, and this copy's local state. docs/format.md describes each table.

PRAGMA application_id = 1347241293;

-- Records. All ids come from one sequence, and times are UTC microseconds.

CREATE TABLE terms (
    id   INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE
);

-- A write owns the ids from its own to `last`.
CREATE TABLE writes (
    id          INTEGER PRIMARY KEY,
    last        INTEGER NOT NULL CHECK (last > id),
    uid         TEXT NOT NULL UNIQUE,
    recorded_at INTEGER NOT NULL,
    agent       TEXT,
    session     TEXT,
    branch      TEXT
);
CREATE INDEX writes_by_time ON writes (recorded_at);

-- Entities and events. Everything points at an event's first version, which later versions name in `amends`.
CREATE TABLE nodes (
    id        INTEGER PRIMARY KEY,
    is_entity INTEGER NOT NULL,
    type      INTEGER NOT NULL REFERENCES terms,
    key       TEXT NOT NULL,
    folded    TEXT, -- the key as it is compared, where that differs
    text      TEXT,
    at        INTEGER NOT NULL,
    amends    INTEGER REFERENCES nodes,
    actor     INTEGER NOT NULL REFERENCES nodes,
    evidence  INTEGER NOT NULL CHECK (evidence BETWEEN 0 AND 4),
    why       TEXT,
    quote     TEXT,
    source    TEXT
);
CREATE INDEX nodes_by_key ON nodes (coalesce(folded, key));
CREATE INDEX nodes_by_type ON nodes (type, at, amends);
CREATE INDEX nodes_by_amends ON nodes (amends) WHERE amends IS NOT NULL;

-- `value` has no affinity, here and below, so that the text 0171 stays text.
CREATE TABLE facts (
    id        INTEGER PRIMARY KEY,
    subject   INTEGER NOT NULL REFERENCES nodes,
    predicate INTEGER NOT NULL REFERENCES terms,
    kind      INTEGER NOT NULL CHECK (kind BETWEEN 0 AND 5),
    value,
    spelling  TEXT,
    at        INTEGER NOT NULL,
    until     INTEGER CHECK (until > at),
    actor     INTEGER NOT NULL REFERENCES nodes,
    evidence  INTEGER NOT NULL CHECK (evidence BETWEEN 0 AND 4),
    why       TEXT,
    quote     TEXT,
    source    TEXT
);
CREATE INDEX facts_by_subject ON facts (subject, predicate, at);
CREATE INDEX facts_by_value ON facts (predicate, value);

CREATE TABLE links (
    id        INTEGER PRIMARY KEY,
    event     INTEGER NOT NULL REFERENCES nodes,
    predicate INTEGER NOT NULL REFERENCES terms,
    target    INTEGER NOT NULL REFERENCES nodes,
    amendment INTEGER REFERENCES nodes, -- the version that brought this link, and takes it away when voided
    actor     INTEGER NOT NULL REFERENCES nodes,
    evidence  INTEGER NOT NULL CHECK (evidence BETWEEN 0 AND 4),
    why       TEXT,
    quote     TEXT,
    source    TEXT
);
CREATE INDEX links_by_event ON links (event, predicate, target);
CREATE INDEX links_by_target ON links (predicate, target, event);
CREATE INDEX links_by_amendment ON links (amendment) WHERE amendment IS NOT NULL;

-- The attributes of one version of an event, or of a link. `place` is the order written; `item` counts a list.
CREATE TABLE attributes (
    predicate INTEGER NOT NULL REFERENCES terms,
    owner     INTEGER NOT NULL,
    item      INTEGER NOT NULL,
    place     INTEGER NOT NULL,
    kind      INTEGER NOT NULL CHECK (kind BETWEEN 0 AND 5),
    value     NOT NULL,
    spelling  TEXT,
    PRIMARY KEY (predicate, owner, item)
) WITHOUT ROWID;
CREATE INDEX attributes_by_text ON attributes (predicate, value) WHERE kind = 0;
CREATE INDEX attributes_by_ref ON attributes (value) WHERE kind = 5;

CREATE TABLE observations (
    id        INTEGER PRIMARY KEY,
    subject   INTEGER NOT NULL REFERENCES nodes,
    predicate INTEGER NOT NULL REFERENCES terms,
    kind      INTEGER NOT NULL CHECK (kind BETWEEN 0 AND 5),
    value,
    spelling  TEXT,
    at        INTEGER NOT NULL,
    actor     INTEGER NOT NULL REFERENCES nodes,
    evidence  INTEGER NOT NULL CHECK (evidence BETWEEN 0 AND 4),
    why       TEXT,
    quote     TEXT,
    source    TEXT
);
CREATE INDEX observations_by_subject ON observations (subject, predicate, at);
CREATE INDEX observations_by_time ON observations (at);

-- A correction applies to the ids from `target` to `through`.
CREATE TABLE corrections (
    id        INTEGER PRIMARY KEY,
    act       TEXT NOT NULL CHECK (act IN ('close', 'retire', 'retract', 'void', 'confirm', 'erase')),
    target    INTEGER NOT NULL,
    through   INTEGER NOT NULL CHECK (through >= target),
    at        INTEGER CHECK ((at IS NOT NULL) = (act IN ('close', 'retire'))),
    field     TEXT,
    amendment INTEGER REFERENCES nodes,
    actor     INTEGER NOT NULL REFERENCES nodes,
    evidence  INTEGER NOT NULL CHECK (evidence BETWEEN 0 AND 4),
    why       TEXT,
    quote     TEXT,
    source    TEXT
);
CREATE INDEX corrections_by_target ON corrections (target, act);
CREATE INDEX corrections_by_act ON corrections (act, target);
CREATE INDEX corrections_by_amendment ON corrections (amendment) WHERE amendment IS NOT NULL;

INSERT INTO terms (id, name) VALUES
    (1, '_name'), (2, '_text'), (3, '_alias'), (4, '_spec'), (5, 'supersedes'), (6, 'resolves'), (7, 'about'),
    (8, 'for'), (9, 'due'), (10, 'pinned'), (11, 'keywords'), (12, 'skill'), (13, 'command'), (14, 'path'),
    (15, 'branch'), (16, 'session'), (17, 'owner'),
    (21, 'decision'), (22, 'convention'), (23, 'preference'), (24, 'question'), (25, 'answer'), (26, 'lesson'),
    (27, 'action'), (28, 'note'), (29, 'milestone'), (30, 'handoff'),
    (31, 'message'), (32, 'person'), (33, 'agent'), (34, 'memory'), (35, 'definition');

-- Append-only, for any client. REPLACE deletes without firing delete triggers, so inserts are guarded too.

CREATE TRIGGER terms_no_update BEFORE UPDATE ON terms
BEGIN SELECT RAISE(ABORT, 'terms is append-only'); END;
CREATE TRIGGER terms_no_delete BEFORE DELETE ON terms
BEGIN SELECT RAISE(ABORT, 'terms is append-only'); END;
CREATE TRIGGER terms_no_replace BEFORE INSERT ON terms
WHEN EXISTS (SELECT 1 FROM terms WHERE id = NEW.id OR name = NEW.name)
BEGIN SELECT RAISE(ABORT, 'terms is append-only'); END;

CREATE TRIGGER writes_no_update BEFORE UPDATE ON writes
BEGIN SELECT RAISE(ABORT, 'writes is append-only'); END;
CREATE TRIGGER writes_no_delete BEFORE DELETE ON writes
BEGIN SELECT RAISE(ABORT, 'writes is append-only'); END;
CREATE TRIGGER writes_no_replace BEFORE INSERT ON writes
WHEN EXISTS (SELECT 1 FROM writes WHERE id = NEW.id OR uid = NEW.uid)
BEGIN SELECT RAISE(ABORT, 'writes is append-only'); END;

CREATE TRIGGER nodes_no_update BEFORE UPDATE ON nodes
BEGIN SELECT RAISE(ABORT, 'nodes is append-only'); END;
CREATE TRIGGER nodes_no_delete BEFORE DELETE ON nodes
BEGIN SELECT RAISE(ABORT, 'nodes is append-only'); END;
CREATE TRIGGER nodes_no_replace BEFORE INSERT ON nodes
WHEN EXISTS (SELECT 1 FROM nodes WHERE id = NEW.id)
BEGIN SELECT RAISE(ABORT, 'nodes is append-only'); END;

CREATE TRIGGER facts_no_update BEFORE UPDATE ON facts
BEGIN SELECT RAISE(ABORT, 'facts is append-only'); END;
CREATE TRIGGER facts_no_delete BEFORE DELETE ON facts
BEGIN SELECT RAISE(ABORT, 'facts is append-only'); END;
CREATE TRIGGER facts_no_replace BEFORE INSERT ON facts
WHEN EXISTS (SELECT 1 FROM facts WHERE id = NEW.id)
BEGIN SELECT RAISE(ABORT, 'facts is append-only'); END;

CREATE TRIGGER links_no_update BEFORE UPDATE ON links
BEGIN SELECT RAISE(ABORT, 'links is append-only'); END;
CREATE TRIGGER links_no_delete BEFORE DELETE ON links
BEGIN SELECT RAISE(ABORT, 'links is append-only'); END;
CREATE TRIGGER links_no_replace BEFORE INSERT ON links
WHEN EXISTS (SELECT 1 FROM links WHERE id = NEW.id)
BEGIN SELECT RAISE(ABORT, 'links is append-only'); END;

CREATE TRIGGER attributes_no_update BEFORE UPDATE ON attributes
BEGIN SELECT RAISE(ABORT, 'attributes is append-only'); END;
CREATE TRIGGER attributes_no_delete BEFORE DELETE ON attributes
BEGIN SELECT RAISE(ABORT, 'attributes is append-only'); END;
CREATE TRIGGER attributes_no_replace BEFORE INSERT ON attributes
WHEN EXISTS (SELECT 1 FROM attributes WHERE predicate = NEW.predicate AND owner = NEW.owner AND item = NEW.item)
BEGIN SELECT RAISE(ABORT, 'attributes is append-only'); END;

CREATE TRIGGER observations_no_update BEFORE UPDATE ON observations
BEGIN SELECT RAISE(ABORT, 'observations is append-only'); END;
CREATE TRIGGER observations_no_delete BEFORE DELETE ON observations
BEGIN SELECT RAISE(ABORT, 'observations is append-only'); END;
CREATE TRIGGER observations_no_replace BEFORE INSERT ON observations
WHEN EXISTS (SELECT 1 FROM observations WHERE id = NEW.id)
BEGIN SELECT RAISE(ABORT, 'observations is append-only'); END;

CREATE TRIGGER corrections_no_update BEFORE UPDATE ON corrections
BEGIN SELECT RAISE(ABORT, 'corrections is append-only'); END;
CREATE TRIGGER corrections_no_delete BEFORE DELETE ON corrections
BEGIN SELECT RAISE(ABORT, 'corrections is append-only'); END;
CREATE TRIGGER corrections_no_replace BEFORE INSERT ON corrections
WHEN EXISTS (SELECT 1 FROM corrections WHERE id = NEW.id)
BEGIN SELECT RAISE(ABORT, 'corrections is append-only'); END;

-- Derived data, which `verify --repair` rebuilds. The search index makes its own tables.

-- Because of `cause`, `record` does not count for a reader who knows the ids up to K, while since <= K < until.
-- An erasure has since = 0: no reader is early enough.
CREATE TABLE lapses (
    record INTEGER NOT NULL,
    cause  INTEGER NOT NULL,
    since  INTEGER NOT NULL,
    until  INTEGER NOT NULL,
    PRIMARY KEY (record, cause, since)
) WITHOUT ROWID;
CREATE INDEX lapses_by_cause ON lapses (cause);

-- How each type has used each predicate. `via` is the link that carries an attribute, and `target` a ref's type.
CREATE TABLE shapes (
    type      INTEGER NOT NULL,
    via       INTEGER NOT NULL,
    predicate INTEGER NOT NULL,
    role      TEXT NOT NULL,
    kind      INTEGER NOT NULL,
    target    INTEGER NOT NULL,
    first     INTEGER NOT NULL,
    several   INTEGER NOT NULL,
    decimals  INTEGER NOT NULL,
    digits    INTEGER NOT NULL,
    PRIMARY KEY (type, via, predicate, role, kind, target)
) WITHOUT ROWID;

-- How many nodes of a type count today, by their `at` in periods of 2^39 microseconds (about six days),
-- and the range of ids in which all of them lie.
CREATE TABLE tallies (
    type   INTEGER NOT NULL,
    period INTEGER NOT NULL,
    count  INTEGER NOT NULL,
    first  INTEGER NOT NULL,
    last   INTEGER NOT NULL,
    PRIMARY KEY (type, period)
) WITHOUT ROWID;

-- Local state: mutable, and never exported.

CREATE TABLE migrations (
    number     INTEGER PRIMARY KEY,
    name       TEXT NOT NULL,
    applied_at INTEGER NOT NULL,
    backup     TEXT
);

CREATE TABLE state (
    area  TEXT NOT NULL,
    name  TEXT NOT NULL,
    value TEXT NOT NULL,
    PRIMARY KEY (area, name)
) WITHOUT ROWID;

-- Views for people and for `sql`: keys, names and ISO times in UTC, without what was voided, retracted or amended.

CREATE VIEW lapsed AS
SELECT record FROM lapses WHERE until = 1 << 62;

CREATE VIEW v_writes AS
SELECT uid AS write, strftime('%Y-%m-%dT%H:%M:%fZ', recorded_at / 1e6, 'unixepoch') AS recorded_at,
       last - id AS records, agent, session, branch
FROM writes;

CREATE VIEW v_events AS
SELECT n.key, t.name AS type, n.text, strftime('%Y-%m-%dT%H:%M:%fZ', n.at / 1e6, 'unixepoch') AS at,
       a.key AS actor, n.why, n.quote, n.source,
       trim(substr('direct    verified  unverifiedobserved  imported', n.evidence * 10 + 1, 10)) AS evidence,
       n.id AS row
FROM nodes n JOIN terms t ON t.id = n.type JOIN nodes a ON a.id = n.actor
WHERE NOT n.is_entity AND n.id NOT IN lapsed;

-- `until` is the fact's own end or its closing. `current` also takes later facts into account.
CREATE VIEW v_facts AS
SELECT s.key AS subject, p.name AS predicate,
       CASE f.kind WHEN 0 THEN coalesce(f.spelling, f.value)
                   WHEN 4 THEN strftime('%Y-%m-%dT%H:%M:%fZ', f.value / 1e6, 'unixepoch')
                   WHEN 5 THEN (SELECT key FROM nodes WHERE id = f.value) ELSE f.value END AS value,
       strftime('%Y-%m-%dT%H:%M:%fZ', f.at / 1e6, 'unixepoch') AS at,
       strftime('%Y-%m-%dT%H:%M:%fZ', f.ends / 1e6, 'unixepoch') AS until,
       f.at <= f.now AND f.ends > f.now AND NOT EXISTS (
           SELECT 1 FROM facts g
           WHERE g.subject = f.subject AND g.predicate = f.predicate AND g.at <= f.now
             AND (g.at, g.id) > (f.at, f.id) AND g.id NOT IN lapsed
             AND (iif(g.kind < 2, coalesce(g.spelling, g.value) || '', g.value)
                  IS iif(f.kind < 2, coalesce(f.spelling, f.value) || '', f.value)
                  OR f.predicate != 3 AND NOT coalesce((
                 SELECT d.value LIKE '%"many": true%' FROM nodes k CROSS JOIN facts d ON d.subject = k.id
                 WHERE coalesce(k.folded, k.key) IN (lower('definition:predicate/' || t.name || '.' || p.name),
                                                     lower('definition:predicate/' || p.name))
                   AND d.predicate = 4 AND d.id NOT IN lapsed
                 ORDER BY length(k.key) DESC, d.id DESC LIMIT 1), 0))) AS current,
       a.key AS actor, f.why, f.quote, f.source,
       trim(substr('direct    verified  unverifiedobserved  imported', f.evidence * 10 + 1, 10)) AS evidence,
       f.id AS row
FROM (SELECT *, (julianday('now') - 2440587.5) * 864e8 + 1000 AS now,
             min(coalesce(until, 1 << 62),
                 coalesce((SELECT min(c.at) FROM corrections c
                           WHERE c.target = facts.id AND c.act = 'close' AND c.id NOT IN lapsed), 1 << 62)) AS ends
      FROM facts) f
JOIN nodes s ON s.id = f.subject JOIN terms t ON t.id = s.type
JOIN terms p ON p.id = f.predicate JOIN nodes a ON a.id = f.actor
WHERE f.id NOT IN lapsed AND f.value IS NOT NULL;

CREATE VIEW v_entities AS
SELECT n.key, t.name AS type,
       (SELECT coalesce(f.spelling, f.value) FROM facts f
        WHERE f.subject = n.id AND f.predicate = 1 AND f.id NOT IN lapsed
          AND f.at <= (julianday('now') - 2440587.5) * 864e8 + 1000
        ORDER BY f.at DESC, f.id DESC LIMIT 1) AS name,
       strftime('%Y-%m-%dT%H:%M:%fZ', n.at / 1e6, 'unixepoch') AS at,
       (SELECT strftime('%Y-%m-%dT%H:%M:%fZ', min(c.at) / 1e6, 'unixepoch') FROM corrections c
        WHERE c.target = n.id AND c.act = 'retire' AND c.id NOT IN lapsed) AS retired_at,
       a.key AS actor, n.id AS row
FROM nodes n JOIN terms t ON t.id = n.type JOIN nodes a ON a.id = n.actor
WHERE n.is_entity AND n.id NOT IN lapsed;

CREATE VIEW v_links AS
SELECT e.key AS event, p.name AS predicate, t.key AS target, l.id AS row
FROM links l JOIN nodes e ON e.id = l.event JOIN terms p ON p.id = l.predicate JOIN nodes t ON t.id = l.target
WHERE l.id NOT IN lapsed;

-- `owner` is the `row` of an event or of a link.
CREATE VIEW v_attributes AS
SELECT e.key AS event, (SELECT name FROM terms WHERE id = l.predicate) AS link, p.name AS predicate,
       CASE a.kind WHEN 4 THEN strftime('%Y-%m-%dT%H:%M:%fZ', a.value / 1e6, 'unixepoch')
                   WHEN 5 THEN (SELECT key FROM nodes WHERE id = a.value) ELSE a.value END AS value,
       a.owner
FROM attributes a JOIN terms p ON p.id = a.predicate
LEFT JOIN links l ON l.id = a.owner JOIN nodes e ON e.id = coalesce(l.event, a.owner)
WHERE a.owner NOT IN lapsed;

CREATE VIEW v_observations AS
SELECT s.key AS subject, p.name AS predicate,
       CASE o.kind WHEN 4 THEN strftime('%Y-%m-%dT%H:%M:%fZ', o.value / 1e6, 'unixepoch')
                   WHEN 5 THEN (SELECT key FROM nodes WHERE id = o.value) ELSE o.value END AS value,
       strftime('%Y-%m-%dT%H:%M:%fZ', o.at / 1e6, 'unixepoch') AS at, a.key AS actor, o.id AS row
FROM observations o JOIN nodes s ON s.id = o.subject JOIN terms p ON p.id = o.predicate JOIN nodes a ON a.id = o.actor
WHERE o.id NOT IN lapsed;

CREATE VIEW v_corrections AS
SELECT c.act, (SELECT key FROM nodes WHERE id = c.target) AS key, c.target, c.through,
       strftime('%Y-%m-%dT%H:%M:%fZ', c.at / 1e6, 'unixepoch') AS at, a.key AS actor, c.why, c.quote, c.id AS row
FROM corrections c JOIN nodes a ON a.id = c.actor
WHERE c.id NOT IN lapsed;
