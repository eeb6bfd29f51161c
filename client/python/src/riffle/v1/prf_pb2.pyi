from riffle.v1 import error_pb2 as _error_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class PrfVariant(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    PRF_VARIANT_UNSPECIFIED: _ClassVar[PrfVariant]
    PRF_VARIANT_BCH: _ClassVar[PrfVariant]
    PRF_VARIANT_CRT: _ClassVar[PrfVariant]
    PRF_VARIANT_HMAC_SHA256: _ClassVar[PrfVariant]
PRF_VARIANT_UNSPECIFIED: PrfVariant
PRF_VARIANT_BCH: PrfVariant
PRF_VARIANT_CRT: PrfVariant
PRF_VARIANT_HMAC_SHA256: PrfVariant

class EvaluateRequest(_message.Message):
    __slots__ = ("variant", "inputs", "as_messages", "key", "key_version", "expected_fingerprints")
    VARIANT_FIELD_NUMBER: _ClassVar[int]
    INPUTS_FIELD_NUMBER: _ClassVar[int]
    AS_MESSAGES_FIELD_NUMBER: _ClassVar[int]
    KEY_FIELD_NUMBER: _ClassVar[int]
    KEY_VERSION_FIELD_NUMBER: _ClassVar[int]
    EXPECTED_FINGERPRINTS_FIELD_NUMBER: _ClassVar[int]
    variant: PrfVariant
    inputs: _containers.RepeatedScalarFieldContainer[bytes]
    as_messages: bool
    key: str
    key_version: int
    expected_fingerprints: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, variant: _Optional[_Union[PrfVariant, str]] = ..., inputs: _Optional[_Iterable[bytes]] = ..., as_messages: bool = ..., key: _Optional[str] = ..., key_version: _Optional[int] = ..., expected_fingerprints: _Optional[_Iterable[str]] = ...) -> None: ...

class EvaluateResponse(_message.Message):
    __slots__ = ("results", "key_version", "fingerprint")
    RESULTS_FIELD_NUMBER: _ClassVar[int]
    KEY_VERSION_FIELD_NUMBER: _ClassVar[int]
    FINGERPRINT_FIELD_NUMBER: _ClassVar[int]
    results: _containers.RepeatedCompositeFieldContainer[PrfResult]
    key_version: int
    fingerprint: str
    def __init__(self, results: _Optional[_Iterable[_Union[PrfResult, _Mapping]]] = ..., key_version: _Optional[int] = ..., fingerprint: _Optional[str] = ...) -> None: ...

class PrfResult(_message.Message):
    __slots__ = ("output", "error")
    OUTPUT_FIELD_NUMBER: _ClassVar[int]
    ERROR_FIELD_NUMBER: _ClassVar[int]
    output: bytes
    error: _error_pb2.ItemError
    def __init__(self, output: _Optional[bytes] = ..., error: _Optional[_Union[_error_pb2.ItemError, _Mapping]] = ...) -> None: ...

class KeystreamRequest(_message.Message):
    __slots__ = ("variant", "nonce", "offset", "count", "key", "key_version", "expected_fingerprints")
    VARIANT_FIELD_NUMBER: _ClassVar[int]
    NONCE_FIELD_NUMBER: _ClassVar[int]
    OFFSET_FIELD_NUMBER: _ClassVar[int]
    COUNT_FIELD_NUMBER: _ClassVar[int]
    KEY_FIELD_NUMBER: _ClassVar[int]
    KEY_VERSION_FIELD_NUMBER: _ClassVar[int]
    EXPECTED_FINGERPRINTS_FIELD_NUMBER: _ClassVar[int]
    variant: PrfVariant
    nonce: bytes
    offset: int
    count: int
    key: str
    key_version: int
    expected_fingerprints: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, variant: _Optional[_Union[PrfVariant, str]] = ..., nonce: _Optional[bytes] = ..., offset: _Optional[int] = ..., count: _Optional[int] = ..., key: _Optional[str] = ..., key_version: _Optional[int] = ..., expected_fingerprints: _Optional[_Iterable[str]] = ...) -> None: ...

class KeystreamResponse(_message.Message):
    __slots__ = ("data", "offset", "key_version", "fingerprint")
    DATA_FIELD_NUMBER: _ClassVar[int]
    OFFSET_FIELD_NUMBER: _ClassVar[int]
    KEY_VERSION_FIELD_NUMBER: _ClassVar[int]
    FINGERPRINT_FIELD_NUMBER: _ClassVar[int]
    data: bytes
    offset: int
    key_version: int
    fingerprint: str
    def __init__(self, data: _Optional[bytes] = ..., offset: _Optional[int] = ..., key_version: _Optional[int] = ..., fingerprint: _Optional[str] = ...) -> None: ...
