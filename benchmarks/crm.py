"""How fast a large CRM imports, and how fast an account is then found and summarised.

python benchmarks/crm.py [--accounts 100000] [--activities 1000000] [--no-ids] [--database-url URL]
"""

import argparse
import csv
import datetime as dt
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from briefing.crm.batches import open_batch
from briefing.crm.history import account_history
from briefing.crm.lookup import match_account, suggest_accounts
from briefing.store.workspace import open_workspace
from briefing.text.names import Attendee
from briefing.users import LOCAL_USER
from tools.crm.records import Account, Activity, Contact, Deal

SYLLABLES = [start + vowel + end for start in "bdfgklmnprstvz" for vowel in "aeiou" for end in ("", "n", "r", "l")]
TRADES = ["Foods", "Logistics", "Systems", "Health", "Energy", "Capital", "Robotics", "Media", "Labs", "Marine"]
FORMS = ["", "", ", Inc.", " Ltd", " GmbH", " LLC"]
SUBJECTS = ["Call", "Pricing call", "Email: Next steps", "Demo", "Quarterly review", "Mass Email: Product news"]
NOTES = "They asked about lead times and the support plan. We will send a revised quote, and they will bring finance."
BUSIEST = 10_000
"""Activities of the first account."""


def word(rng):
    return "".join(rng.choices(SYLLABLES, k=rng.choice((2, 3, 3)))).title()


def write_exports(folder, accounts, activities, ids):
    """Salesforce reports, with US dates and activities in no order. Gives the accounts' names."""
    rng = random.Random(1)
    names = {}
    while len(names) < accounts:
        names[f"{word(rng)} {rng.choice(TRADES)}"] = rng.choice(FORMS)
    full = [name + form for name, form in names.items()]

    def write(name, header, rows, first):
        with (folder / name).open("w", newline="", encoding="utf-8") as file:
            out = csv.writer(file, quoting=csv.QUOTE_ALL)
            out.writerow(header[first:])
            out.writerows(row[first:] for row in rows)

    def account(number, name):
        site = (
            f"www.{name.replace(' ', '').lower()}.example"
            if number % 2
            else f"https://{name.split()[0].lower()}{number}.example"
        )
        return f"001{number:012}", full[number], site, name.split()[1], "Ines Varga", "Leeds"

    def activity(number):
        owner = 0 if number < BUSIEST else rng.randrange(accounts)
        day = f"{rng.randint(1, 12)}/{rng.randint(1, 28)}/{rng.randint(2021, 2026)}"
        return (
            f"00T{number:012}",
            f"001{owner:012}",
            full[owner],
            day,
            rng.choice(SUBJECTS),
            f"{word(rng)} Lee",
            "Ines Varga",
            "Completed",
            NOTES,
        )

    header = ["Account ID", "Account Name", "Website", "Industry", "Account Owner", "Billing City"]
    write("accounts.csv", header, (account(*pair) for pair in enumerate(names)), 0 if ids else 1)
    header = [
        "Activity ID",
        "Account ID",
        "Company / Account",
        "Date",
        "Subject",
        "Contact",
        "Assigned",
        "Status",
        "Full Comments",
    ]
    write("activities.csv", header, map(activity, range(activities)), 0 if ids else 2)
    return list(names)


def misspelt(name, rng):
    at = rng.randrange(1, len(name.split()[0]) - 1)
    return rng.choice(
        (
            name[:at] + name[at + 1] + name[at] + name[at + 2 :],
            name[:at] + name[at] + name[at:],
            name[:at] + "y" + name[at + 1 :],
        )
    )


def run_import(files, env, rows):
    began = time.perf_counter()
    process = subprocess.Popen(
        [Path(sys.executable).with_name("briefing"), "import", "--json", *files], env=env, stdout=subprocess.PIPE
    )
    with process:
        stored = json.load(process.stdout)
        usage = os.wait4(process.pid, 0)[2]
    wall, cpu = time.perf_counter() - began, usage.ru_utime + usage.ru_stime
    peak = usage.ru_maxrss / 1024
    return f"{rows / wall:,.0f} rows/s ({rows / cpu:,.0f} by CPU time), {peak:.0f} MB; {stored}"


