"""Native histograms in the form that Prometheus's remote write takes: protobuf inside snappy."""

import struct


def native_histograms(window, *series):
    """Each series is its labels and its requests a second. All take from 64 to 128 units, 100 on average."""
    times = range(int(window.start.timestamp()), int(window.end.timestamp()) + 1, 60)
    body = b""
    for labels, rate in series:
        named = (_part(1, _part(1, key.encode()) + _part(2, labels[key].encode())) for key in sorted(labels))
        samples = (_part(4, _histogram(rate * (at - times[0] + 60), at)) for at in times)
        body += _part(1, b"".join((*named, *samples)))
    # Snappy allows a block that is one uncompressed literal.
    return _varint(len(body)) + b"\xfc" + struct.pack("<I", len(body) - 1) + body


def _histogram(count, at):
    """Signed numbers are doubled on the wire. Bucket 7 ends at 2 to the 7th."""
    total = b"\x19" + struct.pack("<d", 100 * count)
    bucket = _part(11, _number(1, 2 * 7) + _number(2, 1)) + _number(12, 2 * count)
    return _number(1, count) + total + _number(6, 0) + bucket + _number(15, 1000 * at)


def _part(field, content):
    return _varint(field << 3 | 2) + _varint(len(content)) + content


def _number(field, value):
    return _varint(field << 3) + _varint(value)


def _varint(value):
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + _varint(value >> 7)
