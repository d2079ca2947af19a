"""Questions about the records: paths compiled to SQL, and the history of one record or period.

A `list` or `aggregate` question passes through these modules, in this order:

    question      holds the flags as they were written
    syntax        parses each flag's text into the classes of `tree`
    rows          builds the FROM and WHERE, and asks `expressions` for the SQL of each condition
    expressions   compiles functions, arithmetic and derived states, and hands each path to `paths`
    paths         decides what each name in a path means for the types reached so far
    steps         writes the join for one step; the joins add up to a `routes.Route`
    conditions    compares the end of a route with the values that the user gave
    listing or aggregation   puts the statement together, runs it, and returns a `question.Table`

In the SQL, `n` is the question's row, `t1`, `t2`... are the tables that paths join, and `:p0`, `:p1`... are the user's
values. The other conventions are under "Reading the SQL" in docs/architecture.md.
"""
