positive:
  policy-forgets-a-caller: recorded
  corefile-has-a-typo:
    expect: cluster-dns-down on coredns
    alert: HighErrorRate service=web
    workloads:
      coredns:
        pods: [{age: -14m, exited: {code: 1, log: ["/etc/coredns/Corefile:18 - Error during parsing: Unknown directive 'fowrard'"]}}]
      web:
        log: ['level=error msg="upstream failed" err="dial tcp: lookup api on 10.96.0.10:53: read udp 10.244.1.2:{n}->10.96.0.10:53: read: connection refused"']
  look-ups-time-out-everywhere:
    expect: cluster-dns-failing on kube-system
    alert: HighErrorRate service=web
    workloads:
      web:
        log: ['level=error msg="upstream failed" err="dial tcp: lookup api on 10.96.0.10:53: read udp 10.244.1.2:{n}->10.96.0.10:53: i/o timeout"']
      api:
        log: ["ERROR [http-nio-8080-exec-2] c.s.Orders : java.net.UnknownHostException: postgres: Temporary failure in name resolution"]
      mailer:
        container: {env: [{name: REDIS_URL, value: "redis://redis:6379"}]}
        log: ["Error: getaddrinfo EAI_AGAIN redis"]
negative:
  policy-admits-the-caller: recorded
boundary:
  # One pod's look-ups fail, and the cluster's DNS works.
  pod-uses-the-nodes-resolver: recorded
