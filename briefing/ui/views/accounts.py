"""An account: its records, earlier briefings and attached documents."""

import streamlit as st

from briefing.crm.dossier import read_dossier
from briefing.crm.history import account_history
from briefing.crm.lookup import StoredAccount, get_account, suggest_accounts
from briefing.crm.wording import money
from briefing.engine.citations import Citations
from briefing.meeting import MAX_NAME_CHARACTERS
from briefing.render.html import Citer, tag
from briefing.saved import documents
from briefing.service.briefings import list_briefings
from briefing.text import counted, joined, shorten, spell_date
from briefing.ui import parts
from briefing.ui.session import acting
from tools.crm.records import Activity, Contact, Deal
from tools.web.fetch import MAX_BYTES

PAGE = "views/accounts.py"
LISTED_ACCOUNTS, LISTED_RECORDS = 25, 200

workspace, user = acting()


def details(account: StoredAccount) -> str:
    staff = account.employees and counted(account.employees, "employee")
    return joined(" · ", account.domain, account.industry, account.location, staff)


def name_of(record: Contact | Deal) -> str:
    return f"{record.name} (missing from the latest export)" if record.missing else record.name


def moment_of(activity: Activity) -> str:
    return joined(", ", activity.date and spell_date(activity.date), activity.time and f"{activity.time:%H:%M}")


def show_search() -> None:
    st.title("Accounts", anchor=False)
    typed = st.text_input(
        "Find an account", type="search", placeholder="Company name", live=True, max_chars=MAX_NAME_CHARACTERS
    )
    found = suggest_accounts(workspace, user, typed, LISTED_ACCOUNTS)
    parts.link_rows(PAGE, "domain", ((account.id, account.name, details(account)) for account in found))
    if len(found) == LISTED_ACCOUNTS:
        st.caption(f"The first {LISTED_ACCOUNTS}. Type a name to find others.")
    if not found:
        st.caption("No account has that name." if typed else "Your CRM's accounts will be listed here.")
    if not found and not typed and user.is_admin:
        st.page_link("views/crm_import.py", label="Import CRM files", icon=":material/upload_file:")
        st.page_link("views/crm_services.py", label="Connect a CRM", icon=":material/sync:")


def show_records(headings: tuple[str, ...], rows: list[tuple[object, ...]]) -> None:
    if rows:
        parts.table(headings, rows[:LISTED_RECORDS])
    if not rows or len(rows) > LISTED_RECORDS:
        st.caption(f"The first {LISTED_RECORDS} of {len(rows):,}." if rows else "None in the CRM.")


def show_documents(account: StoredAccount) -> None:
    st.caption("Your briefings on this account use them as private sources. Their text never goes into a search.")
    with st.form("attach", clear_on_submit=True, border=False):
        uploads = st.file_uploader(
            "PDF, text or web page",
            ["pdf", "txt", "md", "html", "htm"],
            accept_multiple_files=True,
            max_upload_size=MAX_BYTES // 1_000_000,
        )
        if st.form_submit_button("Attach"):
            for upload in uploads:
                with parts.errors_shown():
                    documents.attach_document(workspace, user, account.id, upload.name, upload.getvalue())
    for document in documents.list_documents(workspace, user, account.id):
        added = f"Added {parts.when(document.added_at)}"
        if parts.row_with_button(document.name, added, "Remove", f"remove-{document.id}"):
            documents.remove_document(workspace, user, account.id, document.id)
            st.rerun()


def show_account(account: StoredAccount) -> None:
    history = account_history(workspace, user, account, (), workspace.today())
    st.title(parts.label(account.name), anchor=False)
    parts.text(details(account), quiet=True)
    if st.button("Prepare a briefing", type="primary"):
        st.session_state.account_to_prepare = account
        st.switch_page("views/prepare.py")
    summary, deals, contacts, activity, briefings, attached = st.tabs(
        ["Summary", "Deals", "Contacts", "Activity", "Briefings", "Documents"]
    )
    with summary:
        citations = Citations()
        bullets = [citations.bullet(fact) for fact in (*history.glance, *history.risks, *history.facts)]
        parts.html(tag("ul", map(Citer(citations.sources).bullet, bullets)))
    with deals:
        show_records(
            ("Deal", "Stage", "Amount", "Close date"),
            [
                (
                    name_of(d),
                    d.stage,
                    d.amount and money(d.amount, d.currency),
                    d.close_date and spell_date(d.close_date),
                )
                for d in (*history.deals, *history.missing_deals)
            ],
        )
    with contacts:
        people = [*(contact for contact, _ in history.contacts), *history.missing_contacts]
        show_records(("Name", "Title", "Email", "Phone"), [(name_of(c), c.title, c.email, c.phone) for c in people])
    with activity:
        logged = read_dossier(workspace, user, account, workspace.today())
        activities = (*logged.tasks, *logged.planned, *logged.conversations)
        show_records(
            ("Date", "Kind", "Subject", "Notes"),
            [(moment_of(a), a.kind.title(), a.subject, shorten(a.body, 300)) for a in activities],
        )
    with briefings:
        parts.briefing_links(earlier := list_briefings(workspace, user, account_id=account.id))
        if not earlier:
            st.caption("You have no briefing on this account yet.")
    with attached:
        show_documents(account)


if account_id := st.query_params.get("id"):
    if st.button("All accounts", icon=":material/arrow_back:", type="tertiary"):
        st.switch_page(PAGE)
    show_account(get_account(workspace, user, account_id))
else:
    show_search()
