from django.urls import path

from apps.questions.views import answer

urlpatterns = [path("p/<slug:project>/questions/<int:pk>/answer/", answer, name="question-answer")]
