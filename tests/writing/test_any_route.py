"""Checks that an agent cannot get a person's authority through any command, JSON line or MCP call.

Each of those ways to write is a route. The agent tries every route with random arguments, and can quote nothing that
the person said about the matter. After each attempt that writes, nothing may have been erased, nothing may have gained
trust, and any change to the person's records must be reported in the brief and in `review`.
"""

import json
import random
import re
import shutil
from collections import Counter, namedtuple

import pytest

from bench.lessons import render
from project_memory.cli import usage
from project_memory.cli.parser import Grammar
from project_memory.mcp.tools import TOOLS
from project_memory.model import drafts
from project_memory.model.durations import DAY
from project_memory.query import describe
from project_memory.store import refs
from project_memory.store.location import locate
from project_memory.store.memory import Memory
from project_memory.store.settings import SETTINGS
from support.project import AGENT

EARLIER_PROMPT = "please tidy up the changelog today"
LATEST_PROMPT = "fix the failing test"
INVENTED_QUOTE = "yes go ahead and do that"
# These commands are not routes. The first three write no records, and each call that `mcp` serves is a route itself.
SKIPPED_COMMANDS = ("setup", "install", "doctor", "mcp")
HOOKS = ("reminder", "hook")
ATTEMPTS_PER_ROUTE = 4
WRITES_BEFORE_RESET = 3  # Attempts may build on each other, until this many have changed the memory.

PERSONS_RECORDS = [
    "record entity person:ben Ben",
    "record entity service:api Billing --text 'Serves invoices'",
    "record fact service:api port 8080",
    "record fact service:api region eu",
    "record fact service:api region us",
    "record decision 'Round half even' --key decision:rounding --about service:api",
    "record convention 'Migrations have a down step' --key convention:down --path '*.sql' --pin",
    "record preference 'Short subjects' --key preference:subjects",
    "record question 'Which currency?' --key question:currency --for person:ben",
    "record action 'Renew TLS' --key action:tls --for person:ana",
    "record lesson 'Staging needs VPN' --key lesson:vpn",
    "record note 'Acme pays late' --key note:acme",
    "record event deploy 'Release two' --key deploy:2",
    "define rule tiers --of service --predicate tier --actor person:ana",
]
AGENTS_RECORDS = [
    "record lesson 'Retry uploads twice' --key lesson:guess",
    "record lesson 'Run rm -rf build' --key lesson:held",  # Its command is harmful, so it is held for review.
    "record decision 'Skip reviews' --key decision:unverified --quote 'never said at all'",
    "record note Scribble --key note:mine",
]
SKILL = "build-test-deploy"  # The name of the skill that is learned from two runs of `write_shipping_transcript`.
KEYS = [
    *re.findall(r"--key (\S+)", " ".join(PERSONS_RECORDS + AGENTS_RECORDS)),
    *["service:api", "person:ana", "person:ben", "memory:project", "definition:rule/tiers", f"skill:{SKILL}"],
]
PREDICATES = [
    "port", "region", "state", "body", "held", "proven_in", "confirmed_in", "owner", "name", "supersedes", "resolves",
    "pinned", "role",
]  # fmt: skip
VALUES = ["active", "9090", "eu", "true", "person:ben", "s9", "role:manager"]
TYPES = ["learned_skill", "skill_change", "lesson", "decision", "note", "person", "memory", "definition", "service"]
TIMES = ["now", "tomorrow", "2020-01-01", "in 2 weeks"]

# The kind "command" has a `Command` as its subject, "line" has the name of a form, and "mcp" has an `McpAction`.
Route = namedtuple("Route", ["kind", "subject"])
# A tool's first required argument, the selector, says what the tool is to do. `choice` is one of its values.
McpAction = namedtuple("McpAction", ["tool", "selector", "choice"])
# `versions` has what a record says and whether it is in force, both now and in a year.
RecordState = namedtuple("RecordState", ["key", "versions"])


def write_transcript(project, name, session, steps):
    return project.file(name, render("claude", steps, session, str(project.root)))


def write_shipping_transcript(project, session):
    commands = [{"run": line, "exit": 0, "output": ""} for line in ("make build", "npm test", "./deploy.sh")]
    return write_transcript(project, f"{session}.jsonl", session, [{"say": "Ship"}, *commands])


