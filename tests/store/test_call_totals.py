import random
from collections import Counter

from greenroom.core.job import Content, Job, Origin, Record, Step, StepContent, StepKind
from greenroom.store.call_totals import totals
from greenroom.store.erasure import erase
from greenroom.store.job_entry import Entry
from greenroom.store.job_writer import write_jobs


def some_job(chance, job_id):
    kinds = chance.choices([StepKind.TOOL, StepKind.MODEL], [4, 1], k=chance.randrange(5))
    steps = [Step(kind, chance.choice("abcd"), failed=chance.random() < 0.3) for kind in kinds]
    parent = chance.choice([None, None, None, "elsewhere"])
    return Job(job_id, steps, origin=chance.choice(list(Origin)), parent=parent, conversation="c")


def recounted(jobs):
    traffic = [job for job in jobs if job.origin.is_traffic and job.parent is None]
    calls = Counter(name for job in traffic for name in job.path)
    failed = Counter(s.name for job in traffic for s in job.steps if s.failed and s.kind == "tool")
    callers = Counter(name for job in traffic for name in set(job.path))
    return {name: (calls[name], failed[name], callers[name]) for name in calls}


def test_totals_equal_a_recount_after_any_writes_replacements_and_erasures(store):
    chance, stored = random.Random(1), {}
    for _ in range(80):
        ids = chance.sample("0123456789", 3)
        with store.writing() as connection:
            if chance.random() < 0.3:
                erase(connection, ids)
                stored = {key: job for key, job in stored.items() if key not in ids}
            else:
                jobs = [some_job(chance, one) for one in ids]
                records = [Record(j, Content([StepContent() for _ in j.steps], [])) for j in jobs]
                write_jobs(connection, list(map(Entry.of, records)), 0)
                stored |= {job.id: job for job in jobs}
            assert totals(connection) == recounted(stored.values())
