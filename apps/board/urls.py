from django.urls import path

from apps.board import views

urlpatterns = [
    *views.TASKS.urls,
    path("p/<slug:project>/board/", views.show_board, name="board"),
    path("p/<slug:project>/board/tasks/<int:pk>/move/", views.move_task, name="task-move"),
    path("p/<slug:project>/board/tasks/<int:pk>/aside/", views.take_aside, name="task-aside"),
]
