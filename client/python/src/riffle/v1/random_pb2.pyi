from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Seed(_message.Message):
    __slots__ = ("value", "substream", "position")
    VALUE_FIELD_NUMBER: _ClassVar[int]
    SUBSTREAM_FIELD_NUMBER: _ClassVar[int]
    POSITION_FIELD_NUMBER: _ClassVar[int]
    value: bytes
    substream: int
    position: int
    def __init__(self, value: _Optional[bytes] = ..., substream: _Optional[int] = ..., position: _Optional[int] = ...) -> None: ...

class Range(_message.Message):
    __slots__ = ("min", "max")
    MIN_FIELD_NUMBER: _ClassVar[int]
    MAX_FIELD_NUMBER: _ClassVar[int]
    min: int
    max: int
    def __init__(self, min: _Optional[int] = ..., max: _Optional[int] = ...) -> None: ...

class RandomBytes(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class RandomDoubles(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class GenerateRequest(_message.Message):
    __slots__ = ("count", "seed", "bytes", "integers", "doubles", "shuffle", "sample")
    COUNT_FIELD_NUMBER: _ClassVar[int]
    SEED_FIELD_NUMBER: _ClassVar[int]
    BYTES_FIELD_NUMBER: _ClassVar[int]
    INTEGERS_FIELD_NUMBER: _ClassVar[int]
    DOUBLES_FIELD_NUMBER: _ClassVar[int]
    SHUFFLE_FIELD_NUMBER: _ClassVar[int]
    SAMPLE_FIELD_NUMBER: _ClassVar[int]
    count: int
    seed: Seed
    bytes: RandomBytes
    integers: Range
    doubles: RandomDoubles
    shuffle: Range
    sample: Range
    def __init__(self, count: _Optional[int] = ..., seed: _Optional[_Union[Seed, _Mapping]] = ..., bytes: _Optional[_Union[RandomBytes, _Mapping]] = ..., integers: _Optional[_Union[Range, _Mapping]] = ..., doubles: _Optional[_Union[RandomDoubles, _Mapping]] = ..., shuffle: _Optional[_Union[Range, _Mapping]] = ..., sample: _Optional[_Union[Range, _Mapping]] = ...) -> None: ...

class StreamRequest(_message.Message):
    __slots__ = ("count", "seed", "bytes", "integers", "doubles")
    COUNT_FIELD_NUMBER: _ClassVar[int]
    SEED_FIELD_NUMBER: _ClassVar[int]
    BYTES_FIELD_NUMBER: _ClassVar[int]
    INTEGERS_FIELD_NUMBER: _ClassVar[int]
    DOUBLES_FIELD_NUMBER: _ClassVar[int]
    count: int
    seed: Seed
    bytes: RandomBytes
    integers: Range
    doubles: RandomDoubles
    def __init__(self, count: _Optional[int] = ..., seed: _Optional[_Union[Seed, _Mapping]] = ..., bytes: _Optional[_Union[RandomBytes, _Mapping]] = ..., integers: _Optional[_Union[Range, _Mapping]] = ..., doubles: _Optional[_Union[RandomDoubles, _Mapping]] = ...) -> None: ...

class RandomResponse(_message.Message):
    __slots__ = ("data", "integers", "doubles", "position")
    DATA_FIELD_NUMBER: _ClassVar[int]
    INTEGERS_FIELD_NUMBER: _ClassVar[int]
    DOUBLES_FIELD_NUMBER: _ClassVar[int]
    POSITION_FIELD_NUMBER: _ClassVar[int]
    data: bytes
    integers: _containers.RepeatedScalarFieldContainer[int]
    doubles: _containers.RepeatedScalarFieldContainer[float]
    position: int
    def __init__(self, data: _Optional[bytes] = ..., integers: _Optional[_Iterable[int]] = ..., doubles: _Optional[_Iterable[float]] = ..., position: _Optional[int] = ...) -> None: ...
