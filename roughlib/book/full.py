"""Running the long studies, and storing each one as it ends."""

import json
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime

from roughlib.book import origin, results, studies
from roughlib.book.execution import Job, Run, execute_all
from roughlib.book.studies import Study
from roughlib.book.verify import of_study
from roughlib.paths import IN_CHECKOUT, ROOT, check_writable, replacing

# A copy of each result that this checkout made itself. A fresh clone has none, so it reruns all.
MADE_HERE = ROOT / "_build" / "full"


def full(names: Sequence[str] = (), again: bool = False, timeout: int | None = None) -> bool:
    """Run and store the studies that this checkout has yet to run. True if none failed."""
    if not IN_CHECKOUT:
        raise ValueError("Storing studies needs a checkout. `roughlib verify --full` needs none.")
    chosen, versions, commit = studies.register(*names), origin.versions(), origin.commit()
    due = {n: study for n, study in chosen.items() if again or not _is_done(n, versions)}
    for name in chosen:
        if name not in due:
            print(f"Skipped {name}: it has run here with the same code. --again reruns it.")
    MADE_HERE.mkdir(parents=True, exist_ok=True)
    for name in due:
        check_writable(studies.path_of(name))
    fingerprints = {name: study.fingerprint() for name, study in due.items()}
    jobs = [Job(name, study.notebook(), study.parameters) for name, study in due.items()]
    failures = []
    for name, run in execute_all(jobs, timeout):
        if isinstance(run, Run):
            made = {"commit": commit, "fingerprint": fingerprints[name], "versions": versions}
            _store(name, due[name], run, made)
        else:
            failures.append(str(run))
    done = len(chosen) - len(failures)
    print(
        f"\n{done} of {len(chosen)} studies are done, and stored in data/full.", *failures, sep="\n"
    )
    return not failures


def _is_done(name: str, versions: dict[str, str]) -> bool:
    path = studies.path_of(name)
    copy = MADE_HERE / path.name
    if not (path.exists() and copy.exists() and path.read_bytes() == copy.read_bytes()):
        return False
    return studies.is_current(name) and studies.load(name)["versions"] == versions


def _store(name: str, study: Study, run: Run, made: Mapping[str, object]) -> None:
    path = studies.path_of(name)
    news = "stored for the first time"
    if path.exists():
        changed = of_study(name, study).differences(run.notebook)
        news = f"DIFFERS on {len(changed):,} lines from" if changed else "agrees with"
        news += " the results that it replaces"
    tables = results.tables(run.notebook)
    record = {
        "chapter": study.chapter,
        "settings": study.parameters,
        "date": datetime.now(UTC).date().isoformat(),
        "seconds": round(run.seconds),
        "data": run.data,
        **made,
        "tables": {table: csv.splitlines(keepends=True) for table, csv in tables.items()},
    }
    for target in (path, MADE_HERE / path.name):
        with replacing(target) as draft:
            draft.write_bytes(f"{json.dumps(record, indent=1, ensure_ascii=False)}\n".encode())
    print(f"{name}: {news}", flush=True)
