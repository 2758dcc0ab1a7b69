positive:
  bookings-routed-to-nothing: recorded
  class-has-no-controller:
    expect: ingress-class-missing on web
    alert: JourneyCheckFailing service=web
    objects:
      Ingress/web:
        spec:
          ingressClassName: traefik
          rules: &rules
            - host: shop.example.com
              http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 8080}}}}]}
        status: {loadBalancer: {}}
  tls-secret-is-gone:
    expect: ingress-certificate-missing on web
    alert: JourneyCheckFailing service=web
    objects:
      Ingress/web:
        spec: {ingressClassName: nginx, rules: *rules, tls: [{hosts: [shop.example.com], secretName: shop-tls}]}
        status: {loadBalancer: {ingress: [{ip: 203.0.113.10}]}}
  listener-admits-no-other-namespace:
    expect: route-not-accepted on web
    alert: JourneyCheckFailing service=web
    objects:
      HTTPRoute/web:
        apiVersion: gateway.networking.k8s.io/v1
        spec:
          parentRefs: [&gateway {name: public, namespace: gateways}]
          rules: [{matches: [{path: {type: PathPrefix, value: /}}], backendRefs: [{name: web, port: 8080}]}]
        status:
          parents:
            - parentRef: *gateway
              controllerName: gateway.envoyproxy.io/gatewayclass-controller
              conditions:
                - {type: Accepted, status: "False", reason: NotAllowedByListeners, lastTransitionTime: -12m,
                   message: No listeners included by this parent ref allowed this attachment.}
                - {type: ResolvedRefs, status: "True", reason: ResolvedRefs, lastTransitionTime: -12m}
negative:
  scanner-made-the-errors: recorded
boundary:
  # The route leads to a Service that works, and is the wrong one.
  bookings-routed-to-fares: recorded