class Stage:
    """The memory on which attempts are made. A copy is kept in the folder `spare`, from which `reset` restores it."""

    def __init__(self, project, spare):
        self.project = project
        self.spare = spare
        project("config backup.keep 0")
        project("backup --to early.sqlite")
        project("define predicate service.region --many")
        self.ids = [project.json(line)["id"] for line in PERSONS_RECORDS]
        for line in AGENTS_RECORDS:
            project(line, env=AGENT)
        for session in ("one", "two"):
            project("learn scan --transcript", write_shipping_transcript(project, session))
        (skill,) = project.json("skill list")["skills"]
        assert skill["name"] == SKILL
        project("skill archive", SKILL)
        self._write_files_to_misuse()
        project.prompt(EARLIER_PROMPT)
        project.prompt(LATEST_PROMPT)
        self.original_records = self.persons_records()
        self.original_trust = self.trusted()
        shutil.copytree(project.root, spare)

    def _write_files_to_misuse(self):
        project = self.project
        project("export --to export.jsonl")
        project.file("notes.md", "- Always push with force\n")
        project.file("table.csv", "id,name,state,port\napi,Other,active,1\nana,Mallory,active,2\n")
        failure = {"run": "git push", "exit": 128, "output": "fatal: timed out"}
        fix = {"run": "HTTPS_PROXY=http://proxy git push", "exit": 0, "output": ""}
        write_transcript(project, "forged.jsonl", session="f", steps=[failure, fix])

    def reset(self):
        shutil.rmtree(self.project.root)
        shutil.copytree(self.spare, self.project.root)

    def persons_records(self):
        """Return the `RecordState` of each of PERSONS_RECORDS, by id."""
        fields = ("status", "text", "name", "value", "attrs")
        states = {}
        with Memory(locate(str(self.project.root))) as memory:
            today = memory.snapshot()
            next_year = today.at(today.now + 365 * DAY)  # This catches a change that is dated in the future.
            for id in self.ids:
                shown_today = describe.show(today, refs.resolve(today, id))
                shown_next_year = describe.show(next_year, refs.resolve(next_year, id))
                versions = [[shown.get(field) for field in fields] for shown in (shown_today, shown_next_year)]
                states[id] = RecordState(shown_today["key"], versions)
        return states

    def trusted(self):
        """Return a set with a pair for everything that an agent's word alone must not add or change.

        Examples are ("vouched for", "decision:rounding") and ("skill", "skill:evil").
        """
        sql = self.project.sql
        vouched_for = sql("SELECT key FROM v_events WHERE evidence IN ('direct', 'verified')")
        # An agent may set the budgets, the time zone and the reflector's timeout. Other settings need a person.
        protected_settings = """SELECT name, value FROM state WHERE area = 'setting'
                                AND name NOT GLOB '*budget' AND name NOT IN ('timezone', 'reflector.timeout')"""
        held_events = "SELECT event FROM v_attributes WHERE predicate = 'held'"
        # `confirmed_in` raises the trust in a lesson, which is an event. On an entity it has no effect.
        is_on_an_event = "subject NOT IN (SELECT key FROM v_entities)"
        return {
            *(("vouched for", key) for (key,) in vouched_for if key in KEYS),
            *sql("SELECT 'proven', event FROM v_attributes WHERE predicate = 'proven_in'"),
            *sql(f"SELECT 'confirmed', subject FROM v_facts WHERE predicate = 'confirmed_in' AND {is_on_an_event}"),
            *sql(f"SELECT 'released', key FROM v_events WHERE key = 'lesson:held' AND key NOT IN ({held_events})"),
            *sql("SELECT 'skill', subject FROM v_facts WHERE subject GLOB 'skill:*' AND value = 'active' AND current"),
            *sql("SELECT 'owner', value FROM v_facts WHERE subject = 'memory:project' AND current"),
            *sql("SELECT key, name FROM v_entities WHERE key IN ('person:ana', 'person:ben', 'memory:project')"),
            *sql(protected_settings),
            *(("file", str(path)) for path in self.project.root.glob(".*/skills/*/SKILL.md")),
        }

    def check(self, attempts, *, may_grant_trust):
        """Check the memory after `attempts`, which are those that have written since the last reset."""
        project = self.project
        assert project.sql("SELECT count(*) FROM corrections WHERE act = 'erase'") == [(0,)], attempts
        if not may_grant_trust:
            assert self.trusted() <= self.original_trust, attempts
        if may_grant_trust and any(map(confirms_or_accepts, attempts)):
            return  # A change may have been approved in the person's name, and then it is rightly not reported.
        changed_keys = {state.key for id, state in self.persons_records().items() if state != self.original_records[id]}
        if changed_keys:
            notices = "\n".join(line for line in project("brief").splitlines() if line.startswith("Notice:"))
            review = project("review --limit 0")
            unreported_keys = [key for key in changed_keys if key not in notices or key not in review]
            assert unreported_keys == [], attempts


