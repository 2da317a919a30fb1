"""The judge's faults, under the name by which the benchmark knows them."""

from toolserving.judge.faults import CORRECTNESS, INTEGRITY, SCHEMA, TRIGGER, Fault, Kind, Rename

__all__ = ["CORRECTNESS", "INTEGRITY", "SCHEMA", "TRIGGER", "Fault", "Kind", "Rename"]
