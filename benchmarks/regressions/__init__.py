"""A faulty server for each public report of a broken agent, and the default gate run against each."""
