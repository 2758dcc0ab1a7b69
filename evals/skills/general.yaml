positive:
  # It shows the workload behind the alert, and another skill the cause.
  lag-of-one-consumer:
    expect: oom-killed on api
    alert: ConsumerLagHigh consumergroup=orders
    expr: kafka_consumergroup_lag{consumergroup="orders"} > 1000
    series: {kafka_consumergroup_lag consumergroup=orders: {was: 20, is: 9000}}
    workloads:
      api:
        container: &consumer {env: [{name: KAFKA_GROUP_ID, value: orders}]}
        pods: [{exited: {code: 137, reason: OOMKilled, ran: 25}}]
negative:
  lag-never-rose:
    expect: no fault
    alert: ConsumerLagHigh consumergroup=orders
    expr: kafka_consumergroup_lag{consumergroup="orders"} > 1000
    series: {kafka_consumergroup_lag consumergroup=orders: 20}
    workloads: {api: {container: *consumer}}
boundary:
  # Ready pods do not refute an expression that is still true.
  lag-is-just-over:
    expect: no verdict
    alert: ConsumerLagHigh consumergroup=orders
    expr: kafka_consumergroup_lag{consumergroup="orders"} > 1000
    series: {kafka_consumergroup_lag consumergroup=orders: {was: 900, is: 1050}}
    workloads: {api: {container: *consumer}}
