"""Adds the tables that lie beside a matrix to it. One that does not fit costs only a warning."""

from collections.abc import Sequence
from contextlib import suppress
from posixpath import basename

from tilewave.core.errors import InputError
from tilewave.formats.expression.file import ExpressionFile
from tilewave.formats.expression.progress import ReportShare
from tilewave.formats.expression.tenx.analysis import add_analysis, analysis_order, is_analysis
from tilewave.formats.streams import ReadableFile
from tilewave.formats.tables.label_table import LabelTable, read_label_table, samples_of


def readable_tables(sources: Sequence[ReadableFile]) -> list[LabelTable]:
    """Return the tables that can be read. What is wrong with the others is said later."""
    tables = []
    for source in sources:
        with suppress(InputError):
            tables.append(read_label_table(source))
    return tables


async def add_tables(
    file: ExpressionFile,
    sources: Sequence[ReadableFile],
    cell_list: ReadableFile | None,
    report: ReportShare,
) -> None:
    """`cell_list` names the matrix's cells, and need not hold any labels."""
    analyses = [source for source in sources if is_analysis(source.name)]
    others = [source for source in sources if source not in analyses]
    for source in *others, *sorted(analyses, key=lambda each: analysis_order(each.name)):
        try:
            if source in analyses:
                add_analysis(file, source)
            else:
                add_label_table(file, read_label_table(source))
        except InputError as error:
            if source is not cell_list:
                file.notes += (f"Warning: Left out {error}",)
        await report(1)


def add_label_table(file: ExpressionFile, table: LabelTable) -> None:
    joined = table.join(file.cell_names, samples_of(file))
    taken = {
        *file.embeddings,
        *file.number_columns,
        *(column.name for column in file.label_columns),
    }

    def free(name: str) -> str:
        return f"{name} ({basename(table.name)})" if name in taken else name

    for column in table.label_columns:
        file.add_labels(free(column.name), joined.labels(column.name))
    for name in table.number_columns:
        file.add_numbers(free(name), joined.numbers(name).copy)
    for name in table.maps:
        file.add_embedding(free(name), joined.embedding(name).copy)
    file.notes += (joined.summary.replace(table.name, basename(table.name), 1),)
