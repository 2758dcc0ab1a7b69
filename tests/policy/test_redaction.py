import json
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sreagent.policy.redaction import MASK, redact_data, redact_text

# Each § stands where a secret does. All the rest of the line must survive.
PLACES = [
    "postgres://app:§@db.shop:5432/orders?sslmode=require",
    "redis://:§@cache:6379/0",
    "amqp://bob@example.com:§@mq:5672",
    "https://x-access-token:§@git.example.com/org/repo.git",
    "mongodb://app:§@db-0:27017,db-1:27017/orders?appName=a@b",
    "app:§@tcp(db:3306)/orders",
    "dsn=app:§@db:5432/orders",
    "jdbc:oracle:thin:scott/§@db:1521/orders",
    "jdbc:mysql://db:3306/orders?user=app&password=§&useSSL=false",
    "Server=db,1433;User Id=app;Pwd=§;Encrypt=true",
    "host=db port=5432 user=app password=§ dbname=orders",
    "GET /v1/items?access_token=§&page=2 HTTP/1.1",
    "next=%2Flogin%3Fpassword%3D§%26user%3Dbob",
    "DB_PASSWORD=§",
    "export AWS_SECRET_ACCESS_KEY='§'",
    "PGPASSWORD=§ psql -h db",
    "SMTP_PASS=§\r\nSMTP_HOST=mail",
    "DB_PASSWORD_PROD=§",
    "SECRET_KEY_BASE=§",
    "RABBITMQ_ERLANG_COOKIE=§",
    '{"user": "app", "password": "§", "port": 5432}',
    '{"clientSecret":"§","clientId":"web"}',
    r'{"msg":"{\"apiKey\":\"§\",\"host\":\"db\"}"}',
    r'"{\"body\":\"{\\\"token\\\":\\\"§\\\",\\\"n\\\":1}\"}"',
    r'{"app.yaml":"host: db\npassword: §\nport: 5432\n"}',
    '{"name":"DB_PASSWORD","value":"§"},{"name":"DB_HOST","value":"db"}',
    '{"value": "§", "name": "API_TOKEN"}',
    "- name: DB_PASSWORD\n  value: §\n- name: DB_HOST\n  value: db",
    "EnvVar{Name:DB_PASSWORD,Value:§,ValueFrom:nil,}",
    "db:\n  password: § # rotate\n  host: db",
    "password: |\n  §\nhost: db",
    "secret: §",
    "spring.datasource.password = §\nspring.datasource.username = app",
    "{'host': 'db', 'port': 3306, 'user': 'app', 'password': '§', 'db': 'orders'}",
    "Config(user='app', password=b'§')",
    "{User:app Password:§ Host:db}",
    "Login(user=bob, password=§)",
    "[password: §][user: bob]",
    ':password => "§"',
    'os.environ["API_KEY"] = "§"',
    'props.put("password", "§")',
    "<password>§</password>",
    '<property name="password" value="§"/>',
    "Authorization: Bearer §",
    "proxy-authorization: Basic §",
    "curl -H 'X-Api-Key: §' https://api.example.com",
    "map[Accept:[*/*] Authorization:[Bearer §] Host:[api]]",
    '{"Authorization":["Bearer §"],"Accept":["*/*"]}',
    "Cookie: §\nHost: shop",
    "server --password § --port 80",
    "server --db-password=§ --port 80",
    "java -Djavax.net.ssl.keyStorePassword=§ -jar app.jar",
    '["server","--api-token","§","--port","80"]',
    "args:\n  - --password\n  - §\n  - --port",
    "args:\n- '--password'\n- '§'\n- --port",
    r'{"pod.yaml":"args:\n- --password\n- §\n- --port\n"}',
    "    Args:\n      --password\n      §\n      --port\n      80\n    State:  Running",
    "args: [--password, §, --port, 80]",
    '[["user","bob"],["password","§"],["host","db"]]',
    r'{"form":"[\"api_key\", \"§\"]"}',
    "[(b'host', b'api'), (b'authorization', b'Bearer §')]",
    "<pre>{&quot;user&quot;:&quot;app&quot;,&quot;password&quot;:&quot;§&quot;,&quot;port&quot;:1}</pre>",
    "{&#39;token&#39;: &#39;§&#39;, &#39;host&#39;: &#39;db&#39;}",
    "GET /?q=%7B%22password%22%3A%22§%22%2C%22host%22%3A%22db%22%7D",
    r"{\u0022password\u0022:\u0022§\u0022}",
    "mysql -h db -uroot -p§ orders",
    "redis-cli -h cache -a § ping",
    "curl -u admin:§ http://search:9200",
    "docker login -u bob -p § registry.example.com",
    "requirepass §",
    "machine git.example.com login bob password §",
    "CREATE USER app IDENTIFIED BY '§';",
    "ALTER ROLE app WITH PASSWORD '§';",
    "the password is §",
    "Your password for user admin is: §",
    "Using generated security password: §",
    "user: bob password: § host: db",
    "login failed secret=§",
    "password= §",
    "get(url, auth=('bob', '§'))",
    "redis://§@cache:6379",
    "Invalid API key: §",
    "数据库密码：§，主机 db",
    "İİ password=§ é",
]

