from allauth.account import views as allauth
from django.urls import path, re_path
from django.views.generic import TemplateView

from apps.core.permissions import Permission, requires
from apps.people.views import PEOPLE, TOKENS, edit_profile

public, signed_in = requires(Permission.PUBLIC), requires(Permission.SIGNED_IN)

# Only these of allauth's pages exist. The rest would let people sign up, or change an address with no proof.
urlpatterns = [
    path("sign-in/", public(allauth.login), name="account_login"),
    path("sign-out/", signed_in(allauth.logout), name="account_logout"),
    path("inactive/", public(allauth.account_inactive), name="account_inactive"),
    path("password/", public(TemplateView.as_view(template_name="account/forgot.html")), name="account_reset_password"),
    re_path(
        r"^password/(?P<uidb36>[0-9A-Za-z]+)-(?P<key>[\w-]+)/$",
        public(allauth.password_reset_from_key),
        name="account_reset_password_from_key",
    ),
    path("password/done/", public(allauth.login), name="account_reset_password_from_key_done"),
    path("me/", edit_profile, name="profile"),
    path("me/password/", signed_in(allauth.password_change), name="account_change_password"),
    path("me/password/set/", signed_in(allauth.password_set), name="account_set_password"),
    *TOKENS.urls,
    *PEOPLE.urls,
]
