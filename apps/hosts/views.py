import django_tables2 as tables
from django.utils.translation import gettext_lazy as _

from apps.audit import actions as audit
from apps.core.console import Action, Section
from apps.core.forms import RowForm
from apps.core.permissions import Permission
from apps.core.tables import FlagColumn, TimeColumn
from apps.hosts.addresses import clean_address
from apps.hosts.link import describe_isolation, fetch_status
from apps.hosts.models import Host, PrivateAddress, get_local_host


class HostTable(tables.Table):
    slug = tables.Column()
    state = tables.Column(_("State"), empty_values=(), orderable=False)
    max_turns = tables.Column()
    runs_unisolated = FlagColumn()

    def render_state(self, record: Host) -> str:
        return describe_isolation(record, fetch_status(record))[1]


class HostForm(RowForm[Host]):
    class Meta(RowForm.Meta):
        model = Host
        fields = ("max_turns", "runs_unisolated")

    def perform(self) -> Host:
        return audit.save(self.actor, self.instance)


class AddressTable(tables.Table):
    address = tables.Column()
    created_at = TimeColumn()


class PrivateAddressForm(RowForm[PrivateAddress]):
    class Meta(RowForm.Meta):
        model = PrivateAddress
        fields = ("address",)

    def perform(self) -> PrivateAddress:
        self.instance.address = clean_address(self.instance.address)
        return audit.save(self.actor, self.instance)


PRIVATE_ADDRESSES = Section(
    name="addresses",
    prefix="site/private-addresses/",
    model=PrivateAddress,
    title=_("Private addresses"),
    icon="network",
    about=_("Workers cannot reach this machine or a private network, except for what is listed here."),
    rows=lambda actor: PrivateAddress.objects.order_by("address"),
    view=Permission.MANAGE_SITE,
    manage=Permission.MANAGE_SITE,
    table=AddressTable,
    search=("address",),
    add_form=PrivateAddressForm,
    add_title=_("List an address"),
    actions=(
        Action("delete", _("Remove"), audit.delete, _("Workers lose them from their next turn."), dangerous=True),
    ),
)
HOSTS = Section(
    name="hosts",
    prefix="site/hosts/",
    model=Host,
    title=_("Hosts"),
    icon="server",
    about=_("The machines where workers run."),
    rows=lambda actor: Host.objects.filter(pk=get_local_host().pk).order_by("slug"),
    view=Permission.MANAGE_SITE,
    manage=Permission.MANAGE_SITE,
    table=HostTable,
    search=("slug",),
    details=Host.audited,
    form=HostForm,
)