SURVIVORS = [
    'secret "db" not found',
    'MountVolume.SetUp failed for volume "creds" : secret "db-v2" not found',
    'failed to get secret: secrets "db" is forbidden: User "bob" cannot get resource "secrets"',
    "couldn't find key password in Secret shop/db",
    "references non-existent secret key: password",
    "error reading secret: db-credentials",
    '"Reconciling" secret="shop/db-tls"',
    "Access denied for user 'app'@'10.0.0.7' (using password: YES)",
    'FATAL: password authentication failed for user "app"',
    "WRONGPASS invalid username-password pair or user is disabled.",
    "NOAUTH Authentication required.",
    "failed to authorize: failed to fetch anonymous token: unexpected status: 401 Unauthorized",
    'failed to fetch oauth token: Post "https://auth.example.com/token": dial tcp 10.0.0.1:443: i/o timeout',
    "pull access denied: authorization failed: no basic auth credentials",
    "failed to refresh token: x509: certificate has expired",
    "cannot read password: open /etc/db/password: no such file or directory",
    "password is required",
    "the password is too short",
    "the token is expired",
    "missing bearer token in request",
    'WWW-Authenticate: Bearer realm="https://auth.example.com"',
    "exceeded quota: objects, requested: secrets=1, used: secrets=10, limited: secrets=10",
    "secretName: db\nautomountServiceAccountToken: false\nexistingSecret: db\nimagePullSecret: registry",
    "- name: DB_PASSWORD\n  valueFrom:\n    secretKeyRef:\n      name: db\n      key: password",
    '{"secret":{"secretName":"db"},"key":"node.kubernetes.io/not-ready"}',
    "DB_PASSWORD:  <set to the key 'password' in secret 'db'>  Optional: false",
    "PASSWORD_FILE=/run/secrets/db TOKEN_URL=https://auth/token token_ttl=3600 PWD=/app",
    "password=${DB_PASSWORD} token=$(API_TOKEN) postgres://app:$(DB_PASSWORD)@db/orders",
    'curl -H "Authorization: Bearer $(cat /var/run/secrets/kubernetes.io/serviceaccount/token)"',
    "username='', password='', endpoint='db'",
    "user=app password= host=db",
    'msg="enter password:" user="bob"',
    "dial tcp token-service:8080: connect to auth:9000 refused",
    "registry:5000/shop/auth:1.4.2@sha256:" + "0123456789abcdef" * 4,
    "docker-pullable://registry:5000/shop/api@sha256:" + "0123456789abcdef" * 4,
    "http://shop:8080/invite?email=bob@example.com",
    "ssh://git@git.example.com:22/org/repo",
    "pod sk-worker-7d9f8c6b5d-x2x9q and task-0123456789abcdef0123 started",
    "auth.TokenServiceImpl       : [getToken][success]",
    "GetAsync(String key, CancellationToken token)",
    "mysql -h db -P3306 -p orders; mkdir -p /data; kubectl logs -p api",
    "docker login --password-stdin registry.example.com",
    "==== START logs for container api of pod shop/api-7d9f8c6b5d-2pwd5 ====",
    "Deployment auth: 0/3 ready, TOKEN=issuer:9000",
    'secret: "db" not found',
    "connecting with password authentication",
    "credentials: NoCredentialProviders: no valid providers",
    'keys ["password","username"] and ["password", "db-host"] of ["secrets","pods"], calls ["token","cache"]',
    'required: ["password","region","tier"]',
    "  --password\n      The password to log in with",
    "    Args:\n      --password\n    State:  Running",
    "give --password, or a file",
    "http://shop:8080/users/bob@example.com/cart http://npm:4873/@shop/ui:12",
    "postgres://db:5432/orders?user=bob@example.com",
    "proxy_pass http://api:8080;",
    "max_tokens=4096 input_tokens: 123456",
    "-----BEGIN CERTIFICATE-----\nMIIBszCCAVmgAwIBAgIUX\n-----END CERTIFICATE-----",
]

