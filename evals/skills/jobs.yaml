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
          jobTemplate: {spec: {template: {spec: {containers: [{name: invoices, image: "registry.example.com/shop/invoices:3"}]}}}}
        status: {lastScheduleTime: -1650m, lastSuccessfulTime: -1648m}
negative:
  rush-hour-has-passed: recorded
boundary:
  # A pod failed, and the Job did not.
  job-succeeds-on-retry: recorded
