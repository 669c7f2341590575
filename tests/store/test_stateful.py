"""Any sequence of imports, answers, undos, syncs, erasures, backups and restores leaves what a simple model predicts.

To add an operation, give `Model` what it changes and `CrmMachine` a rule that does it to both. The CRM's own
contents and the erasures are outside the model, because no restore takes them back.
"""

import copy
import tempfile
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from briefing.crm.batches import past_imports, totals, undo_import
from briefing.crm.missing import answer_missing
from briefing.crm.queries import Viewer, records
from briefing.crm.sync import sync_now
from briefing.store.backups import back_up
from briefing.store.tables.crm import activities, contacts, deals
from briefing.store.workspace import open_workspace
from briefing.upkeep.erasure import erase_person
from briefing.upkeep.restoring import restore
from briefing.users import LOCAL_USER
from tests.access.people import tables_with
from tests.conftest import NOW
from tests.crm.crm_support import load
from tests.fakes.connected import Connected
from tests.fakes.crm import Crm
from tests.fakes.crm_database import CrmDatabase
from tools.crm.records import Account, Contact, Deal

COMPANY_OF = {"Ovens": "Ossery", "Hobs": "Ossery", "Cranes": "Tarnwell", "Hooks": "Tarnwell"}
ID_OF = {name: f"3100000000{number}" for number, name in enumerate(COMPANY_OF)}
BLANK = {"amount": None, "stage": ""}
ANCHOR = "Retainer"
"""A deal that is in every file, so that each file is a newer run of the same export."""

PEOPLE = {"Ann Lee": "Ann Lee wants a pilot.", "Mark Price": "Mark Price holds the budget."}
BYSTANDERS = "Bruce Lee, Ann Parker and Jo agreed the price."

people = st.sampled_from(sorted(PEOPLE))
names = st.sampled_from(sorted(COMPANY_OF))
values = st.fixed_dictionaries({"amount": st.sampled_from([50, 5000]), "stage": st.sampled_from(["Demo", "Legal"])})


@dataclass
class Import:
    number: int
    given: dict
    """For each deal in the file, the fields that the file has columns for."""
    lacked: dict
    """For each deal that it was the first to lack: "missing", "remove" or "keep"."""
    note_on: str = ""
    """The person that the file's one note is about."""


@dataclass
class Model:
    imports: list = field(default_factory=list)
    synced: dict = field(default_factory=dict)
    deleted_in_crm: set = field(default_factory=set)

    def filed(self):
        """What the files say, replayed in order. Each deal's `state` is "listed", "missing" or "keep"."""
        found = {}
        for past in self.imports:
            for name, given in past.given.items():
                found[name] = found.get(name, BLANK) | given | {"state": "listed"}
            for name in past.lacked.keys() & found.keys():
                found[name] |= {"state": past.lacked[name]}
            found = {name: deal for name, deal in found.items() if deal["state"] != "remove"}
        return found

    def shown_from_files(self):
        hidden = self.synced.keys() | self.deleted_in_crm
        return {name: deal for name, deal in self.filed().items() if name not in hidden}

    def expected(self):
        shown = self.shown_from_files() | self.synced
        return sorted(
            (name, COMPANY_OF[name], deal["amount"], deal["stage"], deal.get("state") == "missing")
            for name, deal in shown.items()
        )


