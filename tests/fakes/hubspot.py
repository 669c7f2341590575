"""HubSpot's 2026-09 object, search, association, owner and pipeline endpoints."""

import html
import re

from tests.fakes.crm import PAGE, FakeCrmServer, page_of, stamp
from tests.fakes.server import Reply
from tools.crm.records import Account, Activity, Contact, Deal

OWNERS = {"Dana Whitlock": "71"}
STAGES = {"Proposal": "s1", "Negotiation": "s2", "Closed Won": "closedwon", "Closed Lost": "closedlost"}
LINKS = {"companies": "account_id", "contacts": "contact_id", "deals": "deal_id"}
TYPES = {"companies": (Account,), "contacts": (Contact,), "deals": (Deal,)}
TYPES |= {f"{kind}s": (Activity, kind) for kind in ("note", "call", "meeting", "email", "task")}


def error(status, category, message=""):
    return Reply({"status": "error", "category": category, "message": message, "correlationId": "c"}, status)


def properties(record):
    match record:
        case Account():
            return {"name": record.name, "domain": record.website, "numberofemployees": record.employees}
        case Contact():
            first, _, last = record.name.partition(" ")
            reach = {"email": record.email, "phone": record.phone}
            return {"firstname": first, "lastname": last, "jobtitle": record.title, **reach}
        case Deal():
            return {
                "dealname": record.name,
                "amount": record.amount,
                "deal_currency_code": record.currency,
                "dealstage": STAGES.get(record.stage),
                "closedate": record.close_date and f"{record.close_date}T12:00:00.000Z",
                "hs_is_closed": str(record.status != "open").lower(),
                "hs_is_closed_won": str(record.status == "won").lower(),
                "hs_next_step": record.next_step,
                "closed_lost_reason": record.lost_reason,
            }
    kind = record.kind
    heading = "title" if kind in ("call", "meeting") else "subject"
    markup = record.body if "<br>" in record.body else f"<p>{html.escape(record.body)}</p>"
    return {
        "hs_timestamp": stamp(record),
        f"hs_{kind}_{heading}": record.subject if kind != "note" else None,
        "hs_task_status": "COMPLETED" if record.done else "NOT_STARTED",
        **({"hs_email_text": record.body} if kind == "email" else {f"hs_{kind}_body": markup}),
    }


