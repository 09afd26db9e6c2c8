"""Pack small copies of the catalogue's pictures into the one file that <reticent-feed> shows them from."""

import time
from argparse import ArgumentParser, Namespace
from pathlib import Path

from reticent import api
from reticent.errors import DataError, OptionError, needing
from reticent.files import check_output, replacing
from reticent.progress import Reporter

_MOST_KILOBYTES = 100_000


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL", help="made by build, or fetched from a server")
    add("-o", "--output", metavar="FILE", required=True, help="the bundle to write")
    add("--site", metavar="DIR", type=Path, help="the site's folder, in which /images/a.jpg is DIR/images/a.jpg")
    add("--base", metavar="PATH", default="/", help="where that folder is on the web, such as /blog/")
    add("--download", action="store_true", help="fetch the pictures that are not in that folder from their addresses")
    add("--kilobytes", metavar="N", type=int, default=1000, help="the most that the file may weigh (default: 1000)")


def run(options: Namespace) -> None:
    with needing("pictures", "pictures"):
        from reticent.browser.pictures import bundle
    if not (options.site.is_dir() if options.site else options.download):
        raise OptionError("Give --site a folder that holds the pictures, or --download, or both.")
    if not 0 < options.kilobytes <= _MOST_KILOBYTES:
        raise OptionError(f"--kilobytes must be from 1 to {_MOST_KILOBYTES:,}.")
    check_output(options.output, inputs=[options.model])
    model = api.load(options.model).contents
    if not model.details.pictures:
        raise DataError("This model's catalogue names no pictures. See --catalog-picture of build.")
    made = bundle(
        model,
        options.site,
        base=options.base,
        may_download=options.download,
        now=time.time(),
        most_bytes=options.kilobytes * 1000,
    )
    failed = f"{len(made.unreadable):,} could not be read, such as {made.unreadable[0]}." if made.unreadable else ""
    if not made.items:
        raise DataError(f"No picture was packed. {failed or 'None fits, or every item has expired.'}")
    with replacing(options.output) as out:
        out.write(made.file)
    size = f"{len(made.file) / 1000:,.0f} kB, for {made.items:,} of {len(model.items):,} items"
    Reporter(quiet=False).note(f"Wrote {options.output}: {size}. {failed}".strip())
