from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class GetCacheStatsRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class GetCacheStatsResponse(_message.Message):
    __slots__ = ("caches", "bytes", "budget_bytes")
    CACHES_FIELD_NUMBER: _ClassVar[int]
    BYTES_FIELD_NUMBER: _ClassVar[int]
    BUDGET_BYTES_FIELD_NUMBER: _ClassVar[int]
    caches: _containers.RepeatedCompositeFieldContainer[CacheStats]
    bytes: int
    budget_bytes: int
    def __init__(self, caches: _Optional[_Iterable[_Union[CacheStats, _Mapping]]] = ..., bytes: _Optional[int] = ..., budget_bytes: _Optional[int] = ...) -> None: ...

class CacheStats(_message.Message):
    __slots__ = ("profile", "key", "key_version", "domain", "stride", "bytes", "has_table", "compressed", "warm", "values_per_second", "values")
    PROFILE_FIELD_NUMBER: _ClassVar[int]
    KEY_FIELD_NUMBER: _ClassVar[int]
    KEY_VERSION_FIELD_NUMBER: _ClassVar[int]
    DOMAIN_FIELD_NUMBER: _ClassVar[int]
    STRIDE_FIELD_NUMBER: _ClassVar[int]
    BYTES_FIELD_NUMBER: _ClassVar[int]
    HAS_TABLE_FIELD_NUMBER: _ClassVar[int]
    COMPRESSED_FIELD_NUMBER: _ClassVar[int]
    WARM_FIELD_NUMBER: _ClassVar[int]
    VALUES_PER_SECOND_FIELD_NUMBER: _ClassVar[int]
    VALUES_FIELD_NUMBER: _ClassVar[int]
    profile: str
    key: str
    key_version: int
    domain: int
    stride: int
    bytes: int
    has_table: bool
    compressed: bool
    warm: bool
    values_per_second: float
    values: int
    def __init__(self, profile: _Optional[str] = ..., key: _Optional[str] = ..., key_version: _Optional[int] = ..., domain: _Optional[int] = ..., stride: _Optional[int] = ..., bytes: _Optional[int] = ..., has_table: bool = ..., compressed: bool = ..., warm: bool = ..., values_per_second: _Optional[float] = ..., values: _Optional[int] = ...) -> None: ...
