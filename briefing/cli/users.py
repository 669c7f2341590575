"""`briefing users`. Whoever can run it can read the database anyway, so it acts as an admin."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click

from briefing.users import LOCAL_USER, Role

if TYPE_CHECKING:
    from briefing.store.workspace import Workspace


@click.group("users")
@click.pass_context
def command(context: click.Context) -> None:
    """Add and manage the team's accounts. The first one switches sign-in on."""
    context.obj = context.with_resource(_opened())


@contextmanager
def _opened() -> Iterator["Workspace"]:
    from briefing.store.workspace import open_workspace

    workspace = open_workspace()
    try:
        yield workspace
    finally:
        workspace.db.dispose()


def _new_password() -> str:
    if sys.stdin.isatty():
        return str(click.prompt("Password", hide_input=True, confirmation_prompt=True, err=True))
    return sys.stdin.readline().rstrip("\r\n")


def _print_link(workspace: "Workspace", email: str) -> None:
    from briefing.access.options import Access
    from briefing.access.passwords import LINK_DAYS, password_link

    path = password_link(workspace, LOCAL_USER, email)
    click.echo(f"This link sets their password. It works once, within {LINK_DAYS} days.", err=True)
    click.echo((Access.load(workspace).public_url or "http://127.0.0.1:8501") + path)


@command.command()
@click.argument("email")
@click.option("--name", default="", help="As the CRM writes it for the accounts that they own.")
@click.option("--admin", is_flag=True, help="Make them an admin. The first account always is.")
@click.option("--invite", is_flag=True, help="Print a link with which they choose their own password.")
@click.pass_obj
def add(workspace: "Workspace", email: str, name: str, admin: bool, invite: bool) -> None:
    """Add an account. The password is asked for, or read from standard input."""
    from briefing.access.accounts import add_member, checked_email
    from briefing.access.passwords import hash_password

    checked_email(email)
    password_hash = None if invite else hash_password(_new_password())
    member = add_member(workspace, LOCAL_USER, email, name, "admin" if admin else "rep", password_hash)
    click.echo(f"Added {member.email} as {'an admin' if member.is_admin else 'a rep'}.", err=True)
    if member.id == LOCAL_USER.id:
        click.echo("Everyone signs in from now on. What was stored before belongs to this account.", err=True)
    if invite:
        _print_link(workspace, email)


@command.command("list")
@click.pass_obj
def list_(workspace: "Workspace") -> None:
    """List the accounts."""
    from briefing.access.accounts import list_members

    members = list_members(workspace, LOCAL_USER)
    for member in members:
        click.echo(f"{member.user.email}\t{member.user.role}\t{'on' if member.active else 'off'}\t{member.user.name}")
    if not members:
        click.echo("There are no accounts. Make the first with `briefing users add EMAIL`.", err=True)


@command.command()
@click.argument("email")
@click.option("--link", is_flag=True, help="Print a link with which they choose it themselves.")
@click.pass_obj
def password(workspace: "Workspace", email: str, link: bool) -> None:
    """Set a new password, which ends that account's sessions and revokes its API tokens."""
    from briefing.access.passwords import set_password

    if link:
        _print_link(workspace, email)
    else:
        set_password(workspace, LOCAL_USER, email, _new_password())
        click.echo(f"{email} has the new password. Their sessions and API tokens have ended.", err=True)


@command.command()
@click.argument("email")
@click.option("--role", type=click.Choice(["rep", "admin"]))
@click.option("--name")
@click.option("--crm-name", help="What the CRM's owner field calls them.")
@click.option("--on/--off", "active", default=None, help="An account that is off cannot sign in, and keeps its work.")
@click.pass_obj
def change(
    workspace: "Workspace", email: str, role: Role | None, name: str | None, crm_name: str | None, active: bool | None
) -> None:
    """Change an account's role or name, or switch it off."""
    from briefing.access.accounts import change_member

    if all(value is None for value in (role, name, crm_name, active)):
        raise click.UsageError("Say what to change: --role, --name, --crm-name, --on or --off.")
    change_member(workspace, LOCAL_USER, email, name=name, crm_name=crm_name, role=role, active=active)
    click.echo(f"Changed {email}.", err=True)


@command.command()
@click.argument("email")
@click.confirmation_option(prompt="Delete the account and all its work?")
@click.pass_obj
def remove(workspace: "Workspace", email: str) -> None:
    """Delete an account, with its briefings, conversations, meetings and documents."""
    from briefing.upkeep.retention import remove_member

    remove_member(workspace, LOCAL_USER, email)
    click.echo(f"Deleted {email}.", err=True)
