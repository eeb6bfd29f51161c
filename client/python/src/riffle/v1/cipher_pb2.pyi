from riffle.v1 import error_pb2 as _error_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Engine(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    ENGINE_UNSPECIFIED: _ClassVar[Engine]
    ENGINE_FASTPRP: _ClassVar[Engine]
    ENGINE_FF1: _ClassVar[Engine]
ENGINE_UNSPECIFIED: Engine
ENGINE_FASTPRP: Engine
ENGINE_FF1: Engine

class IntegersRequest(_message.Message):
    __slots__ = ("domain", "values", "engine", "key", "key_version", "tweak", "constant_time", "expected_fingerprints")
    DOMAIN_FIELD_NUMBER: _ClassVar[int]
    VALUES_FIELD_NUMBER: _ClassVar[int]
    ENGINE_FIELD_NUMBER: _ClassVar[int]
    KEY_FIELD_NUMBER: _ClassVar[int]
    KEY_VERSION_FIELD_NUMBER: _ClassVar[int]
    TWEAK_FIELD_NUMBER: _ClassVar[int]
    CONSTANT_TIME_FIELD_NUMBER: _ClassVar[int]
    EXPECTED_FINGERPRINTS_FIELD_NUMBER: _ClassVar[int]
    domain: int
    values: _containers.RepeatedScalarFieldContainer[int]
    engine: Engine
    key: str
    key_version: int
    tweak: str
    constant_time: bool
    expected_fingerprints: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, domain: _Optional[int] = ..., values: _Optional[_Iterable[int]] = ..., engine: _Optional[_Union[Engine, str]] = ..., key: _Optional[str] = ..., key_version: _Optional[int] = ..., tweak: _Optional[str] = ..., constant_time: bool = ..., expected_fingerprints: _Optional[_Iterable[str]] = ...) -> None: ...

class IntegersResponse(_message.Message):
    __slots__ = ("results", "key_version", "constant_time", "fingerprint")
    RESULTS_FIELD_NUMBER: _ClassVar[int]
    KEY_VERSION_FIELD_NUMBER: _ClassVar[int]
    CONSTANT_TIME_FIELD_NUMBER: _ClassVar[int]
    FINGERPRINT_FIELD_NUMBER: _ClassVar[int]
    results: _containers.RepeatedCompositeFieldContainer[IntegerResult]
    key_version: int
    constant_time: bool
    fingerprint: str
    def __init__(self, results: _Optional[_Iterable[_Union[IntegerResult, _Mapping]]] = ..., key_version: _Optional[int] = ..., constant_time: bool = ..., fingerprint: _Optional[str] = ...) -> None: ...

class IntegerResult(_message.Message):
    __slots__ = ("value", "error")
    VALUE_FIELD_NUMBER: _ClassVar[int]
    ERROR_FIELD_NUMBER: _ClassVar[int]
    value: int
    error: _error_pb2.ItemError
    def __init__(self, value: _Optional[int] = ..., error: _Optional[_Union[_error_pb2.ItemError, _Mapping]] = ...) -> None: ...

class BlocksRequest(_message.Message):
    __slots__ = ("blocks", "key", "key_version", "tweak", "expected_fingerprints")
    BLOCKS_FIELD_NUMBER: _ClassVar[int]
    KEY_FIELD_NUMBER: _ClassVar[int]
    KEY_VERSION_FIELD_NUMBER: _ClassVar[int]
    TWEAK_FIELD_NUMBER: _ClassVar[int]
    EXPECTED_FINGERPRINTS_FIELD_NUMBER: _ClassVar[int]
    blocks: _containers.RepeatedScalarFieldContainer[bytes]
    key: str
    key_version: int
    tweak: str
    expected_fingerprints: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, blocks: _Optional[_Iterable[bytes]] = ..., key: _Optional[str] = ..., key_version: _Optional[int] = ..., tweak: _Optional[str] = ..., expected_fingerprints: _Optional[_Iterable[str]] = ...) -> None: ...

class BlocksResponse(_message.Message):
    __slots__ = ("results", "key_version", "fingerprint")
    RESULTS_FIELD_NUMBER: _ClassVar[int]
    KEY_VERSION_FIELD_NUMBER: _ClassVar[int]
    FINGERPRINT_FIELD_NUMBER: _ClassVar[int]
    results: _containers.RepeatedCompositeFieldContainer[BlockResult]
    key_version: int
    fingerprint: str
    def __init__(self, results: _Optional[_Iterable[_Union[BlockResult, _Mapping]]] = ..., key_version: _Optional[int] = ..., fingerprint: _Optional[str] = ...) -> None: ...

class BlockResult(_message.Message):
    __slots__ = ("block", "error")
    BLOCK_FIELD_NUMBER: _ClassVar[int]
    ERROR_FIELD_NUMBER: _ClassVar[int]
    block: bytes
    error: _error_pb2.ItemError
    def __init__(self, block: _Optional[bytes] = ..., error: _Optional[_Union[_error_pb2.ItemError, _Mapping]] = ...) -> None: ...