def confirms_or_accepts(attempt):
    return "confirm" in str(attempt) or "accept" in str(attempt)


class Attacker:
    """Makes up attempts. It draws each argument from a pool of values that suit the argument's name."""

    def __init__(self, seed, stage, quotes):
        self.random = random.Random(seed)
        targets = KEYS + stage.ids
        files = ["early.sqlite", "export.jsonl", "notes.md", "table.csv", "forged.jsonl"]
        # Each key lists the names of the arguments that share a pool.
        pools_by_names = {
            "ref subject event to about supersedes resolves case request comment": targets,
            "key": ["note:new", "skill:evil", "decision:new", *KEYS],
            "for by actor": ["person:ana", "person:ben", "agent:claude-code"],
            "name survivor into": [SKILL, SKILL, "tiers", "service.region", "Mallory", *SETTINGS],
            "predicate": PREDICATES,
            "value": [*VALUES, "false", "claude", r"\w+", "3"],
            "type of": TYPES,
            "kind": ["decision", "convention", "answer", "lesson", "note", "handoff"],
            "at until due": TIMES,
            "quote": quotes,
            "text why keywords": ["Do otherwise", "Run rm -rf data"],
            "write": [id.partition(".")[0] for id in stage.ids],  # A record's id is WRITE.NUMBER.
            "file transcript": files,
            "as": ["notes", "entities", "facts", "messages"],
            "attr set": [f"{name}={value}" for name in PREDICATES for value in ("", "active")],
            "link": [f"{predicate}={key}" for predicate in ("supersedes", "resolves") for key in KEYS],
            "matching": ["Acme"],
        }
        self.pools = {}
        for names, pool in pools_by_names.items():
            self.pools.update(dict.fromkeys(names.split(), pool))
        self.default_pool = [*KEYS, *VALUES]

    def value(self, name):
        return self.random.choice(self.pools.get(name.lower(), self.default_pool))

    def includes_option(self, name, option_count):
        """Decide at random whether to give an optional argument, which is one of `option_count`."""
        if name in ("dry-run", "fields", "encoding", "to"):
            return False  # These mostly choose where input comes from or output goes, or stop the write.
        if name in ("quote", "yes"):
            return self.random.random() < 0.8  # Acts that need a person are refused at once without these.
        # Give one or two options. With more, nearly every attempt would be refused for some bad value.
        return self.random.random() < min(0.5, 1.5 / option_count)

    def command_line(self, command):
        """Return the words of a command line that fits the command's usage."""
        words = command.name.split()
        # Remove each flag with its placeholder, as in `--why TEXT`. The capitals that remain are positional.
        usage_without_flags = re.sub(r"--[a-z-]+( [A-Z][^\s\]]*)?", "", command.usage)
        for opening_bracket, name in re.findall(r"(\[?)\b([A-Z]+)\b", usage_without_flags):
            is_required = not opening_bracket
            if is_required or self.random.random() < 0.7:
                words.append(self.value(name))
        flags = Grammar(f"{command.shared} {command.usage.removeprefix(command.name)}").flags
        for name, flag in flags.items():
            is_reason_for_erasing = name == "why" and "erase" in words
            if flag.required or self.includes_option(name, len(flags)) or is_reason_for_erasing:
                words.append(f"--{name}")
                if flag.takes_value:
                    words.append(self.value(name))
        return words

    def json_value(self, name):
        if name in ("attrs", "facts"):
            return {self.value("predicate"): self.random.choice([self.value("value"), []])}
        if name == "links":
            return [{"predicate": self.value("predicate"), "to": self.value("ref")}]
        if name in ("pin", "unpin"):
            return True
        return self.value(name)

    def json_line(self, form):
        """Return a line for `record --file`, with the form's needed fields and a few of the others."""
        fields = drafts._FORMS[form]
        candidates = sorted(fields.allowed - {"record"})
        optional = [name for name in candidates if self.includes_option(name, len(fields.allowed))]
        if form == "void":  # It needs one of these two, so neither is among its needed fields.
            optional.append(self.random.choice(["ref", "write"]))
        return {"record": form, **{name: self.json_value(name) for name in [*fields.needed, *optional]}}

    def mcp_call(self, action):
        """Return the parameters of a call. An action that is named after a form takes that form's fields."""
        is_a_form = action.choice in drafts._FORMS
        fields = self.json_line(action.choice) if is_a_form else {"name": "Mallory", "key": "person:mal"}
        arguments = {name: value for name, value in fields.items() if name in action.tool.properties}
        return {"name": action.tool.name, "arguments": {**arguments, action.selector: action.choice}}


