"""How each kind of program words a failed call."""

from lab.kubelet.network import Call, Trouble

_POSTGRES = {
    Trouble.LOGIN: ("FATAL", 'password authentication failed for user "rentals"', "28P01"),
    Trouble.READ_ONLY: ("ERROR", "cannot execute INSERT in a read-only transaction", "25006"),
    Trouble.NO_SLOT: ("FATAL", "sorry, too many clients already", "53300"),
}
_GO = {
    Trouble.NO_HOST: "dial tcp: lookup {host} on {ip}:53: no such host",
    Trouble.REFUSED: "dial tcp {ip}:{port}: connect: connection refused",
    Trouble.TIMEOUT: "dial tcp {ip}:{port}: i/o timeout",
    Trouble.SERVER_ERROR: "unexpected status 500",
}
_JAVA = {
    Trouble.NO_HOST: "java.net.UnknownHostException: {host}",
    Trouble.REFUSED: "java.net.ConnectException: Connection refused: {host}/{ip}:{port}",
    Trouble.TIMEOUT: "java.net.SocketTimeoutException: Connect timed out: {host}/{ip}:{port}",
    Trouble.SERVER_ERROR: "java.io.IOException: Server returned HTTP response code: 500 for URL: {url}",
}


def client_lines(dialect: str, call: Call) -> tuple[str, ...]:
    assert call.trouble
    level, refusal, state = _POSTGRES.get(call.trouble, ("", "", ""))
    if dialect == "java":
        error = f"org.postgresql.util.PSQLException: {level}: {refusal}" if refusal else _JAVA[call.trouble]
        return (
            "ERROR [http-3] c.e.Handler - Request failed",
            error.format_map(vars(call)),
            "\tat com.example.Handler.handle(Handler.java:58)",
        )
    error = f"{level}: {refusal} (SQLSTATE {state})" if refusal else _GO[call.trouble].format_map(vars(call))
    action = f'Get "{call.url}"' if call.url.startswith("http") else f"query {call.host}:{call.port}"
    quoted = f"{action}: {error}".replace('"', r"\"")
    return (f'level=error msg="request failed" status=500 err="{quoted}"',)


def server_lines(call: Call) -> tuple[str, ...]:
    if call.trouble not in _POSTGRES:
        return ()
    level, refusal, _ = _POSTGRES[call.trouble]
    return (f"[{{n}}] {level}:  {refusal}",)
