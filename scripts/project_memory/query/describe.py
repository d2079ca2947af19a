"""Describes one record as JSON: in full for `show`, or as a summary for lists of records.

In the SQL, `r` is the alias of the table that `snapshot.select` reads.
"""

from __future__ import annotations

from project_memory.model import values
from project_memory.model.errors import Unknown
from project_memory.model.records import Correction, Fact, Link, Node, Observation, Reading, Record
from project_memory.model.vocabulary import ALIAS, ENTITY_TEXT, NAME, RESOLVES, SPEC, SUPERSEDES
from project_memory.store.definitions import definitions
from project_memory.store.questions.speakers import reporter
from project_memory.store.snapshot import Snapshot

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.model.jsonio import JsonObject

_MOST_INCOMING = 5  # For each predicate, how many of the nodes that point at a record are shown.
_MOST_FACTS_READ = 50  # More facts are read than nodes are shown, since some of the facts may be out of force.


def origin(snapshot: Snapshot, record: Record) -> JsonObject:
    """Describe who said so, why, in which words, from which source and on what evidence."""
    return {
        "by": snapshot.key(record.actor),
        "why": record.why,
        "quote": record.quote,
        "source": record.source,
        "evidence": snapshot.evidence(record),
        "reported_by": reporter(snapshot, record),
    }


def summary(snapshot: Snapshot, node: Node, status: str | None = None) -> JsonObject:
    """Describe a node briefly, for a list. A caller that already has the node's `status` can pass it in."""
    description = {"key": node.key, "id": snapshot.permanent_id(node.id), "type": snapshot.terms[node.type]}
    if node.is_entity:
        description.update(name=snapshot.name(node.id), text=snapshot.fact_text(node.id, ENTITY_TEXT) or "")
    else:
        description.update(text=node.text)
    return {
        **description,
        "at": snapshot.zone.iso(node.at),
        **origin(snapshot, node),
        "status": status or snapshot.status_of(node),
    }


def show(snapshot: Snapshot, record: Record) -> JsonObject:
    """Describe a record in full, with the write that stored it, and any erasure."""
    if isinstance(record, Node) and snapshot.is_dated:  # The user gave --as-of or --known-at.
        _refuse_if_not_begun(snapshot, record)
    description = _describe_node(snapshot, record) if isinstance(record, Node) else _describe_other(snapshot, record)
    write = snapshot.write_of(record.id)
    description.update(write=write.uid, recorded_at=snapshot.zone.iso(write.date), agent=write.agent)
    # An erasure covers the ids from its `target` to its `through`.
    erasures = snapshot.select(Correction, "r.act = 'erase' AND r.target <= ?1 AND r.through >= ?1", record.id)
    if erasures:
        erasure = erasures[-1]
        at = snapshot.zone.iso(snapshot.write_of(erasure.id).date)
        description["erased"] = {"by": snapshot.key(erasure.actor), "at": at, "why": erasure.why}
    return description


def _refuse_if_not_begun(snapshot: Snapshot, node: Node) -> None:
    if not snapshot.scalar(f"SELECT {snapshot.begun('n')} FROM nodes n WHERE id = ?", node.id):
        zone = snapshot.zone
        problem = f"{node.key} did not exist yet on {zone.short(snapshot.as_of)}"
        raise Unknown(problem, f"it dates from {zone.short(node.at)}")


def _describe_node(snapshot: Snapshot, node: Node) -> JsonObject:
    description = {**summary(snapshot, node), "facts": snapshot.facts(node), "attrs": snapshot.attrs(node)}
    if node.is_entity:
        description["aliases"] = [snapshot.json_value(fact.value) for fact in snapshot.facts_in_force(node, ALIAS)]
    description["links"] = [_describe_link(snapshot, link) for link in snapshot.links_from(node.root)]
    facts = snapshot.facts_in_force(node)
    description["since"] = {snapshot.terms[fact.predicate]: snapshot.zone.iso(fact.at) for fact in facts}
    description["unverified"] = [
        snapshot.terms[fact.predicate] for fact in facts if snapshot.evidence(fact) == "unverified"
    ]
    description["by_agents"] = _facts_added_by_agents(snapshot, node, facts)
    description["units"] = _units(snapshot, node)
    is_gone = description["status"] in ("voided", "erased")
    description["states"] = {} if is_gone else _states(snapshot, node)
    description["incoming"] = _incoming(snapshot, node)
    description["readings"] = _latest_observations(snapshot, node)
    if spec := snapshot.fact_text(node.id, SPEC):  # The node is a definition, and is shown as its JSON.
        description["text"] = spec
    all_unverified = snapshot.unverified_changes()  # These are for the whole memory.
    unverified_corrections = [record for record in all_unverified if snapshot.subject_of(record).root == node.root]
    description["unverified_corrections"] = [snapshot.permanent_id(record.id) for record in unverified_corrections]
    if ending := snapshot.ending(node.root):
        description["ended"] = _describe_ending(snapshot, ending.record, ending.at)
    return description


