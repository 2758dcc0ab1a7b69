# Logs

# A rule's rate window and its waiting time together put an alert up to this long after the first error.
log_lookback_minutes: 20
# A ready pod that has not repeated a complaint for this long has got over it.
log_ongoing_minutes: 10
# What is inferred from a ready pod's log alone must have been said this recently.
log_current_minutes: 2
# Once or twice is a hiccup that a retry absorbs.
log_repeats: 3
# Replicas mostly fail alike; the second pod is for when the first one's log cannot be read.
log_pods_per_workload: 2
# On the alert's path, one bad pod among good ones is worth finding. Any member of a database may be its leader.
log_pods_on_path: 6
# The failing pods, and this many of the nearest, are read from their first line; the rest from the window's start.
log_pods_read_whole: 20
# Each pod is a round trip. This many take a few seconds on a live cluster.
log_pods_per_namespace: 80
# Fewer error lines than this are found in most healthy services.
log_error_lines: 10
# This many requests that succeed, with none that fails, show that a workload does its work.
log_successes: 10
# A burst of errors is not over sooner than this, however dense it was.
log_quiet_seconds: 45
# With no onset to show, an error is common from this share of all entries, and a warning from the next.
log_error_share: 0.05
log_warning_share: 0.2
# From this share, a message fills the log, and counts even if it is usually harmless.
log_most_share: 0.5
# Fewer lines about failed calls, which no span or success ratio shows, are a passing hiccup between two workloads.
log_failed_call_lines: 50
# On a page about slowness, a logged duration is slow from here on.
log_slow_ms: 1000
# A logged duration that has tripled must also have grown by this much.
log_slow_added_ms: 200
# So many workloads failing their look-ups at once are unlikely to be at fault themselves.
dns_cluster_wide_workloads: 3

# Routes

# The share of a gateway's routes that must lead to the Service they are named for, to call that a convention.
route_convention_share: 0.5
# With this many routes that keep the convention, one that breaks it is no coincidence.
route_convention_routes: 5

# Telling a change from noise

# A value held for less than this share of the alert's time is a spike, such as a garbage collection.
level_share: 0.3
# At least this much counts as the alert's time, and for a page with no start, the second.
just_fired_minutes: 1.5
level_minutes: 5
# A rule's rate window and its waiting time put an alert up to this long after the change that it reports.
alert_lag_minutes: 20
# A rise must exceed this many of the series' standard deviations, taken robustly, before the change,
noise_deviations: 4
# and this many times the largest rise that it held before, or at the same time yesterday,
noise_margin: 1.5
# and this share of its baseline, since a very even series has next to no deviation.
noise_share: 0.25
# A rise that chance would give more often than this is not mentioned.
lead_chance: 0.15
# A verdict needs evidence that chance would give, at any of the workloads, less often than this.
verdict_chance: 0.01
# Once a caller is known to fail, evidence this weak is enough to say where.
follow_up_chance: 0.02

# Latency, CPU and requests

