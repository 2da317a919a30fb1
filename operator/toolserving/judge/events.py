"""Server-sent events, from bytes that may be cut anywhere."""

import codecs


class Events:
    def __init__(self) -> None:
        self._line: list[bytes] = []
        self._data: list[bytes] = []
        self._after_return = False

    def feed(self, block: bytes) -> list[bytes]:
        """The data of each event that this block completes."""
        if not block:
            return []
        if self._after_return:
            block = block.removeprefix(b"\n")
        self._after_return = block.endswith(b"\r")
        if b"\r" in block:
            block = block.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        if not (self._line or self._data) and block.endswith(b"\n\n"):
            # Nearly always the block is whole events of one line each, or one event with a line that names it.
            if block.startswith(b"data:"):
                whole = block[5:-2].split(b"\n\ndata:")
                if block.count(b"\n") == 2 * len(whole):
                    return whole
            elif block.startswith(b"event:") and block.count(b"\n") == 3:
                return block[:-2].split(b"\ndata:")[1:]
        *lines, rest = block.split(b"\n")
        if lines and self._line:
            lines[0] = b"".join([*self._line, lines[0]])
            self._line.clear()
        if rest:
            self._line.append(rest)

        events, data = [], self._data
        for line in lines:
            if not line:
                if data:
                    events.append(b"\n".join(data))
                    data.clear()
            elif line.startswith(b"data:"):
                data.append(line[5:])
            elif line.startswith(codecs.BOM_UTF8 + b"data:"):
                data.append(line[8:])
        return events

    def close(self) -> list[bytes]:
        """A last event that no blank line followed."""
        return self.feed(b"\n\n\n")
