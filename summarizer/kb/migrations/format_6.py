"""Reviewers' names, people's labels, the random sample, and bulk approvals that were taken back.

Where a table needs a name for someone who gave none, that name is the empty text.
"""

STATEMENTS: tuple[str, ...] = (
    "ALTER TABLE reviews ADD COLUMN reviewer TEXT",
    # `thread` is the thread as the person saw it.
    """CREATE TABLE labels (
        step INTEGER PRIMARY KEY,
        key INTEGER NOT NULL REFERENCES entries,
        reviewer TEXT NOT NULL COLLATE NOCASE,
        settles INTEGER NOT NULL,
        undone INTEGER NOT NULL DEFAULT 0,
        label TEXT NOT NULL,
        thread TEXT NOT NULL
    )""",
    "CREATE INDEX labels_by_entry ON labels (key, settles, reviewer, undone)",
    "CREATE INDEX labels_by_reviewer ON labels (reviewer)",
    # Until this format an entry that was edited to have no fix kept the kind of that fix.
    """UPDATE reviews SET entry = json_replace(entry, '$.fields.fix_kind', NULL)
        WHERE json_valid(entry) AND json_extract(entry, '$.fix') IS NULL""",
    # Until this format a blind label was a review. It stays one, and becomes a label as well.
    """INSERT INTO labels (key, reviewer, settles, label, thread)
        SELECT reviews.key, '', 0, json_patch(
            json_object(
                'topic_id', topic_id, 'labelled_by', 'people', 'blind', json('true'),
                'labelled_at', made_at, 'status', json_extract(entry, '$.status'),
                'fix_posts', json_extract(entry, '$.fix_posts'),
                'fix', json_extract(entry, '$.fix'), 'fields', json_extract(entry, '$.fields')
            ),
            json_object('root_cause', json_extract(entry, '$.root_cause'), 'note', note)
        ), thread
        FROM entries JOIN reviews ON step = review
        WHERE reviews.method = 'blind' AND action != 'rejected' AND json_valid(entry)""",
    "ALTER TABLE shown RENAME TO shown_to_anyone",
    """CREATE TABLE shown (
        key INTEGER NOT NULL REFERENCES entries,
        reviewer TEXT NOT NULL COLLATE NOCASE,
        PRIMARY KEY (key, reviewer)
    ) WITHOUT ROWID""",
    "INSERT INTO shown SELECT key, '' FROM shown_to_anyone",
    "DROP TABLE shown_to_anyone",
    "CREATE TABLE population (key INTEGER PRIMARY KEY REFERENCES entries)",
    """CREATE TABLE drawn (
        position INTEGER PRIMARY KEY,
        key INTEGER NOT NULL UNIQUE REFERENCES entries
    )""",
    """CREATE TABLE draws (
        filters TEXT NOT NULL,
        seed INTEGER NOT NULL,
        size INTEGER NOT NULL,
        made_at TEXT NOT NULL
    )""",
    "CREATE TABLE undone_batches (batch TEXT PRIMARY KEY)",
    """INSERT INTO undone_batches SELECT DISTINCT bulk.batch
        FROM reviews AS undo JOIN reviews AS bulk ON bulk.step = undo.replaces
        WHERE undo.action = 'undone' AND bulk.batch NOT IN (
            SELECT batch FROM entries JOIN reviews ON step = review WHERE batch IS NOT NULL
        ) AND bulk.batch IS NOT NULL""",
)
