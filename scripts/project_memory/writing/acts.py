"""Lists every act that needs a person, and refuses an agent that attempts one without the person's backing.

A person who runs the program may do all of them. What an agent needs from the person is one of the four levels below.
"""

from __future__ import annotations

from collections.abc import Iterable

from project_memory import invocation
from project_memory.model.errors import NotAllowed
from project_memory.writing.caller import Caller

# The agent gives any quote. A quote that is not found in what the person typed is marked unverified.
QUOTED = "quoted"
# The agent quotes the person's latest prompt. This level is for acts that grant trust.
LATEST = "latest"
# The person types a phrase that is made for exactly this act. This level is for acts that cannot be undone.
PHRASE = "phrase"
# The person must run the command themselves. This level is for changes to the program's own state.
IN_PERSON = "in person"

# The characters of the code in a phrase such as "erase 7kq2mx4d". Those that look alike are left out.
_CODE_LETTERS = "23456789abcdefghjkmnpqrstuvwxyz"
_CODE_LENGTH = 8


class Act:
    """Something that only a person can do.

    `needs` is one of the four levels, and `wording` completes "only a person can ...". An act that needs a phrase also
    has a `preview` of what it would do, and a `digest` of what it would affect. `narrowed_to` sets both.
    """

    __slots__ = ("digest", "needs", "preview", "wording")

    def __init__(self, needs: str, wording: str, preview: str = "", digest: str = "") -> None:
        self.needs = needs
        self.wording = wording
        self.preview = preview
        self.digest = digest

    def of(self, subject: str) -> Act:
        """Return this act with the `{}` of its wording filled in."""
        return Act(self.needs, self.wording.format(subject))

    def narrowed_to(self, preview: str, details: Iterable[object]) -> Act:
        """Return this act narrowed to one occasion, such as the erasure of particular records.

        `preview` completes "it would ...". The phrase is made from `details`, so it allows no other occasion.
        """
        from hashlib import sha256  # Slow to load, and seldom needed.

        digest = sha256()
        for detail in details:
            digest.update((ascii(detail) + "\n").encode())
        return Act(self.needs, self.wording, preview, digest.hexdigest())

    def phrase(self, caller: Caller) -> str:
        """Return what the person types to allow this act on this memory, such as "erase 7kq2mx4d"."""
        from hashlib import sha256

        identity = ascii([caller.location.path, self.wording, self.digest])
        hashed = sha256(identity.encode()).digest()
        code = "".join(_CODE_LETTERS[byte % len(_CODE_LETTERS)] for byte in hashed[:_CODE_LENGTH])
        verb, _, _ = self.wording.partition(" ")
        return f"{verb} {code}"


# The comment on an act says what its `{}` stands for, or what it covers.
# `authority.belongs_to_a_person` says which records are a person's own.
MAKE_ENTRY = Act(QUOTED, "make a {}")  # A decision, convention or preference.
DEFINE = Act(QUOTED, "define a {}")  # A rule or process.
ANSWER = Act(QUOTED, "answer {}")  # A question that waits on a person.
AMEND = Act(QUOTED, "amend {}")  # A person's own entry or question, or an entry that supersedes or resolves it.
CHANGE_FACTS = Act(QUOTED, "change {}")  # The facts or links of a person's own entry.
END = Act(QUOTED, "end {}")  # Close, retire, supersede or resolve a person's own record or question.
GIVE_ROLE = Act(QUOTED, "give {} a role")  # The person who gets the role.
RETRACT = Act(QUOTED, "retract a fact")
VOID = Act(QUOTED, "void a record")
# This act grants trust, but it cannot need LATEST: no prompt is recorded until the memory is accepted.
JOIN = Act(QUOTED, "accept the memory that came with this repository")

CONFIRM = Act(LATEST, "confirm a record")
PROMOTE = Act(LATEST, "promote a record")
ACCEPT_IN_REVIEW = Act(LATEST, "accept in review")
CHANGE_SETTING = Act(LATEST, "set {}")  # Most settings. `maintenance.configure` has the exceptions.
CHANGE_IDENTITY = Act(LATEST, "change {}")  # The project's name, purpose or owner, or a person's name.
GIVE_AGENT_A_ROLE = Act(LATEST, "give {} a role")  # An agent, or any other actor that is not a person.
SHARE = Act(LATEST, "share records with the team")
TAKE_BRANCH = Act(LATEST, "take in files that are not merged")
REDATE = Act(LATEST, "redate writes")
# Redefining a predicate that holds several values, so that all but one of them go out of force.
HIDE_VALUES = Act(LATEST, "make {} hold one value")
REWORD_LEARNED = Act(LATEST, "change {}, which sessions have proven")  # A lesson.
SET_GUARD = Act(LATEST, "set a guard")
LIFT_GUARD = Act(LATEST, "lift or change the guard {}")  # Its key. `writing.guards` detects such a change.
CURATE_SKILL = Act(LATEST, "{}")  # Worded where it is used: restore, pin or unpin a skill, or remove a pinned one.
ACTIVATE_HARMFUL_SKILL = Act(LATEST, "activate a skill that destroys something or runs a download")

ERASE = Act(PHRASE, "erase")
RESTORE_BACKUP = Act(PHRASE, "restore a backup")
IMPORT_EXPORT = Act(PHRASE, "import an export")
CHANGE_PRIVACY = Act(PHRASE, "set {}")  # Choose a reflector, or change redaction.

WRITE_STATE = Act(IN_PERSON, "write {}, which is the program's own")  # `writing.reserved` says what that covers.
NAME_TRANSCRIPT = Act(IN_PERSON, "learn from a transcript that no host keeps")


def require_person(caller: Caller, act: Act, quote: str | None, command: str = "") -> str | None:
    """Refuse an act that no person backs as strongly as it needs. Return the words that back it, if any do.

    `command` is what the person could run themselves instead, such as "confirm KEY".
    """
    if not caller.agent:
        return quote
    problem = f"only a person can {act.wording}"
    terminal_hint = "they can run it in their own terminal"
    if command:
        terminal_hint += f": {invocation.command()} {command}"

    if act.needs == QUOTED:
        if not quote:
            raise NotAllowed(problem, "give their literal words with --quote, and if they have not said so, ask")
        return quote
    if act.needs == LATEST:
        if not quote:
            raise NotAllowed(f"{problem}, and it has no --quote of their words", f"ask them, or {terminal_hint}")
        if not caller.has_just_said(quote):
            raise NotAllowed(
                f"{problem}, and that quote is not from their latest prompt", f"ask them, or {terminal_hint}"
            )
        return quote
    if act.needs == PHRASE:
        if not act.digest:  # If `narrowed_to` has not been called, tie the phrase to the command line.
            act = act.narrowed_to(preview=f"run: {command}", details=[command])
        return _require_phrase(caller, act, terminal_hint)
    raise NotAllowed(problem, terminal_hint)


def _require_phrase(caller: Caller, act: Act, terminal_hint: str) -> str:
    phrase = act.phrase(caller)
    if not caller.has_just_typed_phrase(phrase):
        raise NotAllowed(
            f"only a person can {act.wording}, so nothing was done. It would {act.preview}",
            f'show them this, and if they agree, have them reply "{phrase}" and then run it again; or {terminal_hint}',
        )
    return phrase
