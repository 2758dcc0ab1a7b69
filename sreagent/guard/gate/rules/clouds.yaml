# These have too many options to list, and none turns a read into a change. The refused ones send
# credentials elsewhere, print them, or take further options from a file.
programs:
  aws:
    options: >-
      --region= --profile= --output= --query= --color= --no-cli-pager --no-paginate --cli-read-timeout=
      --cli-connect-timeout= --version --include=
    other_options: true
    refused: >-
      --endpoint-url --debug --no-verify-ssl --ca-bundle --cli-input-json --cli-input-yaml --cli-auto-prompt
      --with-decryption --include-values --outfile
    check: tools.cloud
    commands:
      secretsmanager list-*|describe-secret: &read {operands: text...}
      sts get-caller-identity: *read
      configure list-profiles: {}
      secretsmanager|sts|sso|sso-oidc|configure|history: &credentials {blocked: prints or changes credentials}
      "* *-token|*-credentials|*password|*password-data|*secret*|get-login*|get-parameter|get-parameters*|get-parameter-history": *credentials
      "* describe-user-pool-client|describe-identity-provider|describe-vpn-connections|list-api-keys": *credentials
      iam|organizations list-*|get-*|describe-*|simulate-*: *read
      iam|organizations|sso-admin|identitystore: &always {blocked: is on the always-blocked list}
      ec2 describe-instance-attribute:
        options: --attribute= --instance-id=
        other_options: false
        values: {--attribute: "(?!userData)\\w+"}
      "* describe-*|list-*|help": *read
      help: {}
      cloudwatch|logs|xray|ce|pi|route53|service-quotas|resourcegroupstaggingapi|cloudtrail|cloudfront|sqs|sns get-*|batch-get-*: *read
      logs filter-log-events|tail|start-query: *read
      cloudtrail lookup-events: *read
      ec2 get-console-output: *read
      ecr get-lifecycle-policy|get-repository-policy|batch-get-image: *read
      lambda get-function|get-function-*|get-alias|get-policy|get-account-settings|get-event-source-mapping: *read
      apigateway|apigatewayv2 get-rest-apis|get-apis|get-stage|get-stages|get-deployments|get-resources|get-routes: *read
      cloudformation get-template|get-template-summary: *read
      codepipeline|deploy|wafv2 get-pipeline*|get-deployment*|get-web-acl*: *read
      s3 ls: *read
      s3api head-*|get-bucket-*|get-public-access-block: *read
      "* delete-*|terminate-*|detach-*|*-access-entry|*-access-policy|update-kubeconfig|rb|rm": *always

  gcloud:
    options: --project= --format= --verbosity= --configuration= -q,--quiet --version -h,--help
    other_options: true
    refused: >-
      --impersonate-service-account --account --access-token-file --credential-file-override --flags-file
      --log-http --trace-token --authorization-token-file
    check: tools.cloud
    # Groups are spelt out: in `compute ssh list` the last word is the name of a machine.
    commands:
      auth|config list: &plain {}
      config get|get-value: {operands: text, values: {operand: "(core/|compute/|container/)?(project|account|region|zone|cluster)"}}
      config configurations list: *plain
      version|info: {other_options: false}
      secrets list|describe: *read
      secrets versions list|describe: *read
      auth|secrets|config: *credentials
      "* * get-credentials": *credentials
      projects|organizations list|describe|get-iam-policy|get-ancestors: *read
      services|builds|functions|app|workflows list|describe: *read
      logging read: *read
      logging logs|sinks|metrics|buckets list|describe: *read
      functions|app logs read: *read
      builds log: *read
      container get-server-config: *read
      container clusters|node-pools|operations|images list|describe|list-tags: *read
      compute instances|disks|snapshots|images|addresses|networks|routes|routers|zones|regions|operations|machine-types|project-info|instance-groups|instance-templates|firewall-rules|forwarding-rules|backend-services|health-checks|url-maps|target-pools|target-http-proxies|target-https-proxies|ssl-certificates|security-policies|network-endpoint-groups list|describe|list-instances|get-health|get-status|get-serial-port-output: *read
      compute instance-groups|networks|routers managed|subnets|peerings|nats list|describe|list-instances|list-errors: *read
      sql|redis|spanner|bigtable|filestore instances|operations|backups|databases list|describe: *read
      run services|revisions|jobs list|describe: *read
      run services|jobs logs read: *read
      run jobs executions list|describe: *read
      app versions|services|instances list|describe: *read
      pubsub topics|subscriptions list|describe|list-subscriptions: *read
      dns managed-zones|record-sets list|describe: *read
      monitoring dashboards|policies|channels|uptime|snoozes list|describe: *read
      alpha|beta monitoring|container policies|channels|clusters|node-pools list|describe: *read
      scheduler|tasks|dataflow jobs|queues list|describe: *read
      artifacts repositories|packages|versions list|describe: *read
      artifacts docker images|tags list|describe: *read
      storage ls|du: *read
      storage buckets|objects list|describe: *read
      iam service-accounts|roles list|describe|get-iam-policy: *read
      iam service-accounts keys list: *read
      iam: *always
      "* delete|*-iam-policy*": *always
      "* * delete|*-iam-policy*": *always

  az:
    options: --subscription= -o,--output= --query= --only-show-errors --version -h,--help
    other_options: true
    refused: --debug --show-secrets --include-user-data --file
    check: tools.cloud
    # az takes no operands among a command's words, so `list` and `show` always end the command.
    commands:
      version: *plain
      keyvault secret|key|certificate list: *read
      keyvault list|show: *read
      keyvault|login|appconfig|config|configure: *credentials
      "* *key|*keys|*credential*|*token*|*secret*|*connection-string*|*sas": *credentials
      "* * *key|*keys|*credential*|*token*|*secret*|*connection-string*|appsettings|*publishing*|*sas": *credentials
      rest|find|ssh|interactive|upgrade: {blocked: can do anything}
      "* ssh|run|exec|command|run-command|build|import|up": {blocked: runs code}
      "* list|show|list-locations|list-sizes|list-skus|list-usage|list-usages|list-ip-addresses|list-instances|get-instance-view|get-upgrades|get-versions|show-usage": *read
      aks|vm|vmss|network|monitor|acr|storage|sql|postgres|mysql|redis|role|ad|deployment|webapp|functionapp|containerapp|servicebus|eventhubs|cosmosdb|policy|advisor|consumption * list|show|list-definitions|show-tags|show-backend-health|get-upgrades|get-boot-log: *read
      network|monitor|sql|postgres|mysql|servicebus|eventhubs|deployment * * list|show: *read
      network dns|private-dns record-set * list|show: *read
      monitor log-analytics|app-insights query: *read
      container logs: *read
      webapp log tail: *read
      role|ad: *always
      "* delete": *always
      "* * delete": *always
