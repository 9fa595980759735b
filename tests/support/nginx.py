"""Real nginx on loopback, with deploy/nginx/patchbay.conf filled in as it says, and a certificate of its own."""

import grp
import os
import pwd
import re
import shutil
import socket
import ssl
import subprocess
from contextlib import closing, suppress

import httpx

from gateway.toolkit.programs import require
from tests.deploy.files import text
from tests.support.browser_programs import NGINX
from tests.support.gateway import eventually

NAME = "patchbay.localhost"
"""Chromium takes it for loopback without asking anyone, and the gateway knows it only from `public_url`."""


class Nginx:
    def __init__(self, folder, prefix=""):
        self._folder, self._prefix, self._process = folder, prefix, None
        # Held until nginx starts, since the gateway must be told the port before that.
        self._reserved = socket.create_server(("127.0.0.1", 0))
        self._port = self._reserved.getsockname()[1]
        self.origin = f"https://{NAME}:{self._port}"
        self.public_url = self.origin + prefix

    async def start(self, gateway_url):
        folder = self._folder
        folder.mkdir()
        _write_certificate(folder)
        temporary = (f"{kind}_temp_path {folder};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
        http = f"access_log {folder}/access.log; {' '.join(temporary)}\n{self._site(gateway_url)}"
        user = f"user {pwd.getpwuid(os.getuid()).pw_name} {grp.getgrgid(os.getgid()).gr_name};"
        whole = f"{user} daemon off; master_process off; pid {folder}/pid; events {{}} http {{ {http} }}"
        (config := folder / "nginx.conf").write_text(whole)
        self._reserved.close()
        self._process = subprocess.Popen([require(NGINX), "-e", folder / "error.log", "-c", config])
        await eventually(self._is_listening)
        return self

    def close(self):
        self._reserved.close()
        if self._process:
            self._process.terminate()
            self._process.wait()

    @property
    def access_log(self):
        return (self._folder / "access.log").read_text()

    async def status(self, path, **headers):
        """Of a request for exactly that path, from a program that checks the certificate."""
        trusting = ssl.create_default_context(cafile=self._folder / "fullchain.pem")
        headers = {"Host": f"{NAME}:{self._port}"} | {name.replace("_", "-"): it for name, it in headers.items()}
        extensions = {"sni_hostname": NAME, "target": path.encode()}
        async with httpx.AsyncClient(verify=trusting, trust_env=False, timeout=60) as client:
            return (
                await client.get(f"https://127.0.0.1:{self._port}", headers=headers, extensions=extensions)
            ).status_code

    def _site(self, gateway_url):
        site = re.sub(r"(?m)^( *location (?:= )?)/", rf"\1{self._prefix}/", text("nginx/patchbay.conf"))
        for theirs, ours in {
            "server 127.0.0.1:8470": f"server {gateway_url.removeprefix('http://')}",
            "listen 443": f"listen 127.0.0.1:{self._port}",
            "patchbay.example.com": NAME,
            "/etc/ssl/patchbay": str(self._folder),
        }.items():
            assert theirs in site
            site = site.replace(theirs, ours)
        return site

    def _is_listening(self):
        assert self._process.poll() is None, (self._folder / "error.log").read_text()
        with suppress(ConnectionError), closing(socket.create_connection(("127.0.0.1", self._port))):
            return True
        return False


def _write_certificate(folder):
    openssl = shutil.which("openssl", path=f"{require(NGINX).parent}:{os.defpath}")  # conda's nginx brings its own
    subject = f"-subj /CN={NAME} -addext subjectAltName=DNS:{NAME}"
    command = f"req -x509 -newkey rsa:2048 -nodes -days 1 {subject} -keyout key.pem -out fullchain.pem"
    subprocess.run([openssl, *command.split()], cwd=folder, check=True, capture_output=True)