# Put together here, so that no scanner takes this file for a leak.
RANDOM = "Zx81Qm4TnB7vKp2Ld9RwYc35HsJf60GaUe1N"
KEY_LINES = f"{RANDOM}{RANDOM[:28]}\n{RANDOM[::-1]}{RANDOM[:28]}\nAb3=\n"
BEGIN, END = (f"-----{edge} RSA PRIVATE KEY-----" for edge in ("BEGIN", "END"))


@pytest.mark.parametrize("secret", ["hunter2x", "s3cr3t-Va1ue_9", "Tr0ub4dor!x", RANDOM])
@pytest.mark.parametrize("place", PLACES)
def test_only_the_secret_is_masked(place, secret):
    expected = place.replace("§", MASK)
    assert redact_text(place.replace("§", secret)) == expected
    assert redact_text(expected) == expected


@pytest.mark.parametrize("line", SURVIVORS)
def test_evidence_survives(line):
    assert redact_text(line) == line


@pytest.mark.parametrize(
    ("place", "secret"),
    [
        ("postgres://app:§@db/orders", "p@ss/w#rd"),
        ("postgres://app:§@db/orders", "12345678"),
        ("postgres://app:§@db/orders", "123/abc"),
        ("redis://:§@cache", "12;x"),
        ("https://admin:§@search:9200/_cat", "99?x"),
        ('["password","§"]', "letmein"),
        ("Args:\n  --password\n  §\n  --port", "correct horse battery"),
        ("password: §\nhost: db", "correct horse battery"),
        ("password=§ host=db", "a,b;c&d)e'f"),
        ("password=§", "letmein"),
        ("password: §", "1234"),
        ("the password is §", "swordfish"),
        ('{"password":"§","host":"db"}', r"a\"b c\\"),
        (r"{\"password\":\"§\",\"host\":\"db\"}", r"a\\\"b"),
        ("password: '§'", "it''s"),
        ('{"password": "§', "cut off he"),
        ("Set-Cookie: §", "sid=abc; theme=dark; Path=/"),
        ("Authorization: Digest §", 'username="bob", response=6629fae4'),
        ("https://§@errors.example.com/42", "0123456789abcdef0123456789abcdef"),
        ("https://files.example.com/a?X-Amz-Signature=§&x=1", "0123456789abcdef0123"),
        ("sent with token § to api", RANDOM),
        ("token: § user: bob", "abcdefgh"),
        ("connecting with password § to db", "swordfish"),
        ("the password is §, rotate it", "swordfish"),
        ('{"auths":{"registry":{"auth":"§"}}}', "Ym9iOnB3"),
        ("sent Basic § to api", "YWRtaW46aHVudGVyMg=="),
        ("token=§ host=db", RANDOM * 1000),
        ("STRIPE_KEY=§", RANDOM),
    ],
)
def test_awkward_values(place, secret):
    assert redact_text(place.replace("§", secret)) == place.replace("§", MASK)


