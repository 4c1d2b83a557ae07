from django.urls import path

from apps.accounts.views import ACCOUNTS, try_account

urlpatterns = [
    *ACCOUNTS.urls,
    path("site/accounts/test/", try_account, name="accounts-test"),
    path("site/accounts/<int:pk>/test/", try_account, name="accounts-test"),
]
