"""How bcored gets on with real NATS servers: credentials, TLS, permissions, limits and clusters."""

import json
import socket
import ssl
from contextlib import ExitStack
from urllib.parse import quote

import pytest
from cluster import Cluster, free_ports
from credentials import certificate, operator_and_user
from harness import PATIENCE, Daemon, eventually
from worker_jobs import failure_of, numbers, refusal, submit


@pytest.fixture(scope="module")
def alone(shared_daemon):
    return numbers(shared_daemon, submit(shared_daemon, "coreset"))


@pytest.fixture
def parts(tmp_path):
    with Cluster(tmp_path) as started:
        yield started


def serving_tls(cert, key):
    return f'tls {{cert_file: "{cert}", key_file: "{key}", timeout: {PATIENCE}}}'


def daemon_refusal(parts, *flags, **options):
    return refusal("--listen", "127.0.0.1:0", "--data-dir", parts.folder / "refused",
                   "--nats", parts.nats.url, *flags, **options)


def works_with(parts, alone, *flags):
    daemon = parts.start_daemon(*flags)
    worker = parts.start_worker(*flags)
    assert numbers(daemon, submit(daemon, "coreset")) == alone
    return daemon.log + worker.log


@pytest.mark.parametrize("config, secret", [("user: ann, password: s3cret", "ann:s3cret"),
                                            ("token: s3cret", "s3cret")])
def test_nats_takes_a_password_or_token_which_no_log_shows(parts, alone, config, secret):
    url = parts.start_nats(f"authorization {{{config}}}").url
    refused = daemon_refusal(parts, "--nats", url.replace("//", f"//{secret}x@"))
    assert "Authorization Violation" in refused
    assert "s3cret" not in refused + works_with(parts, alone, "--nats",
                                                url.replace("//", f"//{secret}@"))


def test_a_password_may_be_percent_encoded(parts, alone):
    password = 'a@b:c/d,e%f "g\\h'
    url = parts.start_nats(f"authorization {{user: 'a:n', password: '{password}'}}").url
    works_with(parts, alone, "--nats", url.replace("//", f"//a%3An:{quote(password, safe='')}@"))


def test_nats_takes_a_credentials_file(parts, alone, tmp_path):
    config, creds = operator_and_user(tmp_path)
    parts.start_nats(config)
    assert "Authorization Violation" in daemon_refusal(parts)
    works_with(parts, alone, "--nats-creds", creds)


def test_nats_and_its_clients_check_each_others_certificates(parts, alone, tmp_path):
    (cert, key), (ours, our_key) = certificate(tmp_path, "nats"), certificate(tmp_path, "client")
    parts.start_nats(f'tls {{cert_file: "{cert}", key_file: "{key}", ca_file: "{ours}", '
                     f'verify: true, timeout: {PATIENCE}}}')
    url = ["--nats", f"tls://127.0.0.1:{parts.nats.port}"]
    identity = ["--nats-cert", ours, "--nats-key", our_key]
    assert "certificate" in daemon_refusal(parts, *url, *identity)
    assert "Cannot use NATS" in daemon_refusal(parts, *url, "--nats-ca", cert)
    works_with(parts, alone, *url, *identity, "--nats-ca", cert)


def test_a_nats_certificate_for_another_host_is_refused(parts, tmp_path):
    cert, key = certificate(tmp_path, "nats", "DNS:elsewhere.example")
    parts.start_nats(serving_tls(cert, key))
    assert "mismatch" in daemon_refusal(parts, "--nats", f"tls://127.0.0.1:{parts.nats.port}",
                                        "--nats-ca", cert)


def test_a_tls_url_never_falls_back_to_plain_text(parts):
    port = parts.start_nats().port
    assert "Cannot use NATS" in daemon_refusal(parts, "--nats", f"tls://127.0.0.1:{port}")


def test_nats_ca_takes_the_place_of_the_systems_authorities(parts, tmp_path):
    (cert, key), (other, _) = certificate(tmp_path, "nats"), certificate(tmp_path, "other")
    url = ["--nats", f"tls://127.0.0.1:{parts.start_nats(serving_tls(cert, key)).port}"]
    system = {"SSL_CERT_FILE": cert}
    assert "state=connected" in parts.start_daemon(*url, env=system).log
    assert "certificate" in daemon_refusal(parts, *url, "--nats-ca", other, env=system)


def has_localhost():
    try:
        return bool(socket.gethostbyname("localhost"))
    except OSError:
        return False


@pytest.mark.parametrize("url, name", [("tls://localhost", "localhost"), ("tls://127.0.0.1", None),
                                       ("nats://localhost", "localhost")])
def test_tls_names_the_server(tmp_path, url, name):
    """A proxy in front of several servers needs that. This one goes as far as the handshake."""
    if name and not has_localhost():
        pytest.skip("/etc/hosts does not name localhost, as in a bare chroot")
    context, names = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), []
    context.load_cert_chain(*certificate(tmp_path, "nats"))
    context.sni_callback = lambda connection, given, _: names.append(given)
    with socket.create_server(("127.0.0.1", 0)) as server, ExitStack() as stack:
        server.settimeout(PATIENCE)
        daemon = Daemon(tmp_path / "daemon", "--nats", f"{url}:{server.getsockname()[1]}")
        daemon.launch()
        process = stack.enter_context(daemon.process)
        stack.callback(process.kill)
        with server.accept()[0] as connection:
            connection.sendall(b'INFO {"tls_required": true, "max_payload": 1024}\r\n')
            with pytest.raises(OSError):
                context.wrap_socket(connection, server_side=True)
            assert process.wait(PATIENCE) == 1
    assert names == [name]