class CrmMachine(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        self.workspace = open_workspace({"BRIEFING_HOME": str(Path(self.folder.name, "home"))})
        self.workspace.now = lambda: NOW
        self.model, self.crm, self.files = Model(), Crm(now=NOW), 0
        self.accounts = {name: self.crm.add(Account(name=name)).id for name in ("Ossery", "Tarnwell")}
        # With a deal of its own the CRM is never empty, which a sync would not believe at once.
        self.crm.add(Deal(name="Upkeep", account_id=self.accounts["Ossery"]))
        for name in PEOPLE:
            self.crm.add(Contact(name=name, account_id=self.accounts["Ossery"]))
        self.erased, self.backups = set(), []
        self.database = CrmDatabase(self.crm, f"sqlite:///{self.folder.name}/crm.db")
        self.connected = Connected(self.workspace, "sql", self.database, [])
        self.connected.save()
        sync_now(self.workspace, LOCAL_USER, self.connected.id, full=True)

    def teardown(self):
        self.database.engine.dispose()
        self.workspace.db.dispose()
        self.folder.cleanup()

    @rule(rows=st.dictionaries(names, values), columns=st.sets(st.sampled_from(sorted(BLANK)), min_size=1))
    def import_file(self, rows, columns):
        # Each file gives each deal a new next step, so that none is unchanged and any import can be undone.
        self.files += 1
        columns = sorted(columns)
        cells = [["Record ID", "Deal Name", "Company", "Next step", *columns]]
        cells += [["31000000099", ANCHOR, "Ossery", self.files, *[""] * len(columns)]]
        cells += [[ID_OF[n], n, COMPANY_OF[n], self.files, *(rows[n][c] for c in columns)] for n in rows]
        report = load(self.workspace, *(",".join(map(str, row)) for row in cells))
        lacked = {one.record.name: "missing" for one in report.missing if one.marked_by == report.import_id}
        before = self.model.shown_from_files()
        surely = {name for name, deal in before.items() if deal["state"] == "listed"} - rows.keys()
        # Kept deals are asked about again only if the file holds most of those that were kept with them.
        assert surely <= lacked.keys() <= before.keys() - rows.keys()
        given = {name: {column: row[column] for column in columns} for name, row in rows.items()}
        self.model.imports.append(Import(report.import_id, given, lacked))

    @precondition(lambda self: any(deal["state"] == "missing" for deal in self.model.shown_from_files().values()))
    @rule(answer=st.sampled_from(["remove", "keep"]))
    def answer(self, answer):
        waiting = [name for name, deal in self.model.shown_from_files().items() if deal["state"] == "missing"]
        assert answer_missing(self.workspace, LOCAL_USER, answer) == len(waiting)
        for name in waiting:
            next(past for past in reversed(self.model.imports) if name in past.lacked).lacked[name] = answer

    @precondition(lambda self: self.model.imports)
    @rule(data=st.data())
    def undo(self, data):
        past = data.draw(st.sampled_from(self.model.imports))
        undo_import(self.workspace, LOCAL_USER, past.number)
        self.model.imports.remove(past)
        held = set()
        for later in self.model.imports:  # a mark goes with the last version of the deal before it
            later.lacked = {name: state for name, state in later.lacked.items() if name in held}
            held = (held | later.given.keys()) - {name for name, state in later.lacked.items() if state == "remove"}

    @rule(changes=st.dictionaries(names, st.none() | values, max_size=2), full=st.booleans())
    def change_and_sync(self, changes, full):
        for name, given in changes.items():
            deal = Deal(id=ID_OF[name], name=name, account_id=self.accounts[COMPANY_OF[name]])
            if given:
                self.crm.edit(deal, stage=given["stage"], amount=Decimal(given["amount"]))
            else:
                self.crm.delete(deal)
        sync_now(self.workspace, LOCAL_USER, self.connected.id, full=full)
        assert self.connected.connection.error == ""
        there = {d.name: {"amount": d.amount, "stage": d.stage} for d in self.crm.live(Deal) if d.name in COMPANY_OF}
        self.model.deleted_in_crm |= self.model.synced.keys() - there.keys()
        self.model.synced = there

    @rule(person=people)
    def import_note(self, person):
        self.files += 1
        row = f'4200000{self.files:04},Ossery,2027-01-04,"{PEOPLE[person]} {BYSTANDERS}"'
        report = load(self.workspace, "Record ID,Associated Company,Activity date,Note body", row)
        self.model.imports.append(Import(report.import_id, {}, {}, person))

    @rule(person=people)
    def erase(self, person):
        erase_person(self.workspace, LOCAL_USER, [person])
        self.erased.add(person)

    @rule()
    def back_up(self):
        self.backups.append((Path(self.folder.name, f"{len(self.backups)}.db"), copy.deepcopy(self.model)))
        back_up(self.workspace, self.backups[-1][0])

    @precondition(lambda self: self.backups)
    @rule(data=st.data())
    def restore(self, data):
        file, model = self.backups[data.draw(st.integers(0, len(self.backups) - 1))]
        restore(self.workspace.env, file)
        self.model = copy.deepcopy(model)

    @invariant()
    def the_erased_are_nowhere_and_nobody_else_has_lost_a_word(self):
        assert not tables_with(self.workspace, *self.erased)
        with self.workspace.db.connect() as connection:
            notes = [row.body for row in connection.execute(records(activities, Viewer(None)))]
            known = {row.name for row in connection.execute(records(contacts, Viewer(None)))}
        about = [past.note_on for past in self.model.imports if past.note_on]
        assert sorted(notes) == sorted(
            f"{'[erased]' if one in self.erased else PEOPLE[one]} {BYSTANDERS}" for one in about
        )
        assert known == PEOPLE.keys() - self.erased

    @invariant()
    def deals_are_as_in_the_model(self):
        with self.workspace.db.connect() as connection:
            rows = connection.execute(records(deals, Viewer(None), with_missing=True)).all()
        found = [(row.name, row.company, row.amount, row.stage, row.missing) for row in rows if row.name in COMPANY_OF]
        assert sorted(found) == self.model.expected()
        assert totals(self.workspace)["deals"] == len(rows)

    @invariant()
    def imports_are_as_in_the_model(self):
        listed = [past.id for past in past_imports(self.workspace, LOCAL_USER)]
        assert sorted(listed) == [past.number for past in self.model.imports]


TestCrm = CrmMachine.TestCase
TestCrm.settings = settings(max_examples=20, stateful_step_count=25)
