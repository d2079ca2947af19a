"""What leaves a copy, and what does not."""

import json

import pytest

from project_memory.mcp.tools import TOOLS
from support.programs import use_recent_git
from support.project import AGENT, git
from support.team import FOLDER, Clone, exchange


def test_nothing_leaves_before_share_and_a_dry_run_says_what_would(team):
    ana = team.ana
    ana("record decision 'Use pnpm' --key decision:pnpm")
    ana("record preference 'Short answers'")
    before = ana.dump()
    preview = ana.json("share --all --dry-run")
    assert "decision:pnpm" in preview["keys"]
    assert preview["private"] == {"preference": 1}
    assert "nothing to sync" in ana.refused("sync")
    assert "only a person" in ana.refused("share --all", env=AGENT)
    assert ana.dump() == before
    assert not (ana.root / FOLDER).exists()


def test_a_file_says_what_was_decided_by_whom_why_and_what_it_replaces(ben):
    before = set(ben.team_files())
    ben("record decision 'Round half to even' --why 'Auditors expect it' --supersedes decision:rounding")
    (file,) = set(ben.team_files()) - before
    for expected in ("Round half to even", "Auditors expect it", "person:ben", "supersedes", "decision:rounding"):
        assert expected in file.read_text()


def test_private_kinds_sessions_and_paths_stay(team, ana, home):
    ana("define event-type ping --high-volume")
    for line in (
        "record preference zqhidden1",
        "record handoff zqhidden2",
        "record note zqhidden3 --private",
        "record event message zqhidden4",
        "record event ping zqhidden5",
        "record observation service:api load zqhidden6",
        "record fact service:api secret_plan zqhidden7 --private",
    ):
        ana(line)
    session = {**AGENT, "CLAUDE_CODE_SESSION_ID": "zqhidden8"}
    ana("record lesson zqhidden9", env=session)
    ana(f"record note 'See {ana.root}/docs and {home}/notes' --source /srv/zqhidden10/notes.md", env=session)
    ana("record event deploy Shipped --session zqhidden11")
    text = ana.team_text()
    assert "zqhidden" not in text
    assert str(team.folder) not in text
    assert "See ./docs and ~/notes" in text
    assert "Shipped" in text


def test_one_write_may_be_shared_in_parts(ana, ben):
    ana.load(
        {"record": "preference", "key": "preference:tabs", "text": "Tabs please"},
        {"record": "note", "key": "note:both", "text": "For all", "about": ["preference:tabs"]},
    )
    exchange(ana, ben)
    assert "tabs" not in ana.team_text().lower()
    assert ben.json("show note:both")["id"] == ana.json("show note:both")["id"]
    ana("share preference:tabs")
    exchange(ana, ben)
    assert ben.rows("list note --column about") == [["preference:tabs"]]


def test_share_alone_publishes_no_older_record_and_says_what_that_holds_back(team):
    ana = team.ana
    ana("record entity service:old Old")
    ana("record note 'From before'")
    ana("share")
    assert "share service:old" in ana.run("record fact service:old port 80").err
    assert "service:old" not in ana.team_text()
    ana("share service:old")
    assert "value: 80" in ana.team_text()
    assert "From before" not in ana.team_text()


def test_an_amendment_of_a_private_amendment_stays_private(ana):
    ana("amend decision:rounding 'Round zqhidden' --private")
    assert "follows a private one" in ana.run("amend decision:rounding --why Other").err
    assert "zqhidden" not in ana.team_text()


def test_a_lesson_leaves_once_a_person_accepts_it(ana):
    ana("record lesson 'Start the VPN first' --key lesson:vpn", env=AGENT)
    assert "VPN" not in ana.team_text()
    ana("review accept lesson:vpn")
    assert "Start the VPN first" in ana.team_text()


def test_a_secret_is_masked_when_publishing_whatever_was_stored(team):
    team.ana("record note 'The code is ACME-1234'")
    team.ana("config redact.patterns 'ACME-[0-9]+'")
    team.ana("share --all")
    assert "The code is [redacted" in team.ana.team_text()


def test_mcp_can_keep_a_record_private(ana):
    for private, text in ((True, "zqhiddenmine"), (False, "For all")):
        line = TOOLS["record"].command_line({"kind": "note", "text": text, "private": private})
        ana("", *line.argv, stdin=line.piped)
    assert "zqhiddenmine" not in ana.team_text()
    assert "For all" in ana.team_text()


def test_a_private_write_stays_private_through_an_export(team, tmp_path):
    team.ana("record note zqhiddenmine --private")
    other = team.clone("laptop")
    other("import -", stdin=team.ana.spawn("export").out)
    other("share --all")
    assert "zqhiddenmine" not in other.team_text()


def test_a_branch_gets_the_files_that_its_own_need(team, ana):
    git(ana.root, "checkout", "-qb", "one")
    ana("record entity service:queue Queue")
    ana.commit()
    git(ana.root, "checkout", "-qb", "two", "main")
    ana("record fact service:queue port 5672")
    ana.push()
    assert team.join("cat").json("show service:queue")["facts"] == {"port": 5672}


def test_joining_makes_records_the_joiners_own(ana, ben):
    assert ben("config me").strip() == "person:ben"
    assert ana("config me").strip() == "person:ana"
    ben("record decision 'Use pnpm' --key decision:pnpm")
    exchange(ben, ana)
    assert ana.json("show decision:pnpm")["by"] == "person:ben"
    assert "not a person" in ben.refused("config me service:api")


