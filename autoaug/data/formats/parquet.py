"""Reading and writing Parquet, with each column in its own type."""

import json
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from autoaug.data.columns.cells import as_text, cells_of
from autoaug.data.formats.layout import Layout, Request
from autoaug.data.limits import CHUNK_CHARACTERS, CHUNK_ROWS, check_size
from autoaug.errors import DataError


def read_parquet(request: Request) -> Iterator[pd.DataFrame]:
    path, whole = request.path, not request.streamed
    try:
        with pq.ParquetFile(path, pre_buffer=False, buffer_size=1 << 20) as file:
            groups = [file.metadata.row_group(at) for at in range(file.num_row_groups)]
            size, rows = sum(group.total_byte_size for group in groups), file.metadata.num_rows
            if whole:
                check_size(path, size)
            if whole or not rows:
                yield arrow_table(file.read())
                return
            batch_size = max(1, min(CHUNK_ROWS, CHUNK_CHARACTERS * rows // max(size, 1)))
            for batch in file.iter_batches(batch_size, use_threads=False):
                yield arrow_table(batch)
    except (pa.ArrowException, OSError) as error:
        raise DataError(f"{path} is not a readable Parquet file ({error}). Export it again.") from None


def arrow_table(arrow: pa.Table | pa.RecordBatch) -> pd.DataFrame:
    """Arrow's types are kept, or one empty cell would turn a column of ids into floats."""
    table = arrow.to_pandas(types_mapper=pd.ArrowDtype, ignore_metadata=True)
    classes = _class_names(arrow.schema)
    table.attrs = {
        "class_names": classes,
        "bookkeeping": [name for name in arrow.column_names if name.startswith("__index_level_")],
        "layout": Layout(metadata=arrow.schema.metadata or {}, class_names=classes),
    }
    return table


def _class_names(schema: pa.Schema) -> dict[str, list[str]]:
    """The names of integer labels, where the `datasets` library stored them."""
    try:
        features = json.loads((schema.metadata or {})[b"huggingface"])["info"]["features"]
        kinds = {column: _item(features.get(column, {})) for column in schema.names}
        return {column: kind["names"] for column, kind in kinds.items() if "names" in kind}
    except (KeyError, TypeError, ValueError, AttributeError):
        return {}


def _item(feature: Any) -> Any:
    """The kind of a list's items, in either way that the library writes it. Any other kind as it is."""
    return feature[0] if isinstance(feature, list) and feature else feature.get("feature", feature)


def write_parquet(path: Path, chunks: Iterable[pd.DataFrame], layout: Layout) -> None:
    """A column's type is known only after its last chunk, so the chunks wait on disk until then."""
    kinds: dict[str, set[pa.DataType]] = {}
    with tempfile.TemporaryFile(dir=path.parent) as spool:
        sizes = []
        for chunk in chunks:
            table = pa.table({str(name): _array(column) for name, column in chunk.items()})
            for field in table.schema:
                kinds.setdefault(field.name, set()).add(field.type)
            sink = pa.BufferOutputStream()
            with pa.ipc.new_stream(sink, table.schema) as stream:
                stream.write_table(table)
            sizes.append(spool.write(sink.getvalue()))
        schema = pa.schema({name: _common_type(found) for name, found in kinds.items()})
        schema = schema.with_metadata(dict(layout.metadata))  # It holds pandas' index and the classes' names.
        spool.seek(0)
        with pq.ParquetWriter(path, schema) as writer:
            for size in sizes:
                table = pa.ipc.open_stream(spool.read(size)).read_all()
                writer.write_table(pa.table([_cast(table[f.name], f.type) for f in schema], schema=schema))


def _array(column: pd.Series) -> pa.Array:
    try:
        array = pa.array(column, from_pandas=True)
    except (pa.ArrowException, OverflowError, UnicodeError):
        return _strings(cells_of(column))
    return _strings(cells_of(column)) if "struct<>" in str(array.type) else array


def _strings(cells: list) -> pa.Array:
    """For a column of mixed types or of empty objects, which Parquet can't hold."""
    texts = [None if cell is None else as_text(cell).encode(errors="backslashreplace") for cell in cells]
    return pa.array(texts, pa.large_string())


def _common_type(kinds: set[pa.DataType]) -> pa.DataType:
    try:
        schemas = [pa.schema({"column": kind}) for kind in sorted(kinds, key=str)]
        return pa.unify_schemas(schemas, promote_options="permissive").types[0]
    except pa.ArrowException:
        return pa.large_string()


def _cast(column: pa.ChunkedArray, kind: pa.DataType) -> pa.Array | pa.ChunkedArray:
    if column.type == kind:
        return column
    return _strings(column.to_pylist()) if kind == pa.large_string() else pa.array(column.to_pylist(), kind)
