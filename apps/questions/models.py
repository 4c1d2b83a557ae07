from django.db import models

from apps.chat.models import Message
from apps.projects.models import ProjectRow


class Question(ProjectRow):
    message = models.OneToOneField(Message, models.CASCADE, related_name="question")
    options = models.JSONField()
    answer = models.OneToOneField(Message, models.SET_NULL, null=True, related_name="+")
