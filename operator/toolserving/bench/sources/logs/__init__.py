"""Reads request logs, whoever wrote them, as conversations in chat form."""
