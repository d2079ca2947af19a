"""Search: keeps the index, and ranks the records that match a query or a prompt.

A search passes through these modules, in this order:

    tokens     splits text into the stemmed words that `index` stores
    terms      makes a `Term` of each word of the query, and finds how rare it is in this memory
    postings   reads from the index which nodes hold each term
    ranking    reads the most promising of those nodes, and scores each as a `Candidate`
    hits       replaces superseded candidates with their successors, and keeps the best as `Hit`s

Three modules run these steps. `search` does so for the command `recall`, `offers` to find the records that bear on a
prompt, and `similar` to find the entries that resemble a new one.
"""
