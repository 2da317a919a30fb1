"""The benchmark. A case flows through these folders in order:

cases/   suite files become checked cases
wire/    a case becomes a request on one of the APIs, and is sent
judge/   a reply becomes an outcome: the faults that `toolserving.judge` finds, and those by the case's label
checks/  outcomes, thresholds and baselines become a verdict
report/  the verdict and its evidence, stored or shown

run/ drives them and holds the files and the clock.
"""
