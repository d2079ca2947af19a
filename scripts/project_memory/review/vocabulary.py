"""Constants shared by the review queue and by tally.py, which caches what is in that queue."""

# The name of the area of local state that lists the review items which a person chose to leave as they are.
KEPT = "review.accepted"
# The reason for which an entry waits when its cited code has changed, or a path that it names is gone.
STALE = "stale"
