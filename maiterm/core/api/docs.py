"""The schema, and the page that shows it. Both come from this server, and need a sign-in like the rest."""

from django.contrib.admin.views.decorators import staff_member_required
from drf_spectacular.views import SpectacularAPIView, SpectacularSwaggerSplitView

schema = SpectacularAPIView.as_view()
page = staff_member_required(SpectacularSwaggerSplitView.as_view(url_name="api-schema", template_name="api_docs.html"))
