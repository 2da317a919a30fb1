"""A package, so that its sandbox ends with the last story and does not idle through the other tests."""
