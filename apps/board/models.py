from django.core.validators import MaxLengthValidator
from django.db import models
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from apps.chat.models import Channel, Message
from apps.people.models import Person
from apps.projects.models import ProjectRow
from apps.turns.models import Chain
from apps.workers.models import Worker

MAX_TEXT = 20_000


class Task(ProjectRow):
    """Its channel is its audience, and where it is worked on. Its row changes only under that channel's lock."""

    class Status(models.TextChoices):
        TODO = "todo", _("To do")
        DOING = "doing", _("In progress")
        DONE = "done", _("Done")
        CANCELLED = "cancelled", _("Cancelled")

    class Priority(models.IntegerChoices):
        URGENT = 1, _("Urgent")
        HIGH = 2, _("High")
        NORMAL = 3, _("Normal")
        LOW = 4, _("Low")

    number = models.IntegerField(_("number"))
    channel = models.ForeignKey(
        Channel,
        models.CASCADE,
        related_name="+",
        verbose_name=_("channel"),
        help_text=_("Its worker is woken there. Members who can read the channel can see the task."),
    )
    # Where it was made, and so where its end is reported.
    home = models.ForeignKey(Channel, models.CASCADE, related_name="+")
    title = models.CharField(_("title"), max_length=200)
    description = models.TextField(
        _("description"),
        blank=True,
        validators=[MaxLengthValidator(MAX_TEXT)],
        help_text=_("What done looks like, in Markdown."),
    )
    priority = models.SmallIntegerField(_("priority"), choices=Priority.choices, default=Priority.NORMAL)
    status = models.CharField(_("status"), max_length=10, choices=Status.choices, default=Status.TODO)
    result = models.TextField(_("result"), blank=True, validators=[MaxLengthValidator(MAX_TEXT)])
    dependencies = models.ManyToManyField(
        "self",
        symmetrical=False,
        blank=True,
        related_name="dependents",
        verbose_name=_("depends on"),
        help_text=_("Its worker is woken once these are done."),
    )
    worker = models.ForeignKey(Worker, models.PROTECT, null=True, blank=True, related_name="+")
    person = models.ForeignKey(Person, models.PROTECT, null=True, blank=True, related_name="+")
    # The worker took it itself, so it goes back to everyone if that worker's turn fails.
    claimed = models.BooleanField(default=False)
    # In which it was assigned. Its worker wakes in that chain, however much later.
    chain = models.ForeignKey(Chain, models.PROTECT, null=True, blank=True, related_name="+")
    # What woke its worker.
    notice = models.ForeignKey(Message, models.SET_NULL, null=True, blank=True, related_name="+")
    made_by = models.ForeignKey(Person, models.PROTECT, related_name="+")
    made_by_worker = models.ForeignKey(Worker, models.PROTECT, null=True, blank=True, related_name="+")
    created_at = models.DateTimeField(_("added"), auto_now_add=True)
    changed_at = models.DateTimeField(_("changed"), auto_now=True)

    class Meta:
        verbose_name = _("task")
        constraints = [models.UniqueConstraint(fields=["project", "number"], name="one_task_per_number")]
        indexes = [models.Index(fields=["channel", "worker", "status"], name="task_at_hand")]

    def __str__(self) -> str:
        return f"#{self.number} {self.title}"

    @property
    def audit_label(self) -> str:
        return f"#{self.number}"

    @property
    def assignee(self) -> Worker | Person | None:
        return self.worker or self.person

    @property
    def is_open(self) -> bool:
        return self.status in OPEN

    @property
    def blockers(self) -> list["Task"]:
        return [task for task in self.dependencies.all() if task.status != Task.Status.DONE]


OPEN = (Task.Status.TODO, Task.Status.DOING)


class TaskEvent(ProjectRow):
    """A line of a task's history. The audit log notes the change too, but may not hold a private task's words."""

    task = models.ForeignKey(Task, models.CASCADE, related_name="events")
    who = models.CharField(max_length=100)
    phrase = models.TextField()
    blanks = models.JSONField()
    at = models.DateTimeField(auto_now_add=True)

    @property
    def sentence(self) -> str:
        return gettext(self.phrase) % self.blanks
