from tests.support.claude_host import scripted  # noqa: F401
