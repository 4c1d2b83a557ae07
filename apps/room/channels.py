"""The pages that open channels and say who is in them."""

from typing import Any

import django_tables2 as tables
from django import forms
from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext_lazy as _
from django_htmx.http import HttpResponseClientRedirect, HttpResponseClientRefresh
from django_scopes.forms import SafeModelMultipleChoiceField

from apps.chat import access, actions
from apps.chat.models import Channel, Participant
from apps.core.buttons import button
from apps.core.console import Action, Section
from apps.core.forms import RowForm
from apps.core.permissions import Actor, Permission, Request, requires
from apps.core.tables import NumberColumn, TimeColumn
from apps.core.text import read_number
from apps.people.models import Person
from apps.projects.access import list_members, list_people
from apps.workers.access import list_workers


def _list_colleagues(actor: Actor) -> QuerySet[Person]:
    return list_members(actor.project).exclude(pk=actor.person.pk)


class ChannelForm(RowForm[Channel]):
    class Meta(RowForm.Meta):
        model = Channel
        fields: tuple[str, ...] = ("name", "has_all_workers", "workers", "coordinator", "wakes_coordinator")

    def get_choices(self) -> dict[str, QuerySet]:
        return {"workers": list_workers(), "coordinator": list_workers(), "people": _list_colleagues(self.actor)}

    def perform(self) -> Channel:
        return actions.change_channel(self.actor, self.instance, workers=self.cleaned_data["workers"])


class NewChannelForm(ChannelForm):
    private = forms.BooleanField(
        label=_("Private"), required=False, help_text=_("Only those in it can read it. That goes for admins too.")
    )
    people = SafeModelMultipleChoiceField(
        Person.objects.all(),
        label=_("Who else is in it, if private"),
        required=False,
        widget=forms.CheckboxSelectMultiple,
    )
    field_order = ["name", "private", "people"]
    advanced = ("has_all_workers", "workers", "coordinator", "wakes_coordinator")

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["people"].label_from_instance = lambda person: person.display_name  # type: ignore[attr-defined]

    def perform(self) -> Channel:
        data = self.cleaned_data
        self.instance.kind = Channel.Kind.PRIVATE if data["private"] else Channel.Kind.OPEN
        return actions.open_channel(self.actor, self.instance, workers=data["workers"], people=data["people"])


class ChannelTable(tables.Table):
    name = tables.Column()
    kind = tables.Column()
    last_seq = NumberColumn(_("Messages"))
    created_at = TimeColumn()


def _describe_participants(actor: Actor, channel: Channel) -> dict[str, Any]:
    places = list(channel.participants.select_related("person").order_by("as_guest", "person__handle"))
    outside = list_people(actor.project).exclude(pk__in=[place.person_id for place in places])
    members = list_members(actor.project).values("pk")
    takes_people = channel.kind != Channel.Kind.DIRECT and access.can_manage(actor, channel)
    return {
        "places": places,
        "takes_people": takes_people,
        "members": outside.filter(pk__in=members) if takes_people and channel.is_confidential else [],
        "guests": outside.exclude(pk__in=members) if takes_people and actor.can(Permission.MANAGE_MEMBERS) else [],
    }


CHANNELS = Section(
    name="channels",
    prefix="p/<slug:project>/channels/",
    model=Channel,
    title=_("Channels"),
    icon="messages-square",
    about=_("Every channel that you can read, closed ones too."),
    rows=lambda actor: access.list_channels(actor).order_by("name"),
    view=Permission.VIEW_TEAM,
    manage=Permission.MANAGE_CHANNELS,
    can_manage=access.can_manage,
    table=ChannelTable,
    search=("name", "slug"),
    filters=("kind",),
    details=("name", "slug", "kind", "has_all_workers", "workers", "coordinator", "wakes_coordinator"),
    detail_template="room/channel_detail.html",
    describe=_describe_participants,
    form=ChannelForm,
    add_form=NewChannelForm,
    add_title=_("Open a channel"),
    after_saving=Channel.get_absolute_url,
    actions=(
        Action("close", _("Close"), actions.close_channel, _("They leave the sidebar until someone writes in them.")),
    ),
)


@requires(Permission.MANAGE_CHANNELS)
def open_direct(request: Request, project: str) -> HttpResponse:
    choices: dict[str, QuerySet] = {"worker": list_workers(), "person": _list_colleagues(request.actor)}
    for name, rows in choices.items():
        if name in request.POST:
            other = get_object_or_404(rows, pk=read_number(request.POST[name]))
            return redirect(actions.open_direct_channel(request.actor, other))
    return render(request, "room/direct.html", {"choices": choices})


@button(Permission.MANAGE_CHANNELS)
def set_participant(request: Request, project: str, channel: str) -> HttpResponse:
    found, grant = access.get_channel(request.actor, channel), request.POST.get("grant")
    person = get_object_or_404(list_people(request.actor.project), pk=read_number(request.POST.get("person")))
    actions.set_participant(request.actor, found, person, may_post=grant == "post", may_address=grant == "address")
    return HttpResponseClientRefresh()


@button(Permission.MANAGE_CHANNELS)
def remove_participant(request: Request, project: str, channel: str, pk: int) -> HttpResponse:
    place: Participant = get_object_or_404(access.get_channel(request.actor, channel).participants, pk=pk)
    actions.remove_participant(request.actor, place)
    has_left = place.person == request.actor.person
    return HttpResponseClientRedirect(reverse("project", args=[project])) if has_left else HttpResponseClientRefresh()
