"""Repositories for tests, and a stand-in for GitHub: smart HTTP by git itself, and the REST calls that we use."""

import base64
import datetime
import ipaddress
import json
import os
import re
import ssl
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

TOKEN = "github-marker-token"
ENV = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}


def git(folder, *arguments, **options):
    command = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.com", "-C", folder, *arguments]
    return subprocess.run(command, env=ENV, check=True, capture_output=True, text=True, **options).stdout.strip()


def commit(folder, files):
    """Makes the repository if there is none."""
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    git(folder, "init", "-q", "-b", "main")
    git(folder, "add", "-A")
    git(folder, "commit", "-q", "-m", "Change")
    return folder


def make_certificate(file):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(datetime.UTC)
    name, day = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "test")]), datetime.timedelta(days=1)
    names = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1")), x509.DNSName("localhost")])
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day).add_extension(names, False)
    pem = serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    file.write_bytes(builder.sign(key, hashes.SHA256()).public_bytes(pem) + private)


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *args):
        pass

    def serve(self):
        url, body = urlsplit(self.path), self.rfile.read(int(self.headers["content-length"] or 0))
        basic = base64.b64encode(f"x-access-token:{TOKEN}".encode()).decode()
        if self.headers["Authorization"] not in (f"Bearer {TOKEN}", f"Basic {basic}"):
            return self.reply(401, "application/json", b'{"message": "Bad credentials"}')
        if url.path.startswith("/api/v3/repos/acme/shop/"):
            fields = json.loads(body) if body else {name: values[0] for name, values in parse_qs(url.query).items()}
            status, answer = self.server.answer(f"{self.command} {url.path.partition('shop')[2]}", fields)
            return self.reply(status, "application/json", json.dumps(answer).encode())
        cgi = {"GIT_PROJECT_ROOT": str(self.server.root), "GIT_HTTP_EXPORT_ALL": "1", "REMOTE_USER": "test"}
        cgi |= {"REQUEST_METHOD": self.command, "PATH_INFO": url.path, "QUERY_STRING": url.query}
        cgi |= {
            "CONTENT_TYPE": self.headers["content-type"] or "",
            "HTTP_CONTENT_ENCODING": self.headers["content-encoding"] or "",
        }
        head, _, content = subprocess.run(
            ["git", "http-backend"], env=ENV | cgi, input=body, capture_output=True
        ).stdout.partition(b"\r\n\r\n")
        return self.reply(200, re.search(rb"Content-Type: (\S+)", head)[1].decode(), content)

    do_GET = do_POST = do_PUT = serve

    def reply(self, status, kind, content):
        self.send_response(status)
        self.send_header("content-type", kind)
        self.send_header("content-length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)


class GitHub(ThreadingHTTPServer):
    def __init__(self, root, source):
        super().__init__(("127.0.0.1", 0), Handler)
        self.root, self.bare, self.certificate = root, root / "acme/shop.git", root / "certificate.pem"
        git(source, "clone", "-q", "--bare", ".", self.bare)
        make_certificate(self.certificate)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(self.certificate)
        self.socket = context.wrap_socket(self.socket, server_side=True)
        self.url = f"https://localhost:{self.server_port}"
        self.pulls, self.runs, self.statuses, self.comments = [], [], [], []
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()

    def describe(self, pull):
        return {**pull, "head": {"ref": pull["ref"], "sha": git(self.bare, "rev-parse", pull["ref"])}}

    def answer(self, call, fields):
        def page(items):
            size = min(int(fields.get("per_page", 30)), 100)
            return items[(int(fields.get("page", 1)) - 1) * size :][:size]

        match call.split("/"):
            case "POST ", "pulls":
                number = len(self.pulls) + 1
                self.pulls.append(
                    {
                        "number": number,
                        "title": fields["title"],
                        "ref": fields["head"],
                        "base": {"ref": fields["base"]},
                        "state": "open",
                        "merged": False,
                        "html_url": f"{self.url}/pull/{number}",
                    }
                )
                return 201, self.describe(self.pulls[-1])
            case "GET ", "pulls":
                found = [
                    each
                    for each in self.pulls
                    if each["state"] == "open" and fields.get("head") in (None, f"acme:{each['ref']}")
                ]
                return 200, page(list(map(self.describe, found)))
            case "GET ", "pulls", number:
                return 200, self.describe(self.pulls[int(number) - 1])
            case "PUT ", "pulls", number, "merge":
                pull = self.pulls[int(number) - 1]
                if fields["sha"] != self.describe(pull)["head"]["sha"]:
                    return 409, {"message": "Head branch was modified. Review and try the merge again."}
                squashed = git(self.bare, "commit-tree", f"{pull['ref']}^{{tree}}", "-p", "main", "-m", pull["title"])
                git(self.bare, "update-ref", "refs/heads/main", squashed)
                pull.update(state="closed", merged=True)
                return 200, {"sha": squashed, "merged": True, "message": "Pull Request successfully merged"}
            case "GET ", "commits", _, "check-runs":
                return 200, {"total_count": len(self.runs), "check_runs": page(self.runs)}
            case "GET ", "commits", _, "status":  # With no statuses at all, GitHub's own sum is "pending".
                return 200, {"state": "pending", "total_count": len(self.statuses), "statuses": page(self.statuses)}
            case "GET ", "pulls" | "issues" as kind, _, what:
                return 200, page(self.comments if (kind, what) == ("pulls", "comments") else [])
        return 404, {"message": "Not Found"}
