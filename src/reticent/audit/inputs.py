"""Tell a log from a table of people, and read whichever were given."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from reticent.audit.records import in_order
from reticent.audit.tables import People, Sheet, read_people
from reticent.data.dated import read_dated
from reticent.data.interactions import Interactions
from reticent.data.notes import Notes
from reticent.data.options import ReadOptions
from reticent.data.people import Column
from reticent.data.sources import Source
from reticent.data.table import Dialect
from reticent.data.times import UnclearTimeError
from reticent.errors import DataError, OptionError
from reticent.progress import Reporter


@dataclass(frozen=True, repr=False)
class Inputs:
    log: Interactions | None
    people: People
    register: list[Column] | None


def read_inputs(
    source: Source,
    people: Source | None,
    register: Source | None,
    quasi: Sequence[str],
    attributes: Sequence[str],
    options: ReadOptions,
    reporter: Reporter,
) -> Inputs:
    notes, chosen = Notes(), [*quasi, *attributes]
    own = Dialect(
        separator=options.separator,
        header=options.header,
        encoding=options.encoding,
        named=(options.user, options.item),
    )
    log, sheet, found = None, None, People(None, [], [])
    if people is not None:
        log, sheet = read_dated(source, options), Sheet.beside(people, options.encoding, chosen)
        same_name = options.user if options.user in (sheet.table.header or []) else None
        found = read_people(sheet, sheet.id_place(same_name), quasi, attributes, notes, guess=True)
    elif chosen:
        sheet = Sheet.of(source, own, chosen)
        if sheet.is_log or options.item is not None:
            log = read_dated(source, options)
        id_place = sheet.id_place(options.user) if log or options.user else None
        found = read_people(sheet, id_place, quasi, attributes, notes, guess=False)
    else:
        try:
            log = read_dated(source, options)
        except DataError as error:
            with suppress(DataError):
                sheet = Sheet.of(source, own, [])
            if isinstance(error, UnclearTimeError) or sheet is None or sheet.is_log or options.item is not None:
                raise
            if len(sheet.usual_quasi) < 2:
                raise DataError(f"{error} If it has a row for each person, name its columns with --quasi.") from None
            notes.say("This is no log, so each row is taken for a person.")
            found = read_people(sheet, None, [], [], notes, guess=False)
    names = None if register is None else _register(register, options.encoding, found.quasi, notes)
    reporter.notes([*(log.notes if log else ()), *notes.all()])
    return Inputs(log and in_order(log), found, names)


def _register(source: Source, encoding: str, quasi: list[Column], notes: Notes) -> list[Column]:
    if not quasi:
        raise OptionError("--register needs the columns to join on. Name them with --quasi.")
    # Where the table has no header, the columns are at the same places.
    chosen = [str(each.position + 1) if each.name == f"column {each.position + 1}" else each.name for each in quasi]
    sheet = Sheet.beside(source, encoding, chosen)
    columns = sheet.read(places := sheet.places(chosen, "--quasi"), notes)
    return [columns[place] for place in places]