class FakeHubSpot(FakeCrmServer):
    throttled = Reply({"status": "error", "errorType": "RATE_LIMIT", "policyName": "TEN_SECONDLY_ROLLING"}, 429)
    used_up = Reply({"status": "error", "errorType": "RATE_LIMIT", "policyName": "DAILY"}, 429)

    def __init__(self, crm):
        super().__init__(crm)
        self.values = {"address": self.url, "key": "pat-service-key"}
        self.hidden = set()
        """What the key has no scope for: "emails", "owners", "write"."""
        self.extra = {}
        """Further properties, by record id."""
        self.second_company = {}
        self.unindexed = set()
        """Ids that are too new for a search to find."""
        self.search_cap = 10_000

    def serve(self, request):
        if request.headers.get("Authorization") != f"Bearer {self.values['key']}":
            return error(401, "INVALID_AUTHENTICATION", "Authentication credentials not found.")
        if self.hidden & {*request.path.split("/"), "write" if self.creates_note(request) else ""}:
            return error(403, "MISSING_SCOPES", "This app hasn't been granted all required scopes.")
        for pattern, handle in {
            r"GET /crm/owners/2026-09": self.owners,
            r"GET /crm/pipelines/2026-09/deals": self.pipelines,
            r"GET /crm/objects/2026-09/(\w+)": self.list_objects,
            r"GET /crm/objects/2026-09/companies/([^/]+)/associations/(\w+)": self.company_links,
            r"POST /crm/objects/2026-09/(\w+)/search": self.search,
            r"POST /crm/objects/2026-09/(\w+)/batch/read": self.batch_read,
            r"POST /crm/associations/2026-09/(\w+)/(\w+)/batch/read": self.batch_links,
            r"POST /crm/objects/2026-09/notes": self.create_note,
        }.items():
            if match := re.fullmatch(pattern, f"{request.method} {request.path}"):
                return handle(request, *match.groups())
        return Reply("<h1>404</h1>", 404)

    def paged(self, results, after, **more):
        page, following = page_of(results, after, max(PAGE, len(results) // 3))
        return Reply({"results": page, **({"paging": {"next": {"after": following}}} if following else {}), **more})

    def rows(self, name, archived=False):
        return [row for row in self.crm.of(*TYPES[name]) if row.deleted == archived]

    def all_properties(self, row):
        record = row.record
        modified = "lastmodifieddate" if isinstance(record, Contact) else "hs_lastmodifieddate"
        common = {"hs_object_id": record.id, "hubspot_owner_id": OWNERS.get(record.owner), modified: row.modified}
        return properties(record) | common | self.extra.get(record.id, {})

    def shown(self, row, wanted):
        values = self.all_properties(row)
        values = {name: str(values[name]) if values.get(name) else None for name in wanted}
        return {"id": row.record.id, "properties": values, "archived": row.deleted}

    def owners(self, request):
        people = [{"id": id_, "firstName": n.split()[0], "lastName": n.split()[1]} for n, id_ in OWNERS.items()]
        return self.paged([] if request.query.get("archived") == "true" else people, None)

    def pipelines(self, request):
        return Reply({"results": [{"stages": [{"id": id_, "label": label} for label, id_ in STAGES.items()]}]})

    def list_objects(self, request, name):
        rows = self.rows(name, request.query.get("archived") == "true")
        return self.paged([self.shown(row, ["hs_object_id"]) for row in rows], request.query.get("after"))

    def company_links(self, request, company, name):
        links = [{"toObjectId": row.record.id} for row in self.rows(name) if row.record.account_id == company]
        return self.paged(links, request.query.get("after"))

    def passes(self, row, propertyName, operator, value):
        if propertyName == "associations.company":
            return row.record.account_id == value
        held = self.all_properties(row).get(propertyName)
        if operator == "NEQ":
            return held != value
        if operator == "GT":
            return int(held) > int(value)
        return held is not None and held.timestamp() * 1000 >= int(value)

    def search(self, request, name):
        body = request.json
        (group,), (sort,) = body["filterGroups"], body["sorts"]
        if body["limit"] > 200 or int(body.get("after", 0)) >= self.search_cap or len(request.body) > 3000:
            return error(400, "VALIDATION_ERROR", "There was a problem with the request.")
        rows = [row for row in self.rows(name) if all(self.passes(row, **f) for f in group["filters"])]
        rows = [row for row in rows if row.record.id not in self.unindexed]
        rows.sort(key=lambda row: self.all_properties(row)[sort["propertyName"]], reverse=sort["direction"][0] == "D")
        page, following = page_of(rows, body.get("after"), min(body["limit"], self.search_cap))
        paging = {"paging": {"next": {"after": following}}} if following else {}
        return Reply({"total": len(rows), "results": [self.shown(row, body["properties"]) for row in page], **paging})

    def batch(self, request, name, show):
        ids = {item["id"] for item in request.json["inputs"]}
        if not 0 < len(ids) <= 100:
            return error(400, "VALIDATION_ERROR", "A batch takes 1 to 100 ids.")
        results = list(filter(None, (show(row) for row in self.rows(name) if row.record.id in ids)))
        return Reply({"status": "COMPLETE", "results": results}, 200 if len(results) == len(ids) else 207)

    def batch_read(self, request, name):
        return self.batch(request, name, lambda row: self.shown(row, request.json["properties"]))

    def batch_links(self, request, name, target):
        def show(row):
            type_ids = {getattr(row.record, LINKS[target]): {"contacts": 1, "deals": 5}.get(name, 190)}
            if target == "companies" and row.record.id in self.second_company:
                type_ids = {self.second_company[row.record.id]: 279} | type_ids
            to = [{"toObjectId": id_, "associationTypes": [{"typeId": kind}]} for id_, kind in type_ids.items() if id_]
            return to and {"from": {"id": row.record.id}, "to": to}

        return self.batch(request, name, show)

    def create_note(self, request):
        values, (link,) = request.json["properties"], request.json["associations"]
        known = link["to"]["id"] in [account.id for account in self.crm.live(Account)]
        if not (known and link["types"][0]["associationTypeId"] == 190 and values["hs_timestamp"]):
            return error(400, "VALIDATION_ERROR", "One or more associations are invalid")
        if len(values["hs_note_body"]) > 65_536:
            return error(400, "VALIDATION_ERROR", "hs_note_body is too long")
        note = self.keep_note(link["to"]["id"], values["hs_note_body"])
        return Reply({"id": note.id}, 201)
