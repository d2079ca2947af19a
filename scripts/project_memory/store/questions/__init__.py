"""Named questions that features ask of the records, a module for each subject.

The SQL here has a few conventions. `snapshot.select` calls its table `r`. Methods such as `snapshot.live` and
`snapshot.is_counted` return SQL conditions, which store/inforce.py defines. A `+` before a column keeps SQLite from
using an index on it, and CROSS JOIN makes it read the tables in the order written.
"""
