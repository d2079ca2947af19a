"""Finds the record that a user's reference names. Commands call such a reference a REF.

A REF is tried first as a key, then as an id, and then as a name or alias that an entity has or once had.

In the SQL, `r` is the table that `select` reads, and coalesce(folded, key) is a node's key without regard to case.
"""

from __future__ import annotations

from project_memory.model.errors import Ambiguous, Refused, Unknown, join_with_or, nearest
from project_memory.model.keys import split_id, without_digest
from project_memory.model.records import Fact, Node, Record
from project_memory.model.text import clip, fold, shell_word
from project_memory.model.vocabulary import ALIAS, NAME
from project_memory.store import merges
from project_memory.store.snapshot import Snapshot

_MAX_KEYS_LISTED = 10  # In the error for an ambiguous name.
_DIGEST_LENGTH = 16  # The length of the digest that replaces an erased key.
# How many records are compared with an unknown REF, to suggest a near one.
_NEIGHBOURS_COMPARED = 200  # On each side of the REF, in the order of keys.
_LATEST_COMPARED = 2000  # The limit on the latest keys. The same limit applies to names.


def resolve(snapshot: Snapshot, ref: str) -> Record:
    """Return the record that `ref` names, even if it is voided or erased, or raise Unknown.

    An event's key gives its latest version.
    """
    record = find(snapshot, ref) or _former_holder(snapshot, ref)
    if record is None:
        raise unknown_ref_error(snapshot, ref)
    return record


def resolve_node(snapshot: Snapshot, ref: str) -> Node:
    """Return the live entity or event that `ref` names, or raise a Failure."""
    return as_live_node(snapshot, resolve(snapshot, ref), ref)


def as_live_node(snapshot: Snapshot, record: Record, ref: str) -> Node:
    """Return the latest version of `record`; refuse it unless it is a live node. `ref` is only for the message."""
    if not isinstance(record, Node):
        raise Refused(f"{ref} is a {record.NOUN}, not an entity or event")
    node = snapshot.node(record.root)
    if not snapshot.is_live(node.id):
        raise Refused(f"{ref} was {snapshot.status_of(node)}", f"see: history {snapshot.permanent_id(node.id)}")
    return node


def find(snapshot: Snapshot, ref: str) -> Record | None:
    """Return the record that `ref` names, or None. Unlike `resolve`, it ignores the keys of voided or erased nodes."""
    ref = ref.strip()
    if node := snapshot.node_with_key(ref):
        return node
    if parts := split_id(ref):
        write, place = parts
        return _find_in_write(snapshot, write, place)
    return find_named(snapshot, ref) or _find_without_digest(snapshot, ref)


def _find_without_digest(snapshot: Snapshot, key: str) -> Node | None:
    """Find an imported entry in force by its short key, as the brief prints it: `note:uv` for `note:uv-3fa9c1d2`."""
    # The digest at the end of such a key is hexadecimal, so it sorts between "0" and "g".
    lowest_key = f"{fold(key)}-0"
    highest_key = f"{fold(key)}-g"
    # The + keeps SQLite from using an index for the condition after it, so that it searches by the key.
    where = f"coalesce(r.folded, r.key) BETWEEN ? AND ? AND +{snapshot.event_in_force('r')}"
    candidates = snapshot.select(Node, where, lowest_key, highest_key)
    matches = [node for node in candidates if fold(without_digest(node.key)) == fold(key)]
    if len(matches) > 1:
        listed = ", ".join(node.key for node in matches[:_MAX_KEYS_LISTED])
        raise Ambiguous(f"{key!r} could be {listed}", "give the whole key")
    return matches[0] if matches else None


def _find_in_write(snapshot: Snapshot, write_uid: str, place: int) -> Record | None:
    """Return the record at `place` in a write. If a merge found it to be a duplicate, return the one it duplicates."""
    # A record's id is its write's id plus its place. The column `last` holds the id of the write's last record.
    id = snapshot.scalar("SELECT id + ?1 FROM writes WHERE uid = ?2 AND id + ?1 <= last", place, write_uid)
    if id is None or id > snapshot.last_known_id:  # A snapshot of the past does not know later records.
        return None
    return snapshot.record(merges.earlier_twin_or_self(snapshot.db, id))


def find_named(snapshot: Snapshot, name: str, type: int | None = None) -> Node | None:
    """Return the entity that has or had this name or alias. Raise Ambiguous if there are several."""
    facts = snapshot.select(
        Fact,
        f"r.predicate IN ({NAME}, {ALIAS}) AND r.value = ? AND {snapshot.live('r.id')}"
        f" AND {snapshot.live('r.subject')}",
        fold(name),
    )
    if not facts:
        return None
    nodes = snapshot.exact_nodes({fact.subject for fact in facts})
    if type is not None:
        nodes = [node for node in nodes if node.type == type]
    if len(nodes) > 1:
        listed = ", ".join(node.key for node in nodes[:_MAX_KEYS_LISTED])
        if len(nodes) > _MAX_KEYS_LISTED:
            listed += f" and {len(nodes) - _MAX_KEYS_LISTED} more"
        raise Ambiguous(f"{name!r} could be {listed}", "give the key")
    return nodes[0] if nodes else None


