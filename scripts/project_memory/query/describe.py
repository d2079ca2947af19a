"""One record as `show` gives it."""

from __future__ import annotations

from project_memory.model.errors import Unknown
from project_memory.model.records import Correction, Fact, Link, Node, Observation, Reading, Record
from project_memory.model.vocabulary import ALIAS, RESOLVES, SPEC, SUPERSEDES, TEXT
from project_memory.store import refs
from project_memory.store.definitions import definitions
from project_memory.store.view import View

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.model.jsonio import JsonObject

_MOST_INCOMING = 5


def origin(view: View, record: Record) -> JsonObject:
    return {
        "by": view.key(record.actor),
        "why": record.why,
        "quote": record.quote,
        "source": record.source,
        "evidence": view.evidence(record),
    }


def summary(view: View, node: Node, status: str | None = None) -> JsonObject:
    """What lists of records say about each."""
    described = {"key": node.key, "id": view.permanent_id(node.id), "type": view.terms[node.type]}
    if node.is_entity:
        described.update(name=view.name(node.id), text=view.fact_text(node.id, TEXT) or "")
    else:
        described.update(text=node.text)
    return {**described, "at": view.zone.iso(node.at), **origin(view, node), "status": status or view.status_of(node)}


def show(view: View, ref: str) -> JsonObject:
    record = refs.resolve(view, ref)
    has_begun = not isinstance(record, Node) or view.scalar(
        f"SELECT {view.begun('n')} FROM nodes n WHERE id = ?", record.id
    )
    if not has_begun and view.is_dated:
        assert isinstance(record, Node)
        raise Unknown(
            f"{record.key} did not exist yet on {view.zone.short(view.as_of)}",
            f"it dates from {view.zone.short(record.at)}",
        )
    described = _node(view, record) if isinstance(record, Node) else _other(view, record)
    write = view.write_of(record.id)
    described.update(write=write.uid, recorded_at=view.zone.iso(write.recorded_at), agent=write.agent)
    for tombstone in view.select(Correction, "r.act = 'erase' AND r.target <= ?1 AND r.through >= ?1", record.id)[-1:]:
        at = view.zone.iso(view.write_of(tombstone.id).recorded_at)
        described["erased"] = {"by": view.key(tombstone.actor), "at": at, "why": tombstone.why}
    return described


def _node(view: View, node: Node) -> JsonObject:
    described = {**summary(view, node), "facts": view.facts(node), "attrs": view.attrs(node)}
    if node.is_entity:
        described["aliases"] = [view.shown(fact.value) for fact in view.facts_in_force(node, ALIAS)]
    described["links"] = [_link(view, link) for link in view.links_from(node.root)]
    facts = view.facts_in_force(node)
    described["since"] = {view.terms[fact.predicate]: view.zone.iso(fact.at) for fact in facts}
    described["unverified"] = [view.terms[f.predicate] for f in facts if view.evidence(f) == "unverified"]
    units = (
        (view.terms[p], view.shapes.spec(node.type, p).get("unit"))
        for p in {s.predicate for s in view.shapes.all if s.type == node.type}
    )
    described["units"] = {name: unit for name, unit in units if unit}
    described["states"] = _states(view, node) if described["status"] not in ("voided", "erased") else {}
    described["incoming"] = _incoming(view, node)
    described["readings"] = _readings(view, node)
    if spec := view.fact_text(node.id, SPEC):
        described["text"] = spec
    doubted = [record for record in view.doubted() if view.subject_of(record).root == node.root]
    described["unverified_corrections"] = [view.permanent_id(record.id) for record in doubted]
    if ending := view.ending(node.root):
        cause = view.record(ending[2])
        assert cause is not None
        by = cause.key if isinstance(cause, Node) else view.key(cause.actor)
        described["ended"] = {
            "at": view.zone.iso(ending[0]),
            "by": by,
            "why": cause.why,
            "evidence": view.evidence(cause),
        }
        described["ended"]["text"] = cause.text if isinstance(cause, Node) else None
    return described


