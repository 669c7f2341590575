"""Our own domains, the schedule, and the mail server."""

from typing import Any

import streamlit as st

from briefing.calendar.morning import try_mail
from briefing.calendar.prefs import CalendarOptions
from briefing.ui import parts
from briefing.ui.session import acting

SECURITY = {"starttls": "STARTTLS (port 587)", "tls": "TLS (port 465)", "none": "None (port 25)"}

workspace, user = acting()
user.require_admin()
options, fixed = CalendarOptions.load(workspace), CalendarOptions.fixed(workspace)
typed: dict[str, Any] = {}


def ask(name: str, remark: str = "", hint: str = "") -> None:
    label, value = CalendarOptions.label(name) + remark, getattr(options, name)
    if isinstance(value, int):
        typed[name] = st.number_input(label, 0, value=value, disabled=name in fixed)
    else:
        typed[name] = st.text_input(label, value, placeholder=hint, disabled=name in fixed, autocomplete="off")


def changes() -> dict[str, Any]:
    return {name: value for name, value in typed.items() if name not in fixed}


st.title("Calendar and email", anchor=False)
greyed = " A greyed field is set in the server's environment." if fixed else ""
st.caption(f"Each rep subscribes to their own calendar on the Today page.{greyed}")
parts.show_outcome("schedule")
with st.form(parts.form_key("schedule")), parts.errors_shown():
    st.subheader("Meetings", anchor=False)
    ask("own_domains", ". People at these are colleagues.", "ourcompany.com, ourcompany.de")
    ask("ahead_hours", " (0 for never)")
    ask("renew_minutes", " (0 for never)")
    if st.form_submit_button("Save", type="primary"):
        CalendarOptions.save(workspace, user, changes())
        parts.form_done("schedule", "Saved.")

typed.clear()
with st.form(parts.form_key("mail")), parts.errors_shown():
    st.subheader("Mail server", anchor=False)
    st.caption("For the morning email, which each rep can ask for. Changing the server clears the saved password.")
    ask("smtp_host", hint="smtp.ourcompany.com")
    place = list(SECURITY).index(options.smtp_security)
    typed["smtp_security"] = st.selectbox(
        "Encryption", SECURITY, place, SECURITY.__getitem__, disabled="smtp_security" in fixed
    )
    ask("smtp_port", " (0 for the usual one)")
    ask("smtp_user", hint="Empty if it needs no sign-in")
    hint = "Saved. Type a new one to replace it." if options.smtp_password else ""
    if password := st.text_input(
        "Password", type="password", placeholder=hint, disabled="smtp_password" in fixed, autocomplete="off"
    ):
        typed["smtp_password"] = password
    ask("smtp_from", hint="briefings@ourcompany.com")
    if st.form_submit_button("Save and send a test", type="primary"):
        with st.spinner("Sending"):
            said = CalendarOptions.save_if_working(workspace, user, changes(), try_mail)
        parts.form_done("mail", parts.label(said))
parts.show_outcome("mail")
