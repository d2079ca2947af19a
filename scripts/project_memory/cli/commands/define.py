"""The commands that define predicates, event types, states, recipes and rules."""

from __future__ import annotations

from project_memory.cli.call import Call, Reply
from project_memory.cli.parser import GLOBAL, Grammar
from project_memory.cli.usage import READS, WRITES, CommandLine, command
from project_memory.cli.writes import attribution_of, write
from project_memory.model.errors import BadUsage
from project_memory.store.roles import role_key
from project_memory.writing.outcome import Outcome
from project_memory.writing.writer import Writer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.model.jsonio import JsonObject


def _define(call: Call, kind: str, name: str, spec: JsonObject) -> Reply:
    """Store a definition of a `kind` such as "predicate" or "recipe". `spec` is what it says."""
    attribution = attribution_of(call)
    return write(call, lambda writer: writer.define(kind, name, spec, attribution), verb="defined")


@command("define predicate NAME [--type KIND] [--unit U] [--many] [--one] [--allowed A,B]...", WRITES)
def define_predicate(call: Call) -> Reply:
    """Give a predicate its type, unit or allowed values, or let it hold several values.

    The NAME `port` applies to every type, and `service.port` only to services. KIND is text, number, boolean, date,
    instant or ref. What is left out stays as it was defined.

        define predicate service.tier --type text --allowed gold,silver
        define predicate service.region --many
    """
    changes: JsonObject = {name: call.text(name) for name in ("type", "unit") if call.has(name)}
    if call.has("many") or call.has("one"):
        changes["many"] = call.has("many")
    if call.has("allowed"):
        allowed = ",".join(call.values("allowed")).split(",")  # The flag may repeat, and each value may have commas.
        changes["allowed"] = [value.strip() for value in allowed if value.strip()]
    return _define(call, "predicate", call.required("name"), changes)


@command("define event-type NAME [--high-volume]", WRITES)
def define_event_type(call: Call) -> Reply:
    """Declare an event type. A high-volume one takes one line of the brief, and is never offered unasked.

    define event-type order --high-volume
    """
    return _define(call, "event-type", call.required("name"), {"high_volume": call.has("high-volume")})


@command("define state NAME --of TYPE --when LABEL:CONDITION... [--otherwise LABEL] [--at T]", WRITES)
def define_state(call: Call) -> Reply:
    """Name a state that is worked out from the records. Its value is the LABEL of the first --when that holds.

    define state pace --of deploy --when 'slow: minutes > 10' --otherwise quick
    """
    from project_memory.query import saved

    type = call.required("of")
    name = call.required("name")
    attribution = attribution_of(call)
    spec = saved.state_spec(call.values("when"), call.text("otherwise"))

    def define(writer: Writer) -> Outcome:
        outcome = writer.define("state", f"{type}.{name}", spec, attribution)
        unknown_names = saved.check_state(writer.snapshot, type, name)  # It raises if a condition is faulty.
        for unknown_name in unknown_names:
            writer.warn(f"nothing uses {unknown_name} yet; check its spelling")
        return outcome

    return write(call, define, verb="defined")


@command("define recipe NAME [--param NAME:TYPE=DEFAULT]... [--at T] -- QUESTION", WRITES)
def define_recipe(call: Call) -> Reply:
    """Save a `list` or `aggregate` question, with {parameters} in place of values.

    define recipe slow-deploys --param over:number=10 -- list deploy --where 'minutes > {over}'
    """
    from project_memory.cli.commands.query import question_fields
    from project_memory.query import saved

    if not call.rest or call.rest[0] not in ("list", "aggregate"):
        raise call.command.error("after -- comes a 'list' or 'aggregate' command")
    # Parse the words after -- as a command of their own, without running it.
    line = CommandLine(call.rest)
    question_call = Call(line.checked_command(), line.arguments)
    # Flags such as --as-of and --json say how to run a question, and are no part of the question itself.
    run_time_flags = Grammar(f"{READS} {GLOBAL}").flags
    for name, _ in question_call.given:
        if name in run_time_flags:
            raise BadUsage(f"a recipe does not keep --{name}", "give it to 'run'")
    spec = saved.recipe_spec(call.memory.snapshot(), call.values("param"), question_fields(question_call))
    return _define(call, "recipe", call.required("name"), spec)


@command("define rule NAME --of TYPE [--predicate P]... [--role R]... [--actor REF]... [--at T]", WRITES)
def define_rule(call: Call) -> Reply:
    """Limit who may change the facts of a type. With --predicate, the rule covers only those facts.

    define rule tiers --of service --predicate tier --actor person:ana
    """
    if not (call.has("role") or call.has("actor")):
        raise call.command.error("a rule needs a --role or an --actor who may make the change")
    attribution = attribution_of(call)

    def define(writer: Writer) -> Outcome:
        for name in (call.required("of"), *call.values("predicate")):
            if not writer.snapshot.terms.find(name):
                writer.warn(f"nothing uses {name} yet; check its spelling")
        spec = {
            "type": call.required("of"),
            "predicates": call.values("predicate"),
            "actors": [writer.find_or_create_actor(ref).key for ref in call.values("actor")],
            "roles": [role_key(role) for role in call.values("role")],
        }
        return writer.define("rule", call.required("name"), spec, attribution)

    return write(call, define, verb="defined")