def test_an_agent_does_not_join_or_take_a_branch_on_its_own(team, ana):
    clone = team.clone("cat")
    assert "only a person" in clone.refused("init --name Cat --key person:cat", env=AGENT)
    assert "only a person" in clone.refused("sync", env=AGENT)
    assert "only a person" in ana.refused("sync --branch", env=AGENT)


def test_a_pull_request_changes_nothing_until_it_is_taken(ana, ben):
    git(ben.root, "checkout", "-qb", "proposal")
    ben("record decision 'Use yarn' --key decision:yarn")
    ben.commit()
    git(ben.root, "push", "-q", "origin", "proposal")
    git(ana.root, "fetch", "-q")
    git(ana.root, "checkout", "-q", "proposal")
    counts = ana.json("sync")
    assert [counts[name] for name in ("published", "taken", "waiting", "conflicts")] == [0, 0, 1, 0]
    assert "nothing is called" in ana.refused("show decision:yarn")
    assert ana.json("sync --branch")["taken"] == 1
    assert ana.json("show decision:yarn")["text"] == "Use yarn"


def test_a_missing_file_deletes_nothing_and_stopping_stops(ana, ben):
    git(ben.root, "rm", "-rq", FOLDER)
    ben.push()
    ana.sync()
    ana("config sharing false")
    ana("record note 'After stopping'")
    assert ana.json("show decision:rounding")["status"] == "current"
    assert not ana.team_files()


@pytest.mark.parametrize(
    "text", ["a " * 300, "x" * 500, "語" * 300, "one\r\n\n    |two\u202e\u2028", "a" + " " * 400 + "b", '\\"' * 200]
)
def test_any_text_travels_unchanged_even_with_windows_line_ends(team, ana, text):
    ana.load({"record": "note", "key": "note:odd", "text": text})
    for path in ana.team_files():
        assert max(map(len, path.read_bytes().split(b"\n"))) <= 115
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    ana.push()
    assert team.join("cat").json("show note:odd")["text"] == ana.json("show note:odd")["text"]


def test_every_kind_of_definition_and_value_travels(team, ana):
    process = {"steps": ["new", "done"], "moves": [{"from": "new", "to": "done"}]}
    ana("define process refund", ana.file("refund.json", json.dumps(process)))
    ana("define predicate tags --many")
    ana("define predicate size --type number --allowed 1")
    ana("record event deploy One --attr cost=19.90 --attr ok=true --attr day=2026-01-02 --attr on=service:api")
    ana("record action Renew --due 'in 2 weeks' --for person:ana --pin")
    ana("record fact service:api big 12345678901234.5e3")
    ana("define state health --of deploy --when 'good: ok = true'")
    ana("define recipe costly --param over:number=10 -- list deploy --where 'cost > {over}'")
    ana("process start refund")
    ana.push()
    cat = team.join("cat")
    assert cat.json("sync")["waiting_files"] == []
    for question in ("run costly", "list refund", "list deploy --column health", "pending"):
        assert cat.json(question) == ana.json(question)


def test_joining_with_a_memory_of_ones_own_keeps_it_private_and_the_teams_project_as_it_is(team):
    cat = team.clone("cat")
    cat("init --name Cat --key person:cat --project mine")
    cat("record note zqhiddenold")
    ana = team.share().ana
    cat.pull()
    cat("init --name Cat --key person:cat")
    cat("record decision 'Of Cat' --key decision:cat")
    assert "zqhiddenold" not in cat.team_text()
    cat("share --all")
    exchange(cat, ana)
    assert ana.json("show decision:cat")["by"] == "person:cat"
    assert ana.rows("list memory --column name --column owner") == [["billing", "person:ana"]]


def test_a_read_after_a_pull_says_what_it_lacks_and_the_brief_takes_it_in(ana, ben):
    ana.push()
    assert not ana.run("recall pnpm").err  # Her own commit has moved the branch, but nothing has arrived.
    ben("record decision 'Use pnpm' --key decision:pnpm")
    ben.push()
    ana.pull()
    assert "lacks 1 file from the team" in ana.run("recall pnpm").err
    assert "Use pnpm" in ana("brief")
    assert not ana.run("recall pnpm").err


def test_sharing_that_is_off_is_named_by_doctor_and_sync_says_that_it_resumes(ana):
    assert "sharing is off" not in ana.run("doctor").out
    ana("config sharing false")
    assert "sharing is off" in ana.run("doctor").out
    assert "sharing is now on" in ana.run("sync").err
    assert not ana.run("sync").err


@pytest.mark.parametrize("ref_format", ["files", "reftable"])
def test_the_default_branch_is_found_on_a_remote_of_any_name(monkeypatch, team, ana, ref_format):
    use_recent_git(monkeypatch, team.folder)
    git(team.folder, "clone", "-q", "--origin", "company", f"--ref-format={ref_format}", team.remote, "cat")
    cat = Clone(team.folder / "cat", repository=False)
    cat("init --name Cat --key person:cat")
    ana("record decision 'Use pnpm' --key decision:pnpm")
    ana.push()
    git(cat.root, "fetch", "-q")
    assert cat.json("sync")["taken"] == 1
    assert "Use pnpm" in cat("show decision:pnpm")
