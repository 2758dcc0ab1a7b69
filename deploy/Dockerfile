# Put a wheel (python -m build --wheel) and a kubectl of your cluster's version in dist/, then:
#   docker build -f deploy/Dockerfile -t sreagent:0.2.0 dist
FROM python:3.12-slim
# Process 1 has to reap the helpers that each triage leaves.
RUN apt-get update && apt-get install -y --no-install-recommends tini && rm -rf /var/lib/apt/lists/*
COPY --chmod=755 kubectl /usr/local/bin/
COPY sreagent-*.whl /tmp/
RUN pip install --no-cache-dir "$(echo /tmp/sreagent-*.whl)[serve,temporal]" && rm /tmp/*.whl
USER 10001
ENTRYPOINT ["tini", "--", "sreagent"]
