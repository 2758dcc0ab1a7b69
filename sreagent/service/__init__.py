"""The faces that stay up: webhooks, workers and MCP."""

WEBHOOK_TOKEN = "SREAGENT_WEBHOOK_TOKEN"