def _former_holder(snapshot: Snapshot, key: str) -> Node | None:
    """The last node that had this key, and that has since been voided or erased."""
    found = snapshot.select(
        Node,
        f"coalesce(r.folded, r.key) IN (?, ?) AND {snapshot.recorded('r.id')} AND {merges.is_no_twin('r.id')}"
        " ORDER BY r.id DESC LIMIT 1",
        fold(key.strip()),
        erased_key_digest(key.strip()),
    )
    return found[0] if found else None


def erased_key_digest(key: str) -> str:
    """Return the digest that replaces a key when its node is erased. With it, the key still finds the tombstone."""
    from hashlib import sha256  # Imported late to keep start-up fast.

    return "erased#" + sha256(fold(key).encode("utf-8", "replace")).hexdigest()[:_DIGEST_LENGTH]


def unknown_ref_error(snapshot: Snapshot, ref: str) -> Unknown:
    """Return the error for a REF that names nothing, with the nearest keys as its hint."""
    keys = _keys_by_spelling(snapshot, ref)
    close_spellings = nearest(ref, keys, cutoff=0.7)
    close_keys = [keys[spelling] for spelling in close_spellings if _is_near_beyond_prefix(ref, spelling)]
    looks_like_a_key = ":" in ref[:80]  # A key starts with its type, so a colon far into a long text does not count.
    example_key = shell_word(clip(ref, 100)) if looks_like_a_key else "TYPE:KEY"
    if not close_keys:
        hint = f"search for it with 'recall', or add it with: record entity {example_key} NAME"
    else:
        suggestions = [shell_word(key) for key in dict.fromkeys(close_keys)]
        hint = f"did you mean {join_with_or(suggestions)}?"
        if fold(ref).startswith("person:"):  # A similar name may well belong to another person.
            hint += f" If not, add them with: record entity {example_key} NAME"
    return Unknown(f"nothing is called {clip(ref, 80)!r}", hint)


def _is_near_beyond_prefix(ref: str, spelling: str) -> bool:
    """Whether two similar keys are still similar without the prefix that they share.

    person:ben has most of its letters in common with person:ana, but is no misspelling of it. The answer is always True
    if the two have no shared prefix, or if `ref` has only a number after its prefix, as refund:12 has.
    """
    prefix, colon, name = ref.partition(":")
    other_prefix, _, other_name = spelling.partition(":")
    if not colon or fold(prefix) != fold(other_prefix) or name.isdigit():
        return True
    return bool(nearest(name, [other_name], cutoff=0.5))


def _keys_by_spelling(snapshot: Snapshot, ref: str) -> dict[str, str]:
    """Return the spellings to compare with an unknown `ref`, each with the key of the node that it stands for.

    A node's spellings are its key, its key without the prefix, and its names and aliases. So "person:ana", "ana" and
    "ana silva" may all map to "person:ana".

    To stay fast in a large memory, this reads only the keys that sort next to `ref`, the latest keys, and a limited
    number of names.
    """
    is_live = snapshot.live("node.id")
    select_keys = f"SELECT node.key AS spelling, node.key FROM nodes node WHERE {is_live}"
    folded_key = "coalesce(node.folded, node.key)"
    select_names = (
        f"SELECT fact.value AS spelling, node.key FROM facts fact CROSS JOIN nodes node ON node.id = fact.subject"
        f" WHERE fact.predicate IN ({NAME}, {ALIAS}) AND fact.value IS NOT NULL AND {is_live}"
    )
    keys_after = f"{select_keys} AND {folded_key} > :ref ORDER BY {folded_key} LIMIT {_NEIGHBOURS_COMPARED}"
    keys_before = f"{select_keys} AND {folded_key} < :ref ORDER BY {folded_key} DESC LIMIT {_NEIGHBOURS_COMPARED}"
    spellings_and_keys = snapshot.db.execute(
        f"""SELECT * FROM ({keys_after})
            UNION SELECT * FROM ({keys_before})
            UNION SELECT * FROM ({select_keys} ORDER BY node.id DESC LIMIT {_LATEST_COMPARED})
            UNION SELECT * FROM ({select_names} LIMIT {_LATEST_COMPARED})""",
        {"ref": fold(ref)},
    ).fetchall()
    keys = {}
    for _, key in spellings_and_keys:
        _, _, without_prefix = key.partition(":")
        keys[without_prefix] = key
    keys.update(spellings_and_keys)  # Added last, so that a whole key or a name wins over a key without its prefix.
    return keys