def _link(view: View, link: Link) -> JsonObject:
    return {
        "predicate": view.terms[link.predicate],
        "to": view.key(link.target),
        "name": view.name(link.target) or None,
        "attrs": view.attrs(link),
        "id": view.permanent_id(link.id),
    }


def _states(view: View, node: Node) -> JsonObject:
    type = view.terms[node.type]
    names = [
        s["name"].partition(".")[2]
        for key, s in definitions(view, "state").items()
        if key.partition(".")[0] == type.casefold()
    ]
    if not names:
        return {}
    from project_memory.query.listing import list_rows
    from project_memory.query.question import Question

    table = list_rows(view, Question({"type": type, "columns": names, "where": ["_key = {key}"]}, {"key": node.key}))
    return dict(zip(names, table.rows[0])) if table.rows else {}


def _incoming(view: View, node: Node) -> list[JsonObject]:
    """The latest few events that point here, for each predicate, and the nodes whose facts do."""
    found = []
    shapes = [shape for shape in view.shapes.all if shape.target == node.type and not shape.via]
    for predicate, role in dict.fromkeys((shape.predicate, shape.role) for shape in shapes):
        if role == "link" and predicate not in (SUPERSEDES, RESOLVES):
            sources = view.events_linking(node.root, predicate, _MOST_INCOMING + 1)
        elif role == "fact":
            where = f"r.predicate = ? AND r.value = ? AND r.kind = 5 AND {view.holds('r', many=True)} LIMIT 50"
            pointing = [(view.node(fact.subject), fact.id) for fact in view.select(Fact, where, predicate, node.root)]
            sources = [n for n, id in pointing if id in (fact.id for fact in view.facts_in_force(n, predicate))]
        else:
            continue
        if sources:
            latest = [{"key": n.key, "text": n.text, "status": view.status_of(n)} for n in sources[:_MOST_INCOMING]]
            found.append({"predicate": view.terms[predicate], "from": latest, "more": len(sources) > _MOST_INCOMING})
    return found


def _readings(view: View, node: Node) -> JsonObject:
    """The latest observation of each predicate."""
    latest = {}
    for predicate in {s.predicate for s in view.shapes.all if s.type == node.type and s.role == "observation"}:
        where = f"r.subject = ? AND r.predicate = ? AND r.at <= {view.as_of} AND {view.live('r.id')}"
        for reading in view.select(Observation, f"{where} ORDER BY r.at DESC, r.id DESC LIMIT 1", node.root, predicate):
            latest[view.terms[predicate]] = {"value": view.shown(reading.value), "at": view.zone.iso(reading.at)}
    return latest


def _other(view: View, record: Record) -> JsonObject:
    subject = view.subject_of(record)
    described = {"key": subject.key, "id": view.permanent_id(record.id), "type": record.TABLE[:-1], "attrs": {}}
    status, at = "current" if view.is_live(record.id) else "voided", subject.at
    if isinstance(record, Reading):
        name, value, at = view.terms[record.predicate].lstrip("_"), view.shown(record.value), record.at
        described.update(predicate=name, value=value, text=f"{name} = {value}")
        if isinstance(record, Fact) and status == "current":
            status = fact_status(view, subject, record)
        status = "erased" if record.value is None else status
    elif isinstance(record, Link):
        described.update(_link(view, record), text=f"{view.terms[record.predicate]} -> {view.key(record.target)}")
        status = "erased" if view.is_erased(record) else status
    elif isinstance(record, Correction):
        at = view.write_of(record.id).recorded_at if record.at is None else record.at
        described.update(type=record.act, text=f"{record.act} {view.permanent_id(record.target)}")
    return {**described, "at": view.zone.iso(at), **origin(view, record), "status": status, "facts": {}, "links": []}


def fact_status(view: View, subject: Node, fact: Fact) -> str:
    if fact.at > view.as_of or fact.id in (held.id for held in view.facts_in_force(subject, fact.predicate)):
        return "current"
    return "superseded" if view.scalar(f"SELECT {view.unended('f')} FROM facts f WHERE f.id = ?", fact.id) else "closed"
