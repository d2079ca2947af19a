"""Named questions that features ask of the records, a module for each subject.

For the conventions of the SQL, see "Reading the SQL" in docs/architecture.md.
"""
