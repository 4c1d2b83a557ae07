import django_tables2 as tables
from django.utils.translation import gettext_lazy as _

from apps.audit import actions as audit
from apps.core.console import Section
from apps.core.forms import RowForm
from apps.core.permissions import Permission
from apps.core.tables import FlagColumn
from apps.hosts.link import describe_isolation, fetch_status
from apps.hosts.models import Host, get_local_host


class HostTable(tables.Table):
    slug = tables.Column()
    state = tables.Column(_("State"), empty_values=(), orderable=False)
    runs_unisolated = FlagColumn()

    def render_state(self, record: Host) -> str:
        return describe_isolation(record, fetch_status(record))[1]


class HostForm(RowForm[Host]):
    class Meta(RowForm.Meta):
        model = Host
        fields = ("runs_unisolated",)

    def perform(self) -> Host:
        return audit.save(self.actor, self.instance)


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
    details=("slug", "runs_unisolated"),
    form=HostForm,
)
