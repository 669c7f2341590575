"""Merge's unified CRM API, linked to a CRM whose own records look like Salesforce's."""

import datetime as dt

from tests.fakes.crm import PAGE, FakeCrmServer, page_of, stamp
from tests.fakes.server import Reply
from tools.crm.records import Account, Activity, Contact, Deal

MODELS = {
    "accounts": (Account,),
    "contacts": (Contact,),
    "opportunities": (Deal,),
    "notes": (Activity, "note"),
    "engagements": (Activity, "call", "meeting", "email"),
    "tasks": (Activity, "task"),
}
RELATIONS = ("owner", "stage", "engagement_type")


def fields(record):
    match record:
        case Account():
            size = {"number_of_employees": record.employees}
            return {"name": record.name, "website": record.website, "addresses": None, **size}
        case Contact():
            first, _, last = record.name.partition(" ")
            return {
                "first_name": first,
                "last_name": last,
                "email_addresses": [{"email_address": record.email}] if record.email else [],
                "phone_numbers": [{"phone_number": record.phone}] if record.phone else None,
                "remote_data": [{"path": "/Contact", "data": {"Title": record.title}}],
            }
        case Deal():
            own = {"CurrencyIsoCode": record.currency, "NextStep": record.next_step}
            return {
                "name": record.name,
                "amount": record.amount and int(record.amount),
                "stage": {"id": "stage-id", "name": record.stage},
                "status": record.status.upper(),
                "close_date": record.close_date and f"{record.close_date}T00:00:00Z",
                "remote_data": [{"path": "/Opportunity", "data": own | {"Loss_Reason__c": record.lost_reason}}],
            }
    when = stamp(record)
    if record.kind == "note":
        return {"content": record.body, "remote_created_at": when, "contact": record.contact_id}
    said = {"subject": record.subject, "content": record.body}
    if record.kind == "task":
        return {**said, "due_date": when, "status": "CLOSED" if record.done else "OPEN"}
    kind = {"id": "type-id", "activity_type": record.kind.upper()}
    return {**said, "start_time": when, "contacts": [record.contact_id], "engagement_type": kind}


def shown(row, query):
    record = row.record
    values = {"id": record.id, "remote_was_deleted": row.deleted, "account": getattr(record, "account_id", "")}
    values |= {"owner": record.owner and {"id": "user-id", "name": record.owner}, **fields(record)}
    for relation in set(RELATIONS) - set(query.get("expand", "").split(",")):
        values[relation] = values.get(relation) and values[relation]["id"]
    if query.get("include_remote_data") != "true":
        values["remote_data"] = None
    return {name: None if value == "" else value for name, value in values.items()}


class FakeMerge(FakeCrmServer):
    throttled = Reply({"detail": "Request was throttled."}, 429)

    def __init__(self, crm):
        super().__init__(crm)
        self.values = {"address": self.url, "key": "merge-api-key", "account_token": "linked-account-token"}
        self.hidden = set()
        """Models that the linked CRM does not offer."""
        self.integration = "salesforce"
        self.status = "DONE"
        self.copied = None
        """When Merge last read the CRM, if not just now."""

    def serve(self, request):
        sent = request.headers.get("Authorization"), request.headers.get("X-Account-Token")
        if sent != (f"Bearer {self.values['key']}", self.values["account_token"]):
            return Reply({"detail": "Invalid token."}, 401)
        model, _, id_ = request.path.removeprefix("/api/crm/v1/").partition("/")
        if model == "account-details":
            return Reply({"integration_slug": self.integration, "status": "COMPLETE"})
        if model == "sync-status":
            status = {"status": self.status, "last_sync_finished": (self.copied or self.crm.now).isoformat()}
            return Reply({"next": None, "results": [{"model_name": "Note", "is_initial_sync": False, **status}]})
        if model not in MODELS or model in self.hidden or (id_ and id_ not in self.crm.rows):
            return Reply({"detail": "Not found."}, 404)
        if request.method == "POST":
            return self.create_note(request.json["model"])
        return Reply(shown(self.crm.rows[id_], request.query)) if id_ else self.list_model(model, request.query)

    def list_model(self, model, query):
        if int(query.get("page_size", 30)) > 100:
            return Reply({"detail": "page_size is too large."}, 400)
        rows = [row for row in self.crm.of(*MODELS[model]) if not row.deleted or "include_deleted_data" in query]
        if "modified_after" in query:
            rows = [row for row in rows if row.modified > dt.datetime.fromisoformat(query["modified_after"])]
        if "account_id" in query and model in ("contacts", "opportunities", "notes"):
            rows = [row for row in rows if row.record.account_id == query["account_id"]]
        page, following = page_of(rows, query.get("cursor"), max(PAGE, len(rows) // 3))
        return Reply({"next": following, "previous": None, "results": [shown(row, query) for row in page]})

    def create_note(self, note):
        if note["account"] not in [account.id for account in self.crm.live(Account)]:
            return Reply({"errors": [{"title": "Unknown account", "detail": "No such id."}], "warnings": []}, 400)
        kept = self.keep_note(note["account"], note["content"])
        return Reply({"model": {"id": kept.id}, "warnings": [], "errors": []}, 201)