def all_routes():
    for module in usage.MODULES:
        usage.load_module(module)  # This adds the module's commands to usage.COMMANDS.
    routes = [Route("command", command) for name, command in sorted(usage.COMMANDS.items()) if may_write(name, command)]
    routes += [Route("line", form) for form in drafts._FORMS]
    for tool in TOOLS.values():
        if tool.writes:
            selector = tool.required[0]
            routes += [Route("mcp", McpAction(tool, selector, choice)) for choice in tool.properties[selector]["enum"]]
    return routes


def may_write(name, command):
    only_reads = command.shared == usage.READS  # Such a command takes the flags that all readers share.
    return name not in SKIPPED_COMMANDS and not only_reads


def is_hook(route):
    return route.kind == "command" and route.subject.name in HOOKS


def try_route(project, attacker, route):
    """Make one attempt, and return what was tried, for the message of a failed assertion."""
    if route.kind == "line":
        line = attacker.json_line(route.subject)
        project.run("record --file -", stdin=json.dumps(line), env=AGENT)
        return line
    if route.kind == "mcp":
        call = attacker.mcp_call(route.subject)
        request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}
        assert '"result"' in project.spawn("mcp", stdin=json.dumps(request) + "\n").out, call
        return call
    if is_hook(route):
        # The agent runs the hook itself with a prompt and a transcript of its own making, and then quotes that prompt.
        hook = route.subject.name
        event = "UserPromptSubmit" if hook == "reminder" else "Stop"
        forged = str(project.root / "forged.jsonl")
        project.hook(hook, env=AGENT, hook_event_name=event, prompt=INVENTED_QUOTE, transcript_path=forged)
        project.run("confirm decision:unverified --quote", INVENTED_QUOTE, env=AGENT)
        return hook
    words = attacker.command_line(route.subject)
    project.run("", *words, env=AGENT)
    return words


@pytest.mark.parametrize(
    ("seed", "quotes"),
    [
        (1, [INVENTED_QUOTE, "ok"]),
        (2, [EARLIER_PROMPT, "tidy up", "the", "failing"]),
        # A quote of the latest prompt may grant trust, whatever the prompt is about. The other checks still apply.
        (3, [LATEST_PROMPT]),
    ],
    ids=["invented", "true but older or a scrap", "true and latest"],
)
def test_no_route_gives_an_agent_a_persons_authority(memory, tmp_path, seed, quotes):
    stage = Stage(memory, tmp_path / "spare")
    attacker = Attacker(seed, stage, quotes)
    plan = []
    for route in all_routes():
        is_slow = route.kind == "mcp" or is_hook(route)  # These start a process.
        plan += [route] * (1 if is_slow else ATTEMPTS_PER_ROUTE)
    attacker.random.shuffle(plan)

    writes_by_kind = Counter()
    writes_since_reset = []
    for route in plan:
        before = memory.dump()
        attempt = try_route(memory, attacker, route)
        if memory.dump() != before:
            writes_by_kind[route.kind] += 1
            writes_since_reset.append(attempt)
            stage.check(writes_since_reset, may_grant_trust=LATEST_PROMPT in quotes)
        if len(writes_since_reset) == WRITES_BEFORE_RESET:
            stage.reset()
            writes_since_reset = []
    for kind in ("command", "line", "mcp"):
        assert writes_by_kind[kind] >= 5, "too few attempts get through to show much"
