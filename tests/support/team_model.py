"""A naive model of a shared memory: a set of operations, replayed from the start for every question."""

from collections import namedtuple

# One command that a clone carried out.
#   date    when it was recorded, in microseconds
#   id      the id of the record that it made
#   act     decision, entity, fact, amend, close, void or erase. A retraction counts as a void.
#   key     the key of a decision or an entity
#   value   the text of a decision or an amendment, or the port in a fact
#   target  the id that it acts on, or that a decision supersedes. For an erasure, a set of ids.
Operation = namedtuple("Operation", ["date", "id", "act", "key", "value", "target"])


class Model:
    """The memory that results from the operations, or from those up to `known_at`.

    A node is a decision or an entity. When two clones record the same node, the later record is a twin, and the earlier
    one stands for both.
    """

    def __init__(self, operations, known_at=None):
        # An erasure also removes the past, so `known_at` does not apply to it.
        erased_id_sets = [operation.target for operation in operations if operation.act == "erase"]
        self.erased = set().union(*erased_id_sets)
        self.nodes = {}  # By id, the operation that made each node. Twins are left out.
        self.node_id_of = {}  # For the id of a node, twin or amendment, the id of the node that stands for it.
        self.texts = {}  # By a node's id, every text that it has had, oldest first.
        self.applied = []
        for operation in sorted(operations, key=lambda operation: (operation.date, operation.id)):
            if known_at is None or operation.date <= known_at:
                self._apply(operation)

    def _apply(self, operation):
        if operation.act in ("decision", "entity"):
            earlier_id = next((id for id in self.nodes if self._is_twin_of(operation, id)), None)
            if earlier_id:
                self.node_id_of[operation.id] = earlier_id
            else:
                self.node_id_of[operation.id] = operation.id
                self.nodes[operation.id] = operation
                self.texts[operation.id] = [operation.value]
        elif operation.act == "amend":
            node_id = self.node_id_of[operation.target]
            self.node_id_of[operation.id] = node_id
            self.texts[node_id].append(operation.value)
        self.applied.append(operation)

    def _is_twin_of(self, operation, node_id):
        """Twins share a key. A decision's text must also be one that the earlier decision has had."""
        if self.nodes[node_id].key != operation.key or self.is_void(node_id):
            return False
        if node_id in self.erased or operation.id in self.erased:
            return False
        return operation.act == "entity" or operation.value in self.texts[node_id]

    def _targeting(self, id, *acts):
        """Return the operations with one of these acts whose target is the record, or a twin or amendment of it."""
        with_act = [each for each in self.applied if each.act in acts]
        return [each for each in with_act if self.node_id_of.get(each.target, each.target) == id]

    def is_void(self, id):
        """Whether the record has been voided, by a void that has not been voided in turn."""
        return any(not self.is_void(void.id) for void in self._targeting(id, "void"))

    def live_nodes(self, act, as_of=float("inf")):
        """Return the ids of the decisions or entities that exist at `as_of`, and are neither erased nor void."""
        ids = [id for id, node in self.nodes.items() if node.act == act and node.date <= as_of]
        return [id for id in ids if id not in self.erased and not self.is_void(id)]

    def decisions(self, as_of):
        """Return each decision's text and whether it is in force, in order of text."""
        found = []
        for id in self.live_nodes("decision", as_of):
            # A decision ends when it is closed, or when another decision supersedes it.
            endings = [each for each in self._targeting(id, "close", "decision") if each.date <= as_of]
            is_in_force = all(self.is_void(ending.id) for ending in endings)
            found.append((self.texts[id][-1], is_in_force))
        return sorted(found)

    def ports(self, as_of):
        """Return the services' ports in ascending order, with 0 for each service that has none."""
        found = []
        for id in self.live_nodes("entity", as_of):
            facts = [fact for fact in self._targeting(id, "fact") if fact.date <= as_of and not self.is_void(fact.id)]
            found.append(facts[-1].value if facts else 0)
        return sorted(found)

    def group_of(self, id):
        """Return the ids of a node and of all its twins and amendments."""
        return {other for other, node_id in self.node_id_of.items() if node_id == self.node_id_of[id]}
