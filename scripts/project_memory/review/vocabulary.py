"""The names that both the queue and its tally use."""

# An area of local state. It lists the items, by reason and record id, that a person chose to leave as they are.
KEPT = "review.accepted"
# The reason for which an entry waits when its cited code has changed, or a path that it names is gone.
STALE = "stale"
