"""Stores records. Other packages use `writer.Writer`, and `acts`, which lists the acts that need a person.

`Writer.add` hands a draft to the module in `forms/` that stores its form. That module takes it through the stages:

1. resolve (`resolver`): refs become nodes, and the names of types and predicates become ids.
2. type (`slots`): each value is read as its predicate's kind.
3. authorise (`attribution`, `rules`): who says it, whether the act needs a person, and whether a rule forbids it.
4. append (`appender`): rows are buffered and inserted. A draft that repeats a stored record appends nothing.

Each stage redacts (`cleaner`) the text that it reads, so a repeat is judged by what would be stored.
Calls go one way only: from the writer to the forms, and from the forms to the stages.
"""
