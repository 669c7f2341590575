"""The admin's prompt: edit a draft, try it, publish it, and go back to an earlier version."""

from functools import partial

import streamlit as st

from briefing.prompt import Prompt, default_prompt
from briefing.render.html import body_html
from briefing.saved import prompts
from briefing.service.briefings import list_briefings
from briefing.service.trials import try_prompt
from briefing.settings import Seller, Settings
from briefing.ui import parts
from briefing.ui.offer import PLACEHOLDER, draft_from_website
from briefing.ui.section_editor import bound, change_draft, draft, edit_templates, replace_draft
from briefing.ui.session import acting

PLAYBOOK_HINTS = {
    "proof": "One on each line: a customer, and the result that they had.",
    "competitors": "One on each line: a rival, and where we win or lose against them.",
    "objections": "One on each line: an objection, and our best answer.",
}

workspace, user = acting()
user.require_admin()
state, published = st.session_state, prompts.current_prompt(workspace)


def begin_from(prompt: Prompt) -> None:
    state.base = prompt
    replace_draft(prompt)


def reset(field: str) -> None:
    replace_draft(draft().model_copy(update={field: getattr(default_prompt(), field)}))


def announce(saved: Prompt) -> None:
    begin_from(saved)
    st.toast(f"Saved as version {saved.version}. The next briefing uses it.", icon=":material/check:")
    st.rerun()


def show_conflict() -> None:
    """Someone else has saved while this draft was being edited."""
    author = prompts.prompt_history(workspace, user, 1)[0].author
    st.warning(parts.label(f"{author} has saved these changes since you began. Saving yours would undo them."))
    st.code(prompts.differences(state.base, published), language="diff", wrap_lines=True)
    with st.container(horizontal=True):
        st.button("Start again from theirs", on_click=begin_from, args=(published,))
        st.button("Keep my draft", on_click=change_draft, kwargs={"version": published.version})


def edit_offer() -> None:
    st.caption("Searches, Why now, the news and the plan are all chosen by this. Writers of public sections see it.")
    if fixed := Seller.from_environment(workspace):
        st.text_area("What we sell", fixed["offer"], height=160, disabled=True)
        st.caption(f"{Seller.variable('offer')} sets this.")
        return
    draft_from_website(lambda text: replace_draft(draft().model_copy(update={"offer": text})))
    binding = bound("offer", lambda text: change_draft(offer=text.strip()))
    st.text_area("What we sell", draft().offer, height=160, placeholder=PLACEHOLDER, **binding)


def change_playbook(part: str, text: str) -> None:
    change_draft(playbook=draft().playbook.model_copy(update={part: text.strip()}))


def edit_playbook() -> None:
    st.caption("Our read and the plan draw on this. It is private: no search or public export gets any of it.")
    for part, title, text in draft().playbook.parts():
        st.text_area(
            title, text, height=150, placeholder=PLAYBOOK_HINTS.get(part), **bound(part, partial(change_playbook, part))
        )


def edit_system() -> None:
    st.text_area(
        "System prompt", draft().system, height=220, **bound("system", lambda text: change_draft(system=text.strip()))
    )
    st.button("Reset the system prompt", on_click=reset, args=("system",))


def show_trial() -> None:
    past = [summary for summary in list_briefings(workspace, user) if summary.state == "done"]
    if not past:
        st.caption("Prepare a briefing first. A draft is tried on the evidence that it stored.")
        return
    if not Settings.load(workspace).has_model:
        st.caption("With no model set, only changes to the sections will show.")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        chosen = st.selectbox("Briefing", past, format_func=lambda one: f"{one.company}, {parts.when(one.created_at)}")
        template = st.selectbox("With template", [template.name for template in draft().templates])
        go = st.button("Try the draft")
    if go:
        with st.spinner("Writing both"):
            results = try_prompt(workspace, user, chosen.id, draft(), template)
        for column, title, briefing in zip(st.columns(2), ("Published", "Draft"), results, strict=True):
            with column.container(border=True):
                st.badge(title, color="green" if title == "Draft" else "gray")
                st.html(body_html(briefing, prefix=title))


def show_versions() -> None:
    for version in prompts.prompt_history(workspace, user):
        live = " · in use" if version.number == published.version else ""
        with st.expander(
            parts.label(f"Version {version.number} · {version.author} · {parts.when(version.saved_at)}{live}")
        ):
            st.code(version.changes or "No changes.", language="diff", wrap_lines=True)
            if not live and st.button("Go back to this version", key=f"restore-{version.number}"):
                announce(prompts.restore_prompt(workspace, user, version.number, draft().version))
    if not published.version:
        st.caption("The default prompt is in use. Each save will be listed here.")
    elif st.button("Go back to the default"):
        announce(prompts.restore_prompt(workspace, user, 0, draft().version))


if "draft" not in state or (draft() == state.base and state.base != published):
    begin_from(published)

st.title("Prompt", anchor=False)
st.caption("No edit can switch off the check of bullets against their sources, or let private text reach the web.")
with st.container():
    if overtaken := draft().version != published.version:
        show_conflict()
for tab, show in zip(
    st.tabs(["What we sell", "Playbook", "System prompt", "Templates and sections", "Try it", "Versions"]),
    (edit_offer, edit_playbook, edit_system, edit_templates, show_trial, show_versions),
    strict=True,
):
    with tab, parts.errors_shown():
        show()

st.divider()
with st.container(horizontal=True, vertical_alignment="center"):
    save = st.button("Save", type="primary", disabled=overtaken)
    if draft() != published:
        st.button("Discard changes", on_click=begin_from, args=(published,))
        st.caption("Not saved yet.")
if save and draft() != published:
    with parts.errors_shown():
        announce(prompts.save_prompt(workspace, user, draft()))