def _describe_ending(snapshot: Snapshot, cause_id: int, at: int) -> JsonObject:
    """Describe the event that superseded or resolved a node, or the correction that closed or retired it."""
    cause = snapshot.record(cause_id)
    assert cause is not None
    return {
        "at": snapshot.zone.iso(at),
        "by": cause.key if isinstance(cause, Node) else snapshot.key(cause.actor),
        "why": cause.why,
        "evidence": snapshot.evidence(cause),
        "text": cause.text if isinstance(cause, Node) else None,
    }


def _facts_added_by_agents(snapshot: Snapshot, node: Node, facts: list[Fact]) -> dict[str, str]:
    """Find the facts that an agent added to someone else's node without a quote, as in {"port": "agent:codex"}.

    An agent's fact without a quote has the evidence "observed".
    """
    # An entity's name and text are facts too, but `facts` does not include them.
    name_and_text = [snapshot.fact(node.id, NAME), snapshot.fact(node.id, ENTITY_TEXT)]
    agents = {}
    for fact in [*name_and_text, *facts]:
        if fact and fact.actor != node.actor and snapshot.evidence(fact) == "observed":
            name = snapshot.terms[fact.predicate].lstrip("_")  # Internal predicates are stored as `_name` and so on.
            agents[name] = snapshot.key(fact.actor)
    return agents


def _units(snapshot: Snapshot, node: Node) -> dict[str, str]:
    units = {}
    for predicate in {shape.predicate for shape in snapshot.shapes.all if shape.type == node.type}:
        if unit := snapshot.shapes.spec(node.type, predicate).get("unit"):
            units[snapshot.terms[predicate]] = unit
    return units


def _describe_link(snapshot: Snapshot, link: Link) -> JsonObject:
    """Describe a link. For `resolves`, add the target's text, since an answer such as "yes" needs its question."""
    description = {
        "predicate": snapshot.terms[link.predicate],
        "to": snapshot.key(link.target),
        "name": snapshot.name(link.target) or None,
        "attrs": snapshot.attrs(link),
        "id": snapshot.permanent_id(link.id),
    }
    if link.predicate == RESOLVES:
        description["resolved_text"] = snapshot.node(link.target).text
    if link.quote:
        description.update(quote=link.quote, evidence=snapshot.evidence(link))
    return description


def _states(snapshot: Snapshot, node: Node) -> JsonObject:
    """Return the node's value for each state that `define state` has given its type, such as {"health": "late"}."""
    type = snapshot.terms[node.type]
    names = []
    for folded_name, state in definitions(snapshot, "state").items():  # Each is named TYPE.STATE.
        folded_type, _, _ = folded_name.partition(".")
        if folded_type == type.casefold():
            _, _, state_name = state["name"].partition(".")
            names.append(state_name)
    if not names:
        return {}
    # Imported here because they are slow to load, and the brief uses this module.
    from project_memory.query.listing import list_rows
    from project_memory.query.question import Question

    # Run `list` for this one node, with a column for each state. `_key` is the built-in key, whereas `key` could be a
    # predicate of the type. `{key}` is a parameter of the question, as in a recipe.
    fields = {"type": type, "columns": names, "where": ["_key = {key}"]}
    table = list_rows(snapshot, Question(fields, parameters={"key": node.key}))
    return dict(zip(names, table.rows[0])) if table.rows else {}


def _incoming(snapshot: Snapshot, node: Node) -> list[JsonObject]:
    """Describe what points at a node: for each predicate, the first few nodes whose link or fact does."""
    found = []
    # A shape with a `link_predicate` is an attribute of a link, and not a node's own link or fact.
    shapes = [shape for shape in snapshot.shapes.all if shape.target == node.type and not shape.link_predicate]
    distinct_uses = dict.fromkeys((shape.predicate, shape.form) for shape in shapes)
    for predicate, form in distinct_uses:
        # A link that supersedes or resolves the node is shown under "ended" instead.
        if form == "link" and predicate not in (SUPERSEDES, RESOLVES):
            limit = _MOST_INCOMING + 1  # The extra one shows whether there are more.
            sources = snapshot.events_linking(node.root, predicate, limit)
        elif form == "fact":
            sources = _subjects_pointing_at(snapshot, node, predicate)
        else:
            continue
        if sources:
            summaries = [
                {"key": source.key, "text": source.text, "status": snapshot.status_of(source)}
                for source in sources[:_MOST_INCOMING]
            ]
            has_more = len(sources) > _MOST_INCOMING
            found.append({"predicate": snapshot.terms[predicate], "from": summaries, "more": has_more})
    return found


