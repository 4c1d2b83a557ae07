from apps.audit.views import PROJECT_AUDIT, SITE_AUDIT

urlpatterns = [*PROJECT_AUDIT.urls, *SITE_AUDIT.urls]
