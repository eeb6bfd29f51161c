"""The operations on pandas and Arrow columns. Each library is used only if the caller loaded it."""

import sys
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

import grpc

from riffle import _tokens
from riffle._connection import Connection, Operation
from riffle._errors import CallError, ItemError
from riffle._results import TokenBatch

Column = TypeVar("Column")


def _is_pandas(column: object) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(column, pandas.Series)


def _is_arrow_text(kind: Any) -> bool:
    return str(kind) in ("string", "large_string", "string_view")


def _read(column: Any) -> list[Any]:
    """Returns a column's cells, with None for each null."""
    if _is_pandas(column):
        cells = zip(column.tolist(), column.isna().tolist(), strict=True)
        return [None if is_null else cell for cell, is_null in cells]
    arrow = sys.modules.get("pyarrow")
    if arrow is None or not isinstance(column, arrow.Array | arrow.ChunkedArray):
        raise TypeError(f"expected a pandas Series or an Arrow array, not {type(column).__name__}")
    if arrow.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    if _is_arrow_text(column.type):
        # Arrow's strings can hold invalid UTF-8, which must fail one cell and not the column.
        column = column.cast(arrow.large_binary())
    return list(column.to_pylist())


def _write(cells: list[str | None], like: Any) -> Any:
    """Returns a column of the kind of `like`, but for its categories, which are plaintext."""
    if _is_pandas(like):
        pandas = sys.modules["pandas"]
        is_text = isinstance(like.dtype, pandas.StringDtype) or _is_arrow_text(
            getattr(like.dtype, "pyarrow_dtype", None)
        )
        dtype = like.dtype if is_text else object
        return pandas.Series(cells, index=like.index, name=like.name, dtype=dtype)
    arrow = sys.modules["pyarrow"]
    array = arrow.array(cells, like.type if _is_arrow_text(like.type) else arrow.string())
    is_one_chunk = isinstance(like, arrow.ChunkedArray) and isinstance(array, arrow.Array)
    return arrow.chunked_array([array]) if is_one_chunk else array


def _convert(
    column: Column,
    tweaks: object,
    on_error: Callable[[ItemError], object] | None,
    send: Callable[[_tokens.Values], Operation[TokenBatch]],
) -> Operation[Column]:
    cells = _read(column)
    rows = [row for row, cell in enumerate(cells) if cell is not None]
    if tweaks is None:
        batch = yield from send(cells[row] for row in rows)
    else:
        tweak_cells = _read(tweaks)
        if len(tweak_cells) != len(cells):
            raise ValueError("the column and its tweaks differ in length")
        if _is_pandas(column) and _is_pandas(tweaks) and not _have_one_index(column, tweaks):
            raise ValueError("the column and its tweaks differ in their index")
        batch = yield from send(_tokens.Item(cells[row], tweak=tweak_cells[row]) for row in rows)
    # A column has no room to say which cell has which version, but a sealed token says so itself.
    if sum(not use.is_sealed for use in batch.profiles) > 1:
        raise CallError(
            grpc.StatusCode.FAILED_PRECONDITION,
            "two replicas differ on the profile's key version; name one",
        )
    for error in batch.errors:
        if on_error is None:
            raise error.at(rows[error.index])
        on_error(error.at(rows[error.index]))
    for row, result in zip(rows, batch.or_none(), strict=True):
        cells[row] = result
    converted: Column = _write(cells, column)
    return converted


def _have_one_index(first: Any, second: Any) -> bool:
    return bool(first.index.equals(second.index))


def tokenize_column(
    connection: Connection,
    profile: str,
    column: Column,
    *,
    tweak: str = "",
    tweaks: object = None,
    key_version: int = 0,
    fingerprints: Iterable[str] = (),
    constant_time: bool = False,
    on_error: Callable[[ItemError], object] | None = None,
) -> Operation[Column]:
    """Tokenizes a pandas Series or an Arrow array of text into a new one. Nulls stay null.

    `tweaks` is a column with each row's tweak; where it is null, `tweak` applies. A cell that is
    refused raises ItemError. If `on_error` is given, it gets the error, and the cell becomes null.
    """

    def send(values: _tokens.Values) -> Operation[TokenBatch]:
        return _tokens.tokenize_batch(
            connection,
            profile,
            values,
            tweak=tweak,
            key_version=key_version,
            fingerprints=fingerprints,
            constant_time=constant_time,
        )

    return _convert(column, tweaks, on_error, send)


def detokenize_column(
    connection: Connection,
    profile: str,
    column: Column,
    *,
    tweak: str = "",
    tweaks: object = None,
    key_version: int = 0,
    fingerprints: Iterable[str] = (),
    constant_time: bool = False,
    reveal_last: int | None = None,
    reveal_mask: bool = False,
    on_error: Callable[[ItemError], object] | None = None,
) -> Operation[Column]:
    """Undoes tokenize_column."""

    def send(tokens: _tokens.Values) -> Operation[TokenBatch]:
        return _tokens.detokenize_batch(
            connection,
            profile,
            tokens,
            tweak=tweak,
            key_version=key_version,
            fingerprints=fingerprints,
            constant_time=constant_time,
            reveal_last=reveal_last,
            reveal_mask=reveal_mask,
        )

    return _convert(column, tweaks, on_error, send)
