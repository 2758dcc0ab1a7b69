positive:
  secret-lacks-the-key: recorded
  registry-limits-pulls:
    expect: image-pull-failed on redis
    alert: KubeContainerWaiting pod=redis
    workloads:
      redis:
        pods:
          - waiting: 'ImagePullBackOff: Back-off pulling image "redis:7.2"'
            events:
              Failed: 'Failed to pull image "redis:7.2": failed to pull and unpack image "redis:7.2": failed to copy: httpReadSeeker: failed open: unexpected status code: 429 Too Many Requests - Server message: toomanyrequests: You have reached your pull rate limit.'
  reason-has-left-the-events:
    expect: image-not-pulled on api
    alert: KubeContainerWaiting pod=api
    workloads:
      api:
        pods: [{age: -3h, waiting: 'ImagePullBackOff: Back-off pulling image "registry.example.com/shop/api:1.8.0"'}]
negative:
  optional-secret-absent: recorded
boundary:
  # The events of the failed pulls are still there.
  tag-pushed-late: recorded