# The lowest bucket of most histograms. A percentile inside it is interpolated, not measured.
latency_added_ms: 5
# A slowdown that no caller and no other signal bears out is a verdict only from this ratio and sample count.
latency_lone_ratio: 1.5
latency_lone_samples: 4
# It takes this ratio if only the slowest requests, or only a sample of traces, show it and the rest is steady.
latency_partial_ratio: 5
# A smaller delay makes no request time out, and two samples of traces can differ by as much.
latency_plain_added_ms: 100
# Small slowdowns come and go all day, so one needs evidence that is this many times stronger.
small_rise_odds: 100
# Each kind of evidence that a fault is a workload's own (its spans, its use, its limit) multiplies its weight.
own_evidence_weight: 4
# A caller may call ten times in a row, so a callee with a tenth of its added median accounts for it.
callee_median_share: 0.1
# A callee whose tail alone has grown accounts for its caller only from this share of the caller's.
callee_tail_share: 0.35
# Where most of the caller's requests are slow and most of the callee's are not, it takes this share.
callee_tail_for_median_share: 0.6
# A callee with fewer requests than this share of its caller's cannot move even the caller's p95.
rare_call_share: 0.02
# An unrelated slowdown is a second fault from this share of the largest one.
second_origin_share: 0.5
# Below this, scheduling and load explain a slowdown as well as the network does.
network_delay_added_ms: 50
# Packets that grow this many times more than the requests do point to the network.
extra_packets_ratio: 1.5
# The share of periods throttled, or seconds throttled per second. kube-prometheus calls a quarter high.
cpu_throttled_share: 0.25
# Throttling that has not grown by this much, or clear of its noise, was there before the problem.
cpu_throttled_ratio: 3
# Where throttling is not measured, use at this share of the limit stands in for it; after a surge, the second.
cpu_limit_share: 0.85
cpu_burst_limit_share: 0.5
# Use has surged when it has grown this many times more than the traffic, and by this many cores or bytes,
cpu_surge_ratio: 2
cpu_surge_added: 0.1
memory_surge_ratio: 1.5
memory_surge_added: 50000000
# or by this share of the limit, if that is less.
surge_limit_share: 0.2
# Use that no latency bears out is a verdict only from this ratio. Two pods that overlap already double it.
surge_lone_ratio: 4
# A request that makes a call this many times as often is caught in a loop, or tries again.
calls_multiplied_ratio: 3
# An attribute tells when this share of the bad requests have it, and as many of the good ones lack it.
shared_attribute_share: 0.8
# One more failure in a thousand requests uses up an objective of 99.9%.
failed_added_share: 0.001
# A callee accounts for its caller when it fails at least this share as many more requests a second.
callee_failures_share: 0.3
# Failures that no caller and no span bears out are a verdict only from this many times the usual share.
failures_lone_ratio: 2
# With no calls known, failures within this ratio of each other do not tell the caller from the callee.
failures_alike_ratio: 1.5
# One request in twenty failing is past any usual objective.
failed_request_share: 0.05
# With no cause found, a patrol lists a smaller share as a lead: at low traffic, a few requests make up that much.
patrol_failed_share: 0.2
# Below one request a second, a pause in traffic is ordinary.
busy_requests_per_second: 1
# Traffic that falls to this share of what it was has collapsed.
traffic_left_share: 0.3
# A sign of health needs margin, so these lie well inside the limits for a fault.
healthy_failed_share: 0.01
healthy_latency_ratio: 1.5
healthy_latency_peak_ratio: 3
healthy_latency_ms: 500

# Nodes

# With this many times the traffic, load explains several slow workloads better than their node does.
traffic_surge_ratio: 2
# A node's retransmissions count when they have grown this many times more than its traffic, and by this many a second.
retransmit_ratio: 5
retransmits_added: 0.5
# Delay alone causes about one a second; loss causes them in proportion to traffic.
retransmits_of_loss: 3
# No single delayed workload makes its node retransmit this many a second.
retransmits_beyond_delay: 20
# A lost packet costs about 200 ms, TCP's shortest timeout. Several times that, with few losses, is delay.
node_delay_added_ms: 600
# With no retransmissions to go by, this many unrelated slow workloads on one node point to it.
node_delay_origins: 3
# The level at which kube-prometheus alerts on a node's CPU and memory.
node_busy_percent: 90

# Things that run out

# A shorter rise cannot be told from a cache warming up.
leak_minutes: 20
# Growth over that time, as a share of where it began.
leak_growth_share: 0.15
# A limit that is further off than this can wait for the morning.
leak_horizon_hours: 12
# From here a volume counts as full, whatever its trend.
volume_full_share: 0.95

# A new volume fills quickly at first, so below this share only a forecast within the hour counts.
volume_forecast_share: 0.2
# A volume at least this full, and due to fill within the horizon, is filling: kube-prometheus's own rule.
volume_filling_share: 0.85
volume_horizon_hours: 96
# Issuers renew at a third of a certificate's life, so a week left of a long one means renewal has failed.
certificate_days: 7
# If the alert is about a certificate, it is reported up to this far ahead.
certificate_alerted_days: 30

# The alert's own expression

# An alert that crosses its threshold this often in one window flaps.
flap_crossings: 4
# One label value with this share of the whole movement is the one that moved.
mover_share: 0.6

# Changes

# A change this long before the onset may have caused it: the rollout, then the rule's waiting time.
change_lead_minutes: 30
# Clocks and scrape intervals can put the change slightly after the onset.
change_lag_minutes: 2
# Helm stamps a revision when it starts, and its hooks may run for some minutes before the rollout.
helm_match_minutes: 10
# Older changes are not worth a mention.
change_recent_hours: 24
