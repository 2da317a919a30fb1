"""Whether a cluster can run a resource. Every check is a pure function of what `toolserving doctor` has read."""
