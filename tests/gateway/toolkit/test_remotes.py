import pytest

from gateway.toolkit.remotes import repo_on

SITE, IN_A_FOLDER, WITH_A_PORT = "https://git.example.com", "https://example.com/Code/", "http://[::1]:3000"


@pytest.mark.parametrize(
    ("site", "address"),
    [
        (SITE, "https://git.example.com/acme/web"),
        (SITE, "http://git.example.com/acme/web.git/"),
        (SITE, " HTTPS://sam:p%40ss@Git.Example.com:443/Acme/Web.GIT\n"),
        (SITE, "ssh://git@git.example.com:2222/acme/web.git"),
        (SITE, "git://git.example.com/acme/web"),
        (SITE, "git@git.example.com:acme/web.git"),
        (SITE, "git.example.com:/acme/web"),
        (IN_A_FOLDER, "https://example.com/code/acme/web.git"),
        (IN_A_FOLDER, "git@example.com:acme/web.git"),
        (WITH_A_PORT, "http://[::1]:3000/acme/web.git"),
        (WITH_A_PORT, "git@[::1]:acme/web.git"),
    ],
)
def test_each_way_to_write_a_remote(site, address):
    assert repo_on(site, address) == "acme/web"


@pytest.mark.parametrize(
    ("site", "address"),
    [
        (SITE, "https://git.example.com.example.net/acme/web"),
        (SITE, "https://notgit.example.com/acme/web"),
        (SITE, "https://git.example.com@example.net/acme/web"),
        (SITE, "https://example.net/git.example.com/acme/web"),
        (SITE, "git@example.net:git.example.com/web"),
        (SITE, "https://git.example.com:8443/acme/web"),
        (SITE, "https://git.example.com:port/acme/web"),
        (SITE, "https://git.example.com/acme"),
        (SITE, "https://git.example.com/acme/web/pulls"),
        (SITE, "https://git.example.com/../web"),
        (SITE, "https://git.example.com/acme/%2e%2e"),
        (SITE, "file://git.example.com/acme/web"),
        (SITE, "git.example.com/acme/web"),
        (SITE, "https://[git.example.com/acme/web"),
        (SITE, ""),
        (IN_A_FOLDER, "https://example.com/acme/web"),
        (IN_A_FOLDER, "https://example.com/codes/acme/web"),
        (WITH_A_PORT, "http://[::1]/acme/web.git"),
    ],
)
def test_what_only_looks_like_one(site, address):
    assert repo_on(site, address) == ""
