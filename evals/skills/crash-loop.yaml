positive:
  oom-between-scrapes: recorded
  panic-at-start:
    expect: container-crashing on api
    alert: KubePodCrashLooping pod=api
    workloads:
      api:
        pods:
          - exited:
              code: 2
              log: ["panic: runtime error: index out of range [3] with length 3", "goroutine 1 [running]:", "main.loadRates(...)"]
  command-is-not-in-the-image:
    expect: container-cannot-start on api
    alert: KubePodCrashLooping pod=api
    workloads:
      api:
        released: -14m
        container: {command: [/app/serve]}
        pods:
          - old: true
          - exited:
              code: 128
              reason: StartError
              ran: 0
              message: 'failed to create containerd task: failed to create shim task: OCI runtime create failed: runc create failed: unable to start container process: exec: "/app/serve": stat /app/serve: no such file or directory: unknown'
  liveness-answers-500:
    expect: liveness-probe-failing on api
    alert: KubePodCrashLooping pod=api
    workloads:
      api:
        container:
          livenessProbe: {httpGet: {path: /live, port: 8080}, initialDelaySeconds: 120, periodSeconds: 10, failureThreshold: 3}
        pods:
          - exited: {code: 143, ran: 150, log: ["INFO Tomcat started on port 8080 (http)", "INFO Commencing graceful shutdown"]}
            events:
              Unhealthy: "Liveness probe failed: HTTP probe failed with statuscode: 500"
              Killing: Container api failed liveness probe, will be restarted
  readiness-answers-503:
    expect: readiness-probe-failing on api
    alert: KubePodNotReady pod=api
    workloads:
      api:
        pods: [{ready: false, events: {Unhealthy: "Readiness probe failed: HTTP probe failed with statuscode: 503"}}]
negative:
  one-oom-last-week: recorded
boundary:
  probes-failed-while-starting: recorded