@pytest.mark.parametrize(
    "prefix",
    [
        *("ghp_", "github_pat_", "glpat-", "xoxb-12-34-", "sk-", "sk-ant-api03-", "sk_live_", "npm_", "hvs."),
        *("AIza", "ya29.", "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.", "Bearer ", "$2y$10$"),
        "https://hooks.slack.com/services/T01/B02/",
    ],
)
def test_vendor_tokens_need_no_name(prefix):
    for redacted in (redact_text(f"got {prefix}{RANDOM} from db"), redact_data([prefix + RANDOM])[0]):
        assert MASK in redacted
        assert RANDOM[-8:] not in redacted


def test_colour_codes_hide_nothing():
    assert redact_text("\x1b[36mpassword\x1b[0m=hunter2 \x1b[36mhost=\x1b[0mdb") == f"password={MASK} host=db"


def test_an_access_key_id():
    assert redact_text(f"as AKIA{RANDOM[:16].upper()}.") == f"as {MASK}."


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"a\n{BEGIN}\n{KEY_LINES}{END}\nb", f"a\n{BEGIN}{MASK}{END}\nb"),
        (json.dumps(f"{BEGIN}\n{KEY_LINES}{END}"), f'"{BEGIN}{MASK}{END}"'),
        (f"{BEGIN}\n{KEY_LINES[:100]}\nlog ends", f"{BEGIN}{MASK}\nlog ends"),
        (f"{KEY_LINES}{END}\nb", f"{MASK}{END}\nb"),
    ],
)
def test_private_keys_whole_or_cut(text, expected):
    assert redact_text(text) == expected


@pytest.mark.parametrize(
    "manifest",
    [
        '{"apiVersion":"v1","data":{"a":"§","b":"§"},"kind":"Secret","metadata":{"name":"db"}}',
        r"{\"kind\":\"Secret\",\"stringData\":{\"a\":\"§\"}}",
        "data:\n  a: §\nkind: Secret\nmetadata:\n  name: db\n---\nkind: ConfigMap\ndata:\n  host: db\n",
    ],
)
def test_a_printed_secret_manifest(manifest):
    assert redact_text(manifest.replace("§", "aHVudGVyMg==")) == manifest.replace("§", MASK)


PIECES = [
    *("password", "token", "secret", "key", "Cookie", "--password", "Bearer", "mysql -p", "a://u", "value"),
    *"=:\"' \n\\,@[]{}<>|&",
    *("x1y2z3", "word", " is ", RANDOM, MASK, BEGIN, END, "kind: Secret\n", "data:\n  a: "),
    *("&quot;", "%22", "\n- ", "sql://u:1/"),
]


@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
def test_redacting_twice_changes_nothing(text):
    once = redact_text(text)
    assert redact_text(once) == once


@given(st.text(st.characters(codec="utf-8"), max_size=20), st.integers(0, 2))
def test_any_password_in_json_at_any_depth_of_escaping(tail, depth):
    def nested(password):
        text = json.dumps({"password": password, "host": "db"})
        for _ in range(depth):
            text = json.dumps({"message": text})
        return text

    assert redact_text(nested(f"x9{tail}")) == nested(MASK)


@pytest.mark.parametrize(
    "piece",
    [
        "key",
        "token: a ",
        'secret="',
        "\\",
        "a://b:",
        "eyJ",
        "sql://b:1/",
        "&quot;key",
        "[--token, ",
        "cookie: ",
        "-p ",
        "@a:11",
        BEGIN,
        '"kind":"Secret","data":{',
        " ",
    ],
)
def test_repetitive_text_is_read_to_its_end(piece):
    """Backtracking over this much text would never finish."""
    assert "hunter2" not in redact_text(
        "password= " + piece * (60_000 // len(piece)) + "\n\npassword=hunter2"
    )


def test_importing_it_loads_nothing_heavy():
    code = (
        "import sys, sreagent.policy.redaction; print({'yaml', 'msgspec', 'dataclasses'} & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"
