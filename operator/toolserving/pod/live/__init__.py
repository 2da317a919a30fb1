"""Judges the replies that users get, with the gate's own judge, and counts the results on vLLM's `/metrics`.

middleware.py   sees each request and reply go by
exchange.py     reads them, and makes a `Tally` of the judgement
excuses.py      says when a fault is the client's doing
senders.py      says who sent a request
counters.py     the counters; `metrics.py` has their names, which the operator reads
shadow.py       sends the candidate copies of requests
"""
