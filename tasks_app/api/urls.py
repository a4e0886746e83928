from django.urls import path

from tasks_app.api import history, lists, panel, reviewing, reviving, verbs, workstreams

urlpatterns = [
    path("projects/<int:id>/tasks/", lists.ProjectTasks.as_view()),
    path("projects/<int:id>/workstreams/", workstreams.Workstreams.as_view()),
    path("workstreams/<int:id>/", workstreams.OneWorkstream.as_view()),
    path("tasks/", lists.Tasks.as_view(), name="task-list"),
    path("tasks/counts/", lists.TaskCounts.as_view()),
    path("tasks/unattended/", lists.UnattendedTasks.as_view()),
    path("tasks/<int:id>/", verbs.OneTask.as_view()),
    *(path(f"tasks/<int:id>/{verb}/", verbs.MoveTask.as_view(verb=verb)) for verb in verbs.MOVES),
    path("tasks/<int:id>/start/", verbs.StartTask.as_view()),
    path("tasks/<int:id>/restart/", reviving.RestartOnTask.as_view()),
    path("tasks/<int:id>/launch/", verbs.LaunchOnTask.as_view()),
    path("tasks/<int:id>/diff/", reviewing.TaskDiff.as_view()),
    path("tasks/<int:id>/accept/", reviewing.AcceptTask.as_view()),
    path("tasks/<int:id>/send-back/", reviewing.SendTaskBack.as_view()),
    path("tasks/<int:id>/notes/", verbs.TaskNotes.as_view()),
    path("tasks/<int:id>/history/", history.TaskHistory.as_view()),
    path("questions/", verbs.Questions.as_view()),
    path("questions/<int:id>/answer/", verbs.AnswerQuestion.as_view()),
    path("questions/<int:id>/dismiss/", verbs.DismissQuestion.as_view()),
    path("tabs/<int:id>/panel/", panel.TabPanel.as_view()),
]
