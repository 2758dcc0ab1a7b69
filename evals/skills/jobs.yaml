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
