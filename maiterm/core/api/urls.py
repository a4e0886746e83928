from django.urls import path

from maiterm.core.actions.lifecycle import VERBS
from maiterm.core.api import account, docs, pairing, projects, recipes, tabs

urlpatterns = [
    path("projects/", projects.Projects.as_view()),
    path("projects/<int:id>/", projects.OneProject.as_view()),
    path("projects/<int:id>/changes/", projects.ProjectChanges.as_view()),
    path("tabs/", tabs.Tabs.as_view()),
    path("tabs/<int:id>/", tabs.OneTab.as_view()),
    *(path(f"tabs/<int:id>/{verb}/", tabs.TabVerb.as_view(verb=verb)) for verb in VERBS),
    path("recipes/", recipes.Recipes.as_view()),
    path("recipes/<int:id>/start/", recipes.StartAgent.as_view()),
    path("preferences/", account.MyPreferences.as_view()),
    path("hosts/", account.Hosts.as_view()),
    path("hosts/<int:id>/", account.OneHost.as_view()),
    path("tokens/", account.Tokens.as_view()),
    path("tokens/<int:id>/", account.OneToken.as_view()),
    path("sign-in-links/", account.SignInLinks.as_view()),
    path("pairing-links/", pairing.PairingLinks.as_view()),
    path("pair/", pairing.Pair.as_view()),
    path("schema/", docs.schema, name="api-schema"),
    path("docs/", docs.page, name="api-docs"),
]
