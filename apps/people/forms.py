from django.db import transaction

from apps.core.forms import RowForm
from apps.people import actions
from apps.people.models import Person, Token


class PersonForm(RowForm[Person]):
    advanced = ("handle",)

    class Meta(RowForm.Meta):
        model = Person
        fields: tuple[str, ...] = ("email", "name", "is_site_admin", "handle")

    def perform(self) -> Person | str:
        return actions.save_person(self.actor, self.instance)


class InvitationForm(PersonForm):
    @transaction.atomic
    def perform(self) -> str:
        return actions.make_password_link(self.actor, actions.save_person(self.actor, self.instance))


class ProfileForm(PersonForm):
    advanced = ()  # type: ignore[assignment]

    class Meta(PersonForm.Meta):
        fields = ("name", "handle")


class TokenForm(RowForm[Token]):
    class Meta(RowForm.Meta):
        model = Token
        fields = ("name",)

    def perform(self) -> str:
        self.instance.person = self.actor.person
        return actions.create_token(self.actor, self.instance)
