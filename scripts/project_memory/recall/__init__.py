"""Search: keeps the index, and ranks the records that match a query or a prompt.

A search passes through these modules, in this order:

    tokens     splits text into the stemmed words that `index` stores
    terms      makes a `Term` of each word of the query, and finds how rare it is in this memory
    postings   reads from the index which nodes hold each term
    ranking    reads the most promising of those nodes, and scores each as a `Candidate`
    hits       replaces superseded candidates with their successors, and keeps the best as `Hit`s

`search` runs these steps for the command `recall`. `offers` runs them for the reminder beside a prompt, and `similar`
for the receipt of a new entry.
"""
