"""Two fields and a button."""

from html import escape

import streamlit as st

from briefing.crm.lookup import StoredAccount, contacts_of, suggest_accounts
from briefing.meeting import MAX_NAME_CHARACTERS, checked_meeting, typed_attendees
from briefing.render.html import tag
from briefing.sample import sample_meetings
from briefing.saved.prompts import prompt_in_use
from briefing.service.briefings import list_briefings
from briefing.service.preparing import start_briefing
from briefing.settings import Settings
from briefing.text import counted, joined
from briefing.text.names import parse_attendee, same_person, split_attendees
from briefing.ui import parts
from briefing.ui.corrections import GOAL_NOTICE
from briefing.ui.invite import show_invite_upload
from briefing.ui.offer import ask_for_offer
from briefing.ui.session import acting

SUGGESTED_ACCOUNTS, SUGGESTED_CONTACTS = 4, 8

workspace, user = acting()
state, prompt = st.session_state, prompt_in_use(workspace)


def pick_account(account: StoredAccount) -> None:
    state.company, state.picked_account = account.name, account


def add_attendee(typed: str) -> None:
    state.attendees = f"{state.attendees.strip()}\n{typed}".strip()


def offer_accounts(company: str) -> None:
    typed = company.strip()
    if 1 < len(typed) <= MAX_NAME_CHARACTERS and (
        found := suggest_accounts(workspace, user, typed, SUGGESTED_ACCOUNTS)
    ):
        with st.container(horizontal=True, gap="xsmall"):
            for account in found:
                name, key = parts.label(account.label), f"account-{account.id}"
                st.button(name, key=key, icon=":material/domain:", on_click=pick_account, args=(account,))


def offer_contacts(account: StoredAccount, coming: list[str]) -> None:
    others = (c for c in contacts_of(workspace, user, account.id) if not any(same_person(c.name, n) for n in coming))
    with st.container(horizontal=True, gap="xsmall"):
        for number, contact in zip(range(SUGGESTED_CONTACTS), others, strict=False):
            typed = f"{contact.name} <{contact.email}>" if contact.email else contact.name
            name = parts.label(joined(", ", contact.name, contact.title))
            st.button(name, key=f"contact-{number}", icon=":material/add:", on_click=add_attendee, args=(typed,))


def offer_samples() -> None:
    for column, (meeting, shows) in zip(st.columns(3), sample_meetings(), strict=True):
        with column.container(border=True, height="stretch"):
            if st.button(meeting.company, icon=":material/play_arrow:", width="stretch"):
                parts.open_briefing(start_briefing(workspace, user, meeting))
            st.caption(shows)


st.title("Who are you meeting?", anchor=False)
company = st.text_input("Company", key="company", placeholder="Name or website", live=True, autocomplete="off")
picked: StoredAccount | None = state.get("picked_account")
picked = picked if picked and picked.name == company else None
with st.container():  # always there, so that the fields below keep their place and what is being typed in them
    if not picked:
        offer_accounts(company)
attendees = st.text_area(
    "Attendees",
    key="attendees",
    height=100,
    placeholder="Full names or email addresses, typed or pasted from an invite",
)
coming = [parse_attendee(typed).name for typed in split_attendees(attendees[:10_000])]
with st.container():
    if picked:
        offer_contacts(picked, coming)
with st.expander("Website, goal or questions (optional)"):
    website = st.text_input("Website", key="website", placeholder="acme.com")
    goal = st.text_area("Goal or questions", key="goal", placeholder="Agree the renewal. Do they use SAP?", height=80)
    st.caption(GOAL_NOTICE)
    templates = [template.name for template in prompt.templates]
    template = st.selectbox("Kind of meeting", templates) if len(templates) > 1 else ""

with st.container(horizontal=True, wrap=False):  # beside the button, so that it never moves under a click
    pressed = st.button("Prepare briefing", type="primary")
    if coming:
        parts.html(tag("p", escape(f"{counted(len(coming), 'attendee')}: {' · '.join(coming)}"), "quiet beside"))
if pressed:
    with parts.errors_shown():
        meeting = checked_meeting(company, typed_attendees(attendees), website, goal)
        meeting = meeting.model_copy(update={"account_id": picked.id if picked else "", "template": template})
        parts.open_briefing(start_briefing(workspace, user, meeting))

st.space()
if user.is_admin and not prompt.offer:
    ask_for_offer()
with st.expander("Start from a calendar invite, or a list", icon=":material/event:"):
    show_invite_upload()
if not Settings.load(workspace).search_key:
    st.subheader("Try a sample", anchor=False)
    st.caption("Made-up companies and people. They need no key and no network.")
    offer_samples()
    st.caption("Until there is a search key, real briefings use only the CRM, the company's own site and Wikidata.")
    if user.is_admin:
        st.page_link("views/keys.py", label="Add search and model keys", icon=":material/key:")
if recent := list_briefings(workspace, user, limit=3):
    st.subheader("Recent", anchor=False)
    parts.briefing_links(recent)
