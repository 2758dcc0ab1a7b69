positive:
  job-runs-out-of-retries: recorded
  cronjob-was-left-suspended:
    expect: cronjob-not-running on invoices
    alert: CronJobNotScheduled cronjob=invoices
    objects:
      CronJob/invoices:
        spec:
          schedule: "0 * * * *"
          suspend: true
          jobTemplate: {spec: &run {template: {spec: {containers: [{name: invoices, image: "registry.example.com/shop/invoices:3"}]}}}}
        status: {lastScheduleTime: -1650m, lastSuccessfulTime: -1648m}
  proxy-outlives-the-migration:
    expect: job-held-by-sidecar on migrate
    alert: KubeJobNotCompleted job_name=migrate
    objects:
      Job/migrate:
        metadata: {creationTimestamp: -40m}
        spec:
          template:
            spec: &two
              nodeName: node-a
              containers:
                - {name: migrate, image: "registry.example.com/shop/migrate:3"}
                - {name: sql-proxy, image: "registry.example.com/sql-proxy:2"}
        status: {active: 1, startTime: -40m}
      Pod/migrate-x7k2p:
        metadata: {creationTimestamp: -40m, ownerReferences: [{kind: Job, name: migrate, controller: true}]}
        spec: *two
        status:
          phase: Running
          containerStatuses:
            - {name: migrate, ready: false, state: {terminated: {exitCode: 0, reason: Completed, startedAt: -40m, finishedAt: -38m}}}
            - {name: sql-proxy, ready: true, state: {running: {startedAt: -40m}}}
negative:
  last-run-succeeded:
    expect: no fault
    alert: KubeJobFailed job_name=invoices-29538900
    objects:
      CronJob/invoices:
        spec: {schedule: "0 * * * *", jobTemplate: {spec: *run}}
        status: {lastScheduleTime: -30m, lastSuccessfulTime: -28m}
      Job/invoices-29538900:
        metadata: {creationTimestamp: -30m, ownerReferences: [{kind: CronJob, name: invoices, controller: true}]}
        spec: *run
        status:
          {succeeded: 1, startTime: -30m, completionTime: -28m, conditions: [{type: Complete, status: "True", lastTransitionTime: -28m}]}
boundary:
  # A pod failed, and the Job did not.
  job-succeeds-on-retry: recorded
