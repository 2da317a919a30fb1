"""Could an ordinary client run this reply's calls? Nothing is repaired or coerced, and there is no I/O.

    api = APIS["messages"]
    stream = api.stream()
    stream.feed(block, now)                  # for each block of bytes; or `api.read_body(body)`
    judge(api.read_request(body), stream.reply(), violations).faults

This package also runs inside vLLM's pods, on Python 3.10 or later. So its imports are relative, and it needs only
what vLLM itself does: msgspec, jsonschema and regex.
"""
