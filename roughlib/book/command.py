"""The `roughlib` command. What does the work is imported late, so that `--help` is instant."""

import argparse
import io
import signal
import sys
import textwrap
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from roughlib.book import contents


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # a Windows pipe has no λ
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with _stoppable():
            options = _parser().parse_args(arguments)
            return int(options.work(options))
    except Stopped as stop:
        print("roughlib: stopped. No file was left half written.", file=sys.stderr)
        return 128 + stop.args[0]
    except (ValueError, OSError, RuntimeError, ModuleNotFoundError) as error:
        print(f"roughlib: {error}", file=sys.stderr)
        return 2 if isinstance(error, ValueError) else 1


class Stopped(SystemExit):
    """A signal ended the command. papermill would catch a KeyboardInterrupt, and carry on."""


@contextmanager
def _stoppable() -> Iterator[None]:
    """On Ctrl-C, `kill` or a closed terminal, end the kernels at once, and clear up."""
    numbers = [n for n in signal.Signals if n.name in ("SIGINT", "SIGTERM", "SIGHUP")]
    before = {n: signal.getsignal(n) for n in numbers if signal.getsignal(n) != signal.SIG_IGN}

    def stop(number: int, _: object) -> None:
        import psutil

        for each in before:  # a second Ctrl-C must not stop the clearing up
            signal.signal(each, signal.SIG_IGN)
        for child in psutil.Process().children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                child.kill()
        raise Stopped(number)

    for number in before:
        signal.signal(number, stop)
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def _build(options: argparse.Namespace) -> int:
    from roughlib.book.parameters import from_file

    settings = from_file(options.parameters) if options.parameters else {}
    from roughlib.book.build import build

    out = options.out or Path("_build/variant" if settings else "_build")
    flags = {name: getattr(options, name) for name in ("strict", "save", "pdf", "timeout")}
    return 0 if build(out, settings, check=options.verify, **flags) else 1


def _run(options: argparse.Namespace) -> int:
    from roughlib.book import results
    from roughlib.book.page import text_of, words
    from roughlib.book.rerun import run_and_save

    names = [name for name, _ in options.p]
    for name in names:
        if names.count(name) > 1:
            raise ValueError(f"{name} is given twice. Keep one value.")
    source = contents.locate(options.chapter)
    notebook = run_and_save(source, options.out, dict(options.p))
    for output in filter(results.is_answer, results.outputs(notebook)):
        print(textwrap.fill(words(text_of(output)), 100))
    for path in [options.out, *results.side_files(notebook, options.out.parent)]:
        print(f"Saved {path}")
    return 0


def _full(options: argparse.Namespace) -> int:
    from roughlib.book.full import full

    return 0 if full(options.names, options.again, options.timeout) else 1


def _verify(options: argparse.Namespace) -> int:
    from roughlib.book.verify import verify

    agrees = verify(options.names, options.full, options.skip_missing_data, options.timeout)
    return 0 if agrees else 1


def _parser() -> argparse.ArgumentParser:
    brief, detail = ["chapters and their parameters:"], ["chapters, parameters and defaults:"]
    for name, path in contents.chapters().items():
        own = contents.parameters(contents.read(path))
        brief.append(
            textwrap.fill(f"  {name:<21}{', '.join(own)}", 100, subsequent_indent=" " * 23)
        )
        detail.append(f"\n  {name}")
        detail += [f"    {p.name} = {p.default!r}\n        {p.meaning}" for p in own.values()]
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
    add("--out", type=Path, metavar="DIR", help="replace DIR/html (default: _build)")
    add(
        "--parameters",
        type=Path,
        metavar="FILE",
        help="build a variant with the settings in a YAML file (default DIR: _build/variant)",
    )
    add("--strict", action="store_true", help="fail if a chapter's data cannot be had")
    add("--pdf", action="store_true", help="also write book.pdf and article.pdf (pdf extra)")
    add("--verify", action="store_true", help="also compare the outputs with the release")
    add("--save", action="store_true", help="store the new outputs in the checkout's chapters")

    run = commands.add_parser(
        "run", help="rerun one chapter", epilog="\n".join(detail), formatter_class=raw
    )
    run.set_defaults(work=_run)
    add = run.add_argument
    add("chapter", help="one of the chapters below, or your own notebook, as in mine.ipynb")
    add("-p", nargs=2, action="append", default=[], metavar=("NAME", "VALUE"), help="a parameter")
    words = "the file to write: a self-contained page (.html) or a notebook (.ipynb)"
    add("-o", "--out", type=Path, required=True, metavar="FILE", help=words)

    full = commands.add_parser("full", help="run the cached experiments and store their tables")
    full.set_defaults(work=_full)
    add = full.add_argument
    add("names", nargs="*", help="experiments in data/full/studies.yml (default: all)")
    add("--again", action="store_true", help="start afresh, and do not resume a stopped run")

    verify = commands.add_parser("verify", help="rerun chapters and compare with the release")
    verify.set_defaults(work=_verify)
    add = verify.add_argument
    add("names", nargs="*", help="the chapters, or experiments, to check (default: all)")
    add("--full", action="store_true", help="check cached experiments (needs the rivals extra)")
    add("--skip-missing-data", action="store_true", help="pass even if some data cannot be had")

    for command in (build, full, verify):
        words = "stop a cell that runs longer (default: %(default)s)"
        command.add_argument("--timeout", type=int, default=3600, metavar="SECONDS", help=words)
    return parser
