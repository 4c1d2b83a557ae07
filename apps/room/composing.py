"""What the composer and a message's menu post to."""

from typing import Any

from django import forms
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext_lazy as _

from apps.chat.access import get_channel, get_message
from apps.chat.models import Channel, Message
from apps.core.buttons import button
from apps.core.forms import ActionForm
from apps.core.permissions import Permission, Request, requires
from apps.core.text import make_storable, read_number, shorten
from apps.turns import editing
from apps.turns.sending import preview_route, send_message
from apps.turns.side_channels import take_message_aside


def _read_text(request: Request) -> str:
    return request.POST.get("text", "").replace("\r\n", "\n")


def _find_quoted(request: Request, channel: Channel) -> Message | None:
    quoted = read_number(request.POST.get("reply_to"))
    return get_message(request.actor, channel, quoted) if quoted else None


def _find_message(request: Request, channel: str, pk: int) -> Message:
    return get_message(request.actor, get_channel(request.actor, channel), pk)


@button(Permission.POST)
def post_message(request: Request, project: str, channel: str) -> None:
    found, key = get_channel(request.actor, channel), make_storable(request.POST.get("key", ""))[:100]
    files = request.FILES.getlist("files")
    send_message(request.actor, found, _read_text(request), key=key, reply_to=_find_quoted(request, found), files=files)


@button(Permission.POST)
def preview_message(request: Request, project: str, channel: str) -> HttpResponse:
    found = get_channel(request.actor, channel)
    route = preview_route(request.actor, found, _read_text(request), reply_to=_find_quoted(request, found))
    return render(request, "room/preview.html", {"route": route})


@requires(Permission.READ_CHANNEL)
def show_source(request: Request, project: str, channel: str, pk: int) -> HttpResponse:
    return HttpResponse(_find_message(request, channel, pk).text, "text/plain; charset=utf-8")


@button(Permission.POST)
def edit_message(request: Request, project: str, channel: str, pk: int) -> None:
    editing.edit_message(request.actor, _find_message(request, channel, pk), _read_text(request))


@button(Permission.POST)
def delete_message(request: Request, project: str, channel: str, pk: int) -> None:
    editing.delete_message(request.actor, _find_message(request, channel, pk))


class AsideForm(ActionForm, forms.Form):
    name = forms.CharField(label=_("Name of the new channel"), max_length=60)
    text = forms.CharField(
        label=_("What should be done"),
        widget=forms.Textarea(attrs={"rows": 4}),
        initial=_("Please work on this here, and report back."),
        help_text=_("It is posted there with the message above. Mention a worker to choose who starts."),
    )

    def __init__(self, *args: Any, message: Message, **kwargs: Any) -> None:
        super().__init__(*args, initial={"name": shorten(message.text, 40)}, **kwargs)
        self.message = message

    def perform(self) -> Channel:
        return take_message_aside(self.actor, self.message, **self.cleaned_data)


@requires(Permission.MANAGE_CHANNELS)
def take_aside(request: Request, project: str, channel: str, pk: int) -> HttpResponse:
    message = _find_message(request, channel, pk)
    form = AsideForm(request.POST or None, actor=request.actor, message=message)
    if side := form.submit():
        return redirect(side)
    return render(request, "room/aside.html", {"form": form, "message": message})
