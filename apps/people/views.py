import django_tables2 as tables
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext_lazy as _

from apps.audit import actions as audit
from apps.core.console import Action, Section
from apps.core.permissions import Permission, Request, requires
from apps.core.tables import FlagColumn, TimeColumn
from apps.people import actions, forms
from apps.people.models import Person, Token


class PersonTable(tables.Table):
    email = tables.Column()
    name = tables.Column()
    is_site_admin = FlagColumn()
    is_active = FlagColumn()
    last_login = TimeColumn(_("Last sign-in"), default=_("Never"))


class TokenTable(tables.Table):
    name = tables.Column()
    created_at = TimeColumn()
    used_at = TimeColumn(default=_("Never"))


PEOPLE = Section(
    name="people",
    prefix="site/people/",
    model=Person,
    title=_("People"),
    icon="users",
    about=_("Everyone who can sign in. A new person sees nothing until a project gives them a role."),
    rows=lambda actor: Person.objects.order_by("email"),
    view=Permission.MANAGE_SITE,
    manage=Permission.MANAGE_SITE,
    table=PersonTable,
    search=("email", "name", "handle"),
    filters=("is_site_admin", "is_active"),
    details=("email", "name", "handle", "is_site_admin", "is_active", "created_at", "last_login"),
    form=forms.PersonForm,
    add_form=forms.InvitationForm,
    add_title=_("Invite a person"),
    actions=(
        Action(
            "link",
            _("Make a password link"),
            actions.make_password_link,
            _("Whoever opens a link can set that person's password. It works once, within three days."),
            applies=lambda person: person.is_active,
        ),
        Action(
            "deactivate",
            _("Deactivate"),
            actions.deactivate_person,
            _("Their sign-ins and API tokens stop working at once. What they wrote stays."),
            dangerous=True,
            applies=lambda person: person.is_active,
        ),
        Action(
            "reactivate",
            _("Reactivate"),
            actions.reactivate_person,
            _("They get their sign-in, API tokens and roles back."),
            applies=lambda person: not person.is_active,
        ),
        Action("delete", _("Delete"), actions.delete_person, _("This cannot be undone."), dangerous=True),
    ),
)
TOKENS = Section(
    name="tokens",
    prefix="me/tokens/",
    model=Token,
    title=_("API tokens"),
    icon="key-round",
    about=_("A token lets a script do all that you can do."),
    rows=lambda actor: Token.objects.filter(person=actor.person).order_by("-id"),
    view=Permission.SIGNED_IN,
    manage=Permission.SIGNED_IN,
    table=TokenTable,
    search=("name",),
    add_form=forms.TokenForm,
    add_title=_("Make a token"),
    actions=(Action("delete", _("Revoke"), audit.delete, _("Scripts that use them stop at once."), dangerous=True),),
)


@requires(Permission.SIGNED_IN)
def edit_profile(request: Request) -> HttpResponse:
    person = Person.objects.get(pk=request.actor.person.pk)  # A copy, so that refused input stays out of the shell.
    form = forms.ProfileForm(request.POST or None, instance=person, actor=request.actor)
    if form.submit():
        messages.success(request, _("Saved your profile."))
        return redirect("profile")
    return render(request, "people/profile.html", {"form": form})
