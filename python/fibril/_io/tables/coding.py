"""Encodes a column of labels as coordinates on an axis."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from fibril import _core
from fibril._adapt.arrays import Array, view
from fibril._io.tables import arrow, as_index, compute, pandas


class Coded(NamedTuple):
    """`codes` holds each row's position in `labels`, a pandas index, or -1 for a missing label."""

    codes: Array
    labels: Any

    def first_missing(self) -> int | None:
        return int(self.codes.argmin()) if self.codes.size and self.codes.min() < 0 else None


def encode_text(
    chunks: Iterable[Any], rows: int, interpret: Callable[[Any], Any], *, sort: bool = True
) -> Coded:
    """Encodes text. `interpret` gets the distinct strings, and returns the label of each."""
    vocabulary = _core.Vocabulary()
    codes = _joined((_codes_in(vocabulary, chunk) for chunk in chunks), rows)
    offsets, letters = map(arrow.py_buffer, vocabulary.words())
    words = arrow.LargeStringArray.from_buffers(len(offsets) // 8 - 1, offsets, letters)
    words.validate(full=True)  # This is where UTF-8 is checked.
    return _in_order(codes, interpret(words), sort)


def encode_other(column: Any) -> Coded:
    """Encodes a column that is not text, such as numbers or dates."""
    # Periods are an extension type.
    if isinstance(column.type, arrow.BaseExtensionType) or len(column) == 0:
        return Coded(*pandas.factorize(column.to_pandas(), sort=True))
    chunks = column.dictionary_encode().chunks  # They share one dictionary.
    codes = _joined((x.indices.fill_null(-1).to_numpy() for x in chunks), len(column))
    return _in_order(codes, as_index(chunks[0].dictionary), sort=True)


def with_shared_labels(columns: dict[int, Coded]) -> dict[int, Coded]:
    """Encodes the columns again, against the sorted union of their labels."""
    first, *others = (column.labels for column in columns.values())
    kinds = [x.labels.inferred_type for x in columns.values() if len(x.labels) > 0]
    if len({kind.replace("floating", "integer") for kind in kinds}) > 1:
        raise ValueError(f"columns that share their labels must hold one kind, but hold {kinds}")
    labels = first.append(others)
    texts = arrow.array(labels.to_numpy(object)) if "string" in kinds else labels
    places, index = _distinct(texts, sort=True)
    ends = np.cumsum([len(column.labels) for column in columns.values()])
    owns = zip(columns, np.split(places.astype(np.int32), ends[:-1]), strict=True)
    return {at: Coded(own.take(columns[at].codes), index) for at, own in owns}


def _codes_in(vocabulary: _core.Vocabulary, chunk: Any) -> Array:
    if arrow.types.is_dictionary(chunk.type):
        own = np.append(_codes_in(vocabulary, chunk.dictionary), np.int32(-1))
        return np.asarray(own.take(chunk.indices.cast("int32").fill_null(-1).to_numpy()))
    if chunk.null_count > 0:
        codes = np.full(len(chunk), -1, np.int32)
        is_valid = chunk.is_valid().to_numpy(zero_copy_only=False)
        codes[is_valid] = _codes_in(vocabulary, chunk.drop_null())
        return codes
    if len(chunk) == 0:
        return np.empty(0, np.int32)
    _, offsets, letters = chunk.buffers()
    width = np.dtype(np.int64 if arrow.types.is_large_string(chunk.type) else np.int32)
    starts = np.frombuffer(offsets, width, len(chunk) + 1, chunk.offset * width.itemsize)
    text = np.frombuffer(letters or b"", np.uint8)
    return np.asarray(vocabulary.add(view(starts), view(text)).shared())


def _joined(parts: Iterable[Array], rows: int) -> Array:
    _core.require_memory(4 * rows, "a column's codes")
    codes, done = np.empty(rows, np.int32), 0
    for part in parts:
        codes[done : done + len(part)] = part
        done += len(part)
    if done != rows:
        raise ValueError(f"it declares {rows} rows, but a column has {done}")
    return codes


def _distinct(labels: Any, sort: bool) -> tuple[Array, Any]:
    """Each label's position among the distinct labels, or -1 if missing, and the distinct labels.

    Text comes as an Arrow array, and other labels as a pandas index.
    """
    if isinstance(labels, pandas.Index):
        return tuple(pandas.factorize(labels, sort=sort))
    # Arrow sorts text in the same order as pandas, far faster, and does not end it at a NUL.
    coded = labels.dictionary_encode()
    words = coded.dictionary
    order = compute.sort_indices(words).to_numpy() if sort else np.arange(len(words))
    ranks = np.full(len(order) + 1, -1)
    ranks[order] = np.arange(len(order))
    return ranks[coded.indices.fill_null(-1).to_numpy()], as_index(words.take(order))


def _in_order(codes: Array, labels: Any, sort: bool) -> Coded:
    """Merges equal labels, and renumbers the codes in place, a block at a time."""
    places, index = _distinct(labels, sort)
    places = np.append(places, -1).astype(np.int32)
    for part in np.array_split(codes, len(codes) // 2**16 + 1):
        places.take(part, out=part)
    return Coded(codes, index)
