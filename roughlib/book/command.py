"""The `roughlib` command. What does the work is imported late, so that `--help` is instant."""

import argparse
import textwrap
from collections.abc import Sequence
from pathlib import Path

from roughlib.book import contents


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    parser = _parser()
    options = parser.parse_args(arguments)
    try:
        return int(options.work(options))
    except (ValueError, OSError, RuntimeError, ModuleNotFoundError) as error:
        parser.exit(2 if isinstance(error, ValueError) else 1, f"roughlib: {error}\n")


def _build(options: argparse.Namespace) -> int:
    from roughlib.book.parameters import from_file

    settings = from_file(options.parameters) if options.parameters else {}
    from roughlib.book.build import build

    out = options.out or Path("_build/variant" if settings else "_build")
    flags = {name: getattr(options, name) for name in ("strict", "save", "pdf", "timeout")}
    build(out, settings, **flags)
    return 0


def _run(options: argparse.Namespace) -> int:
    from roughlib.book.execution import run
    from roughlib.book.results import content, find

    out = run(options.chapter, options.out, **dict(options.p))
    print(textwrap.fill(content(find(contents.read(out), "answer")), 100), f"Saved {out}", sep="\n")
    return 0


def _verify(options: argparse.Namespace) -> int:
    from roughlib.book.verify import verify

    return 0 if verify(options.chapters, options.timeout) else 1


def _parser() -> argparse.ArgumentParser:
    brief, full = ["chapters and their parameters:"], ["chapters, parameters and defaults:"]
    for name, path in contents.chapters().items():
        own = contents.parameters(contents.read(path))
        brief.append(
            textwrap.fill(f"  {name:<21}{', '.join(own)}", 100, subsequent_indent=" " * 23)
        )
        full.append(f"\n  {name}")
        full += [f"    {p.name} = {p.default!r}\n        {p.meaning}" for p in own.values()]
    raw = argparse.RawDescriptionHelpFormatter
    parser = argparse.ArgumentParser(
        "roughlib",
        description="Build, rerun and verify the book on two rough-set recommenders.",
        epilog="\n".join([*brief, "\n`roughlib run --help` gives their meanings and ranges."]),
        formatter_class=raw,
    )
    commands = parser.add_subparsers(required=True, title="commands", metavar="COMMAND")

    build = commands.add_parser("build", help="run every chapter and render the site")
    build.set_defaults(work=_build)
    add = build.add_argument
    add("--out", type=Path, metavar="DIR", help="write DIR/html (default: _build)")
    add(
        "--parameters",
        type=Path,
        metavar="FILE",
        help="build a variant with the settings in a YAML file (default DIR: _build/variant)",
    )
    add("--strict", action="store_true", help="fail if a chapter's data cannot be had")
    add("--pdf", action="store_true", help="also write DIR/book.pdf (needs the pdf extra)")
    add("--save", action="store_true", help="store the new outputs in the checkout's chapters")

    run = commands.add_parser(
        "run", help="rerun one chapter", epilog="\n".join(full), formatter_class=raw
    )
    run.set_defaults(work=_run)
    add = run.add_argument
    add("chapter", help="one of the chapters below")
    add("-p", nargs=2, action="append", default=[], metavar=("NAME", "VALUE"), help="a parameter")
    add("-o", "--out", type=Path, required=True, metavar="OUT.ipynb", help="the notebook to write")

    verify = commands.add_parser("verify", help="rerun chapters and compare with the release")
    verify.set_defaults(work=_verify)
    verify.add_argument("chapters", nargs="*", help="the chapters to check (default: all)")

    for command in (build, verify):
        words = "stop a cell that runs longer (default: %(default)s)"
        command.add_argument("--timeout", type=int, default=3600, metavar="SECONDS", help=words)
    return parser