def timed(function, *arguments, **options):
    began, cpu = time.perf_counter(), time.process_time()
    result = function(*arguments, **options)
    return (time.perf_counter() - began) * 1000, (time.process_time() - cpu) * 1000, result


def show(title, runs, expected=None):
    walls, cpus = (sorted(run[place] for run in runs) for place in (0, 1))
    high = int(len(runs) * 0.95)
    line = f"{title}: median {walls[len(runs) // 2]:.1f} ms, p95 {walls[high]:.1f} ms ({cpus[high]:.1f} by CPU time)"
    if expected:
        found = [(run[2], name) for run, name in zip(runs, expected, strict=True) if run[2]]
        right = sum(account.startswith(name) for account, name in found)
        line += f"; {right} right, {len(found) - right} wrong, {len(runs) - len(found)} asked or not found"
    print(line, flush=True)


def look_up(workspace, typed, **options):
    account = match_account(workspace, LOCAL_USER, typed, **options).account
    return account and account.name


def refresh(workspace, name):
    day = dt.date(2026, 12, 1)
    with open_batch(workspace, LOCAL_USER, "service", "Service") as batch:
        batch.add([Account(id=name, name=name), Deal(id=name, name="Renewal", account_id=name)])
        batch.add(Contact(id=f"{name} {n}", name=f"Person {n}", account_id=name) for n in range(5))
        batch.add(Activity(id=f"{name} {n}", subject=f"Call {n}", date=day, account_id=name) for n in range(30))


def measure_lookups(names, env):
    rng, workspace = random.Random(2), open_workspace(env)
    asked = rng.sample(names, min(300, len(names)))
    slips = [misspelt(name, rng) for name in asked]
    guests = [Attendee("Ann Lee", "ann@elsewhere.example"), Attendee("Bo Ito")]
    show("Storing one account's history from a service", [timed(refresh, workspace, name) for name in asked[:50]])
    show("Exact name", [timed(look_up, workspace, name, attendees=guests) for name in asked], asked)
    show("Misspelt name", [timed(look_up, workspace, slip, attendees=guests) for slip in slips], asked)
    show("Suggestions", [timed(suggest_accounts, workspace, LOCAL_USER, name[: rng.randint(2, 9)]) for name in asked])
    fresh = [
        json.loads(subprocess.check_output([sys.executable, __file__, "--look-up", slip], env=env))
        for slip in slips[:40]
    ]
    show("Misspelt name, first lookup of a process", fresh, asked[:40])
    for title, some in (("History", asked[:100]), (f"History of {BUSIEST:,} activities", names[:1] * 20)):
        accounts = filter(None, (match_account(workspace, LOCAL_USER, name).account for name in some))
        show(
            title,
            [
                timed(account_history, workspace, LOCAL_USER, account, guests, dt.date(2027, 1, 11))
                for account in accounts
            ],
        )
    workspace.db.dispose()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--accounts", type=int, default=100_000)
    parser.add_argument("--activities", type=int, default=1_000_000)
    parser.add_argument("--no-ids", action="store_true", help="exports without id columns, joined by name")
    parser.add_argument("--again", action="store_true", help="also time importing the same files a second time")
    parser.add_argument("--database-url", default="", help="an empty database; SQLite by default")
    parser.add_argument("--look-up", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.look_up:
        print(json.dumps(timed(look_up, open_workspace(), options.look_up)))
        return
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        env = {
            **os.environ,
            "BRIEFING_HOME": name,
            "BRIEFING_DATABASE_URL": options.database_url or f"sqlite:///{name}/crm.db",
        }
        names = write_exports(folder, options.accounts, options.activities, not options.no_ids)
        files = [folder / "accounts.csv", folder / "activities.csv"]
        for title in ("Import", "The same import again")[: 1 + options.again]:
            print(f"{title}: {run_import(files, env, options.accounts + options.activities)}", flush=True)
        measure_lookups(names, env)


if __name__ == "__main__":
    main()
