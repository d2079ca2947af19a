"""Sample code for entries to cite, and helpers that ask the memory about those citations."""

from support.project import git

NET = "def net(lines):\n    prices = [line.price for line in lines]\n    return sum(prices)\n"
TAX = "def tax(lines):\n    rate = rate_for(lines)\n    amounts = rounded(lines, rate)\n    return sum(amounts)\n"
GROSS = "def gross(lines):\n    return net(lines) + tax(lines)\n"
BILLING = f"{NET}\n\n{TAX}\n\n{GROSS}"  # TAX is on lines 6-9.
EDITED = BILLING.replace("rate_for(lines)", "flat_rate()")


def commit(project):
    git(project.root, "add", "-A")
    git(project.root, "commit", "-qm", "Change", "--allow-empty")


def places(project, key="note:tax", **options):
    """Return an entry's citations, each as a tuple of the values that `show` gives for it."""
    return [tuple(place.values()) for place in project.json("show", key, **options)["citations"]]


def waiting(project):
    """Return the reason and the key of each item that waits for review."""
    return [(item["reason"], item["key"]) for item in project.json("review")["items"]]
