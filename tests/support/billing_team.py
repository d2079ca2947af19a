"""Five months of a made-up team's memory, as Ana's clone has it."""

from support.code import BILLING, EDITED
from support.project import AGENT, git
from support.team import Team, exchange


def build(folder, clock):
    """Play out the five months, and return Ana's clone."""
    clock.set("2026-01-12T09:30:00")
    team = Team(folder)
    ana = team.ana
    ana("record entity memory:project billing --text 'Invoices and payments for the web shop'")
    ana.file("src/billing.py", BILLING)
    ana.file("src/retry.py", "def backoff(attempt):\n    return min(60, 2 ** attempt)\n")
    ana.file("src/legacy.py", "def by_fax(invoice):\n    return send(invoice)\n")
    ana("record decision 'Round half up' --key decision:half-up --why 'It is what the old shop did'")
    ana("record decision 'Send invoices from a nightly cron job' --key decision:cron")
    ana("record convention 'Keep pull requests small' --key convention:small")
    ana("record entity service:api 'Billing API'")
    ana("record fact service:api host eu-west-1")
    team.share()
    ben = team.join("ben")
    mei = team.join("mei")
    _record_everyday_work(clock, ana, ben, mei)
    exchange(ana, ben, mei)
    _disagree(clock, ana, ben, mei)
    exchange(ana, ben, mei)
    _work_alone(clock, ana)
    return ana


def _record_everyday_work(clock, ana, ben, mei):
    clock.set("2026-02-03T14:10:00")
    ben(
        "record decision 'Install packages with pnpm, never npm' --key decision:pnpm --command 'npm install' --guard",
        *("--why", "Two lockfiles broke the January release"),
    )
    clock.set("2026-02-24T11:00:00")
    mei(
        "record decision 'Tax is worked out per line, then summed' --key decision:tax --cite src/billing.py:6-9",
        *("--why", "The tax office checks each line"),
    )
    mei("record note 'Retries back off to one minute at most' --key note:retry --cite src/retry.py:1-2")
    mei("record note 'Two customers still get invoices by fax' --key note:fax --cite src/legacy.py:1-2")
    clock.set("2026-03-10T16:45:00")
    ana(
        "record decision 'Round half to even' --key decision:even --supersedes decision:half-up",
        *("--why", "The auditors found a drift of 14 euros a month", "--quote", "use bankers' rounding from now on"),
    )
    clock.set("2026-04-02T10:20:00")
    ben("record fact service:api host eu-central-1 --why 'Customer data has to stay in Germany'")
    ben("record lesson 'Start Postgres before the integration tests' --key lesson:db --command pytest")
    clock.set("2026-04-20T13:05:00")
    ana("record note 'The payment provider sends each webhook up to three times' --key note:webhooks", env=AGENT)
    mei("record action 'Renew the signing certificate' --key action:cert --for person:mei --due 2026-06-01")
    ben("record question 'Do credit notes need a number range of their own?' --key question:range")


def _disagree(clock, ana, ben, mei):
    """Make two conflicts: decision:cron is superseded twice, and convention:small is amended twice."""
    clock.set("2026-05-19T09:15:00")
    ben("confirm note:webhooks")
    ben(
        "record decision 'Send invoices from a Redis queue' --key decision:redis --supersedes decision:cron",
        *("--why", "We already run Redis for sessions"),
    )
    ana("amend convention:small 'Keep pull requests under 400 lines'")
    clock.set("2026-05-20T15:40:00")
    mei(
        "record decision 'Send invoices from an outbox table' --key decision:outbox --supersedes decision:cron",
        *("--why", "An invoice and its job are then saved in one transaction"),
    )
    mei("amend convention:small 'Keep pull requests to one change each'")


def _work_alone(clock, ana):
    """Give Ana private entries, a decision on an unmerged branch, and two entries whose cited code has changed."""
    clock.set("2026-06-09T10:00:00")
    ana("record preference 'Show me the diff before you commit' --key preference:diff")
    ana("record note 'Ask about the provider contract before July' --key note:contract --private")
    ana.commit()
    git(ana.root, "switch", "-q", "-c", "pdf-cache")
    ana.file("src/cache.py", "CACHE = {}\n")
    ana("record decision 'Cache rendered PDFs for a day' --key decision:pdf")
    ana.commit()
    git(ana.root, "switch", "-q", "main")
    ana.file("src/billing.py", EDITED)
    (ana.root / "src/legacy.py").unlink()
    clock.set("2026-06-15T12:00:00")
    ana("record handoff 'Credit notes render. Next: number them, then the export.' --key handoff:credit", env=AGENT)
