- intent: See the runs and schedules
  command: kubectl --context $context -n $namespace get cronjobs,jobs
- intent: Read why $job ended
  command: kubectl --context $context -n $namespace describe job $job
  causes: [job-failed]
- intent: Read the failed pod's log
  command: kubectl --context $context -n $namespace logs $pod -c $container --tail=100
  causes: [job-failed]
- intent: See why no run starts
  command: kubectl --context $context -n $namespace describe cronjob $name
  causes: [cronjob-not-running]
- intent: Read the log of the run that does not end
  command: kubectl --context $context -n $namespace logs job/$job --all-containers --tail=100
  causes: [cronjob-not-running, job-held-by-sidecar]
- intent: End that run; this deletes its pods and their logs
  command: kubectl --context $context -n $namespace delete job $job
  causes: [cronjob-not-running, job-held-by-sidecar]
- intent: If it belongs to a CronJob and is safe to run twice, run it now as NEW_NAME
  command: kubectl --context $context -n $namespace create job NEW_NAME --from=cronjob/$name
- intent: If it should not be suspended, resume it
  command: kubectl --context $context -n $namespace patch cronjob $suspended --type merge -p '{"spec":{"suspend":false}}'
  causes: [cronjob-not-running]
