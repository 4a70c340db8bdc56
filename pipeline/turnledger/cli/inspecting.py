"""The command that looks at files without loading them."""

import textwrap

import click

from turnledger.cli.app import command, current_project, format_option, progress
from turnledger.cli.output import print_rows
from turnledger.formatting import counted
from turnledger.results import Rows


@command
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@format_option
def inspect(paths: tuple[str, ...], style: str) -> None:
    """Show what files hold, without loading them.

    For each: its format, what would be kept and dropped, and which analyses it can support.
    With no PATH, the sources in turnledger.toml.
    """
    rows = current_project().inspect(*paths, output="rows")
    progress.clear()
    print_rows(rows, style, _describe)


def _describe(rows: Rows) -> str:
    lines = []
    for row in rows.rows:
        file = dict(zip(rows.columns, row, strict=True))
        found = f"{file['format']}, {counted(file['records'], 'record')}" if file["format"] else "nothing to load"
        found += f", {file['rejects']:,} rejected" if file["rejects"] else ""
        found += f", {file['first_day']} to {file['last_day']}" if file["first_day"] else ""
        lines.append(f"{file['file']}: {found}")
        lines += [
            textwrap.fill(file[name], 100, initial_indent=f"  {name:<10}", subsequent_indent=" " * 12)
            for name in ("kept", "dropped", "supports", "problem")
            if file[name]
        ]
    return "\n".join(lines) or "No file matches."