@pytest.mark.parametrize("fault, words", [("password", "Authorization Violation"),
                                          ("certificate", "certificate")])
@pytest.mark.parametrize("was_up", [False, True])
def test_a_refusal_by_a_nats_that_starts_later_is_reported(parts, tmp_path, fault, words, was_up):
    nats = parts.start_nats()
    if not was_up:
        nats.kill()
    daemon = parts.start_daemon()
    worker = parts.start_worker(joins=was_up)
    nats.kill()
    worker.says("NATS does not answer")
    nats.configure("authorization {token: s3cret}" if fault == "password"
                   else serving_tls(*certificate(tmp_path, "nats"))).start()
    assert words in worker.refusal()
    assert words in failure_of(daemon, submit(daemon, "coreset"))["detail"]
    assert words in daemon.log


def permitting(publish):
    rights = {"publish": publish, "subscribe": ["bcore.>", "_INBOX.>"]}
    return "authorization " + json.dumps(
        {"users": [{"user": "ann", "password": "pw", "permissions": rights}]})


def as_ann(nats):
    return ["--nats", nats.url.replace("//", "//ann:pw@")]


def test_the_permissions_that_the_manual_names_are_enough(parts, alone):
    works_with(parts, alone, *as_ann(parts.start_nats(permitting(["bcore.>", "$JS.>"]))))


def test_a_denied_subject_is_named_once(parts):
    flags = as_ann(parts.start_nats(permitting(["bcore.*", "$JS.>"])))
    daemon = parts.start_daemon(*flags)
    parts.start_worker(*flags)
    for _ in range(2):
        detail = failure_of(daemon, submit(daemon, "coreset"))["detail"]
        assert f'Permissions Violation for Publish to "bcore.{parts.queue}.' in detail
    assert daemon.log.count(" warning ") == 1


def test_a_worker_with_a_denied_subject_says_which(parts):
    flags = as_ann(parts.start_nats(permitting(["$JS.>"])))
    parts.start_daemon(*flags)
    assert parts.start_worker(*flags, joins=False).refusal().count("Permissions Violation") == 1


def test_an_inbox_is_sized_for_its_worker_and_within_the_limits_of_nats(parts, alone):
    parts.start_nats("jetstream {limits {max_ack_pending: 100}}")
    works_with(parts, alone, "--threads", 3)
    (inbox,) = parts.nats.inboxes(parts.queue)
    assert inbox["config"]["max_ack_pending"] == 6


def test_a_worker_past_the_limit_on_consumers_holds_up_no_other(parts, alone):
    parts.start_nats("accounts {A {jetstream {max_consumers: 1}, users [{user: a, password: b}]}}\n"
                     "no_auth_user: a")
    daemon = parts.start_daemon()
    parts.start_worker()
    parts.start_worker(joins=False)
    eventually(lambda: "maximum consumers" in daemon.log)
    assert numbers(daemon, submit(daemon, "coreset")) == alone


def test_a_nats_without_jetstream_is_refused(parts):
    parts.start_nats(jetstream=False)
    assert "nats-server -js" in daemon_refusal(parts)


def test_nats_may_start_last(parts, alone):
    parts.start_nats().kill()
    job = submit(parts.start_daemon(), "coreset")
    parts.start_worker(joins=False).says("NATS does not answer")
    parts.nats.start()
    assert numbers(parts.daemon, job) == alone


def test_a_list_of_urls_may_start_with_a_server_that_is_down(parts, alone):
    port, (closed,) = parts.start_nats("authorization {token: s3cret}").port, free_ports(1)
    urls = f"nats://s3cret@127.0.0.1:{closed}, nats://s3cret@127.0.0.1:{port}"
    assert "s3cret" not in works_with(parts, alone, "--nats", urls)


def test_work_goes_on_when_a_cluster_loses_the_queues_leader(parts, alone):
    servers = parts.nats_cluster()
    flags = ["--nats", ",".join(server.start().url for server in servers.values())]
    parts.nats = next(iter(servers.values()))
    daemon = parts.start_daemon(*flags)
    relay = parts.start_relay().hold_result(after=2)
    parts.start_worker(*flags, "--coordinator", relay.url)
    parts.start_worker(*flags)

    def replicated():
        found = parts.nats.ask(f"$JS.API.STREAM.INFO.{parts.queue}").get("cluster", {})
        return [peer["current"] for peer in found.get("replicas", [])] == [True, True] and found

    leader = servers[eventually(replicated)["leader"]]
    job = submit(daemon, "coreset")
    assert relay.holding.wait(PATIENCE)
    leader.kill()
    relay.released.set()
    assert numbers(daemon, job) == alone
