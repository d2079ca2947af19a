"""Works out whether the Git branch on which an entry was recorded has been merged into the default branch.

The entry point is the class `Branches`, in `labels`.

A "tip" is the commit that a branch points at. A branch can have several: one in this clone, and one on each remote.
"""
