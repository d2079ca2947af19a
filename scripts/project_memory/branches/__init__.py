"""Works out whether the Git branch on which an entry was recorded has been merged into the default branch.

Other packages use `labels.Branches`. A branch's "tips" are its newest commits: the local one, and one for each remote.
"""
