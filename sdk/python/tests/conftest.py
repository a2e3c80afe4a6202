"""go test ./test/sdk starts the servers and the proxy that these tests use."""

import json
import os
import secrets
import ssl
import time
import urllib.request

import pytest

from taograph import Client

if "SERVER" not in os.environ:
    raise pytest.UsageError("run these tests with go test ./test/sdk")

SERVER = os.environ["SERVER"]
TLS = ssl.create_default_context(cafile=os.environ["CA"])
TIMEOUT = 120  # for a busy machine
OPENER = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def unique():
    return "t" + secrets.token_hex(8)


class Tenant:
    """A new tenant with a schema."""

    def __init__(self, operator):
        self.name = operator.tenant_create(name=unique()).name
        self.key = operator.key_create(role="admin", tenant=self.name).key
        self.clients = []
        self.db = self.connect()
        self.db.schema_apply(vertices={"user": {}}, edges={"follows": {"inverse": "followed_by"}, "did": {"multiplicity": "multi"}})

    def connect(self, addresses=SERVER, kind=Client, **options):
        tls = TLS if str(addresses).startswith("https") else None
        client = kind(addresses, **{"tenant": self.name, "key": self.key, "tls": tls, "timeout": TIMEOUT, **options})
        if kind is Client:
            self.clients.append(client)
        return client

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for client in self.clients:
            client.close()


class Proxy:
    """An address at which the coming requests meet some faults. test/sdk/proxy_test.go lists them."""

    def __init__(self, *faults):
        self.url = f"{os.environ['PROXY']}/{unique()}"
        OPENER.open(urllib.request.Request(self.url, json.dumps(faults).encode(), method="PUT")).close()

    def get(self, path=""):
        with OPENER.open(self.url + path) as reply:
            return json.load(reply)

    def bodies(self):
        return [json.loads(request["body"]) for request in self.get()]

    def until(self, test):
        while not test(self.get()):
            time.sleep(0.01)


@pytest.fixture(scope="session")
def operator():
    with Client(SERVER, key=os.environ["OPERATOR_KEY"], tls=TLS, timeout=TIMEOUT) as client:
        yield client


@pytest.fixture(scope="session")
def tenant(operator):
    with Tenant(operator) as shared:
        yield shared


@pytest.fixture
def own_tenant(operator):
    with Tenant(operator) as own:
        yield own


@pytest.fixture
def db(tenant):
    return tenant.connect()