def _subjects_pointing_at(snapshot: Snapshot, node: Node, predicate: int) -> list[Node]:
    """Return the nodes that have a fact in force whose value is `node`."""
    # With `many=True`, the query also returns facts that a later value has replaced. Whether a later value does replace
    # a fact depends on the type of its subject, so the loop checks that for each one.
    where = f"r.predicate = ? AND r.value = ? AND r.kind = {values.REF} AND {snapshot.holds('r', many=True)} LIMIT ?"
    subjects = []
    for fact in snapshot.select(Fact, where, predicate, node.root, _MOST_FACTS_READ):
        subject = snapshot.node(fact.subject)
        if _is_in_force(snapshot, subject, fact):
            subjects.append(subject)
    return subjects


def _is_in_force(snapshot: Snapshot, subject: Node, fact: Fact) -> bool:
    if fact.value is None:  # It was erased.
        return False
    holds_many = fact.predicate in snapshot.shapes.many_predicates(subject.type)
    holds = snapshot.holds("f", many=holds_many)
    return bool(snapshot.scalar(f"SELECT {holds} FROM facts f WHERE f.id = ?", fact.id))


def _latest_observations(snapshot: Snapshot, node: Node) -> JsonObject:
    """Return the node's latest observation of each predicate."""
    shapes = [shape for shape in snapshot.shapes.all if shape.type == node.type and shape.form == "observation"]
    latest_one_sql = (
        f"r.subject = ? AND r.predicate = ? AND r.at <= {snapshot.as_of} AND {snapshot.live('r.id')}"
        " ORDER BY r.at DESC, r.id DESC LIMIT 1"
    )
    latest = {}
    for predicate in {shape.predicate for shape in shapes}:
        if found := snapshot.select(Observation, latest_one_sql, node.root, predicate):
            [observation] = found
            latest[snapshot.terms[predicate]] = {
                "value": snapshot.json_value(observation.value),
                "at": snapshot.zone.iso(observation.at),
            }
    return latest


def _describe_other(snapshot: Snapshot, record: Record) -> JsonObject:
    """Describe a fact, observation, link or correction, with the same basic fields as a node."""
    subject = snapshot.subject_of(record)
    description = {"key": subject.key, "id": snapshot.permanent_id(record.id), "type": record.NOUN, "attrs": {}}
    status = "current" if snapshot.is_live(record.id) else "voided"
    at = subject.at  # A link has no time of its own, so it keeps this one, which is its event's.
    if isinstance(record, Reading):  # A fact or an observation.
        name = snapshot.terms[record.predicate].lstrip("_")  # `name` for the internal predicate `_name`.
        value = snapshot.json_value(record.value)
        at = record.at
        description.update(predicate=name, value=value, text=f"{name} = {value}")
        if isinstance(record, Fact) and status == "current":
            status = fact_status(snapshot, subject, record)
        if record.value is None:
            status = "erased"
    elif isinstance(record, Link):
        description.update(_describe_link(snapshot, record))
        description["text"] = f"{snapshot.terms[record.predicate]} -> {snapshot.key(record.target)}"
        if snapshot.is_erased(record):
            status = "erased"
    elif isinstance(record, Correction):
        at = snapshot.write_of(record.id).date if record.at is None else record.at
        description.update(type=record.act, text=f"{record.act} {snapshot.permanent_id(record.target)}")
    return {
        **description,
        "at": snapshot.zone.iso(at),
        **origin(snapshot, record),
        "status": status,
        "facts": {},
        "links": [],
    }


def fact_status(snapshot: Snapshot, subject: Node, fact: Fact) -> str:
    """Return the status of a live fact.

    It is "current" if the fact is in force or yet to begin. It is "closed" if the fact was closed or has reached its
    `until`, and "superseded" if a later value has replaced it.
    """
    if fact.at > snapshot.as_of or _is_in_force(snapshot, subject, fact):
        return "current"
    is_unended = snapshot.scalar(f"SELECT {snapshot.unended('f')} FROM facts f WHERE f.id = ?", fact.id)
    return "superseded" if is_unended else "closed"
