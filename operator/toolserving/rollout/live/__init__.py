"""What real traffic says of a revision, from the counters of the judge in its pods. No I/O, and no rollout's state.

counts.py     a pod's `/metrics` as numbers
readings.py   what the operator knows of one running engine
record.py     all that a revision's pods have counted, and the ConfigMap that keeps it
books.py      the records and readings of one resource, for one plan
adapters.py   the part of those counts that belongs to each LoRA adapter
evidence.py   tests that stay valid however often they are made
relays.py     leaves out a peer that speaks for other callers, since it may have made them up
findings.py   what those tests and the gate's floors say of a revision or a pod
pairs.py      what two revisions made of the same requests, in shadow
"""
