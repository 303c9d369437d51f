"""Running the cached experiments, and storing each one as it ends."""

import json
from collections.abc import Sequence
from datetime import UTC, datetime

from roughlib.book import origin, results, studies, verify
from roughlib.book.execution import Job, Run, execute_all
from roughlib.paths import IN_CHECKOUT, ROOT, check_writable, replacing

# While a run of all the experiments is unfinished, this folder has a file for each that is done.
UNFINISHED = ROOT / "_build" / "full"


def full(names: Sequence[str] = (), again: bool = False, timeout: int | None = None) -> bool:
    """Run and store these experiments, or resume a run of them all. True if none failed."""
    if not IN_CHECKOUT:
        raise ValueError("Storing results needs a checkout. `roughlib verify --full` needs none.")
    chosen = studies.register(*names)
    jobs = []
    for name, study in chosen.items():
        if not names and not again and (UNFINISHED / name).exists():
            print(f"Skipped {name}: it ended before the last run stopped. --again reruns it.")
        else:
            check_writable(studies.path_of(name))
            jobs.append(Job(name, study.notebook(), study.parameters))

    commit = origin.commit()  # before the first stored file changes the checkout
    failures = []
    for name, outcome in execute_all(jobs, timeout):
        if not isinstance(outcome, Run):
            failures.append(str(outcome))
            continue
        _store(name, chosen[name], outcome, commit)
        if not names:
            UNFINISHED.mkdir(parents=True, exist_ok=True)
            (UNFINISHED / name).touch()
    if not names and not failures:
        for name in chosen:
            (UNFINISHED / name).unlink()
    done = len(chosen) - len(failures)
    print(f"\n{done} of {len(chosen)} experiments are stored in data/full.", *failures, sep="\n")
    return not failures


def _store(name: str, study: studies.Study, run: Run, commit: str) -> None:
    path = studies.path_of(name)
    if not path.exists():
        news = "stored for the first time"
    elif changed := verify.of_study(name, study).differences(run.notebook):
        news = f"DIFFERS on {len(changed):,} lines from the results that it replaces"
    else:
        news = "agrees with the results that it replaces"
    tables = results.tables(run.notebook)
    record = {
        "chapter": study.chapter,
        "settings": study.parameters,
        "date": datetime.now(UTC).date().isoformat(),
        "seconds": round(run.seconds),
        "data": run.data,
        "commit": commit,
        "versions": origin.versions(),
        "tables": {table: csv.splitlines(keepends=True) for table, csv in tables.items()},
    }
    with replacing(path) as draft:
        draft.write_bytes(f"{json.dumps(record, indent=1, ensure_ascii=False)}\n".encode())
    print(f"{name}: {news}", flush=True)
