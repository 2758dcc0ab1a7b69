from dataclasses import field, replace

import msgspec

from sreagent.contracts.record import record


@record
class Port:
    number: int
    names: tuple[str, ...] = ()
    note: str = field(default="", compare=False, repr=False)


@record
class Lookalike:
    number: int
    names: tuple[str, ...] = ()


def test_records_of_one_type_compare_and_hash_by_their_fields():
    assert len({Port(80), Port(80, note="web"), Port(81), Port(80, ("http",))}) == 3
    assert Port(80) == Port(80, note="web") != Port(81)
    assert Port(80) != Lookalike(80)


def test_a_record_is_a_dataclass():
    port = replace(Port(80, note="web"), names=("http",))

    assert repr(port) == "Port(number=80, names=('http',))"
    assert msgspec.json.decode(msgspec.json.encode(port), type=Port) == port
