"""Constants shared by the review queue and by tally.py, which caches what is in that queue."""

# A person may choose to leave a review item as it is. Such items are listed in local state, in the area of this name.
KEPT = "review.accepted"
# One of the reasons for review: the entry's cited code has changed, or a path that it names is gone.
STALE = "stale"
