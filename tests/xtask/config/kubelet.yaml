apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
cgroupDriver: cgroupfs
volumePluginDir: /var/lib/kubelet/volume-plugins
resolvConf: ""
oomScoreAdj: 0

# A changed Secret reaches its pods within seconds, instead of a minute.
syncFrequency: 5s

# The host's swap and disk are not this node's concern, and no image can be pulled again.
failSwapOn: false
imageGCHighThresholdPercent: 100
evictionHard:
  memory.available: 100Mi

# Nothing outside the node's network namespace reaches the kubelet.
authentication:
  anonymous:
    enabled: true
  webhook:
    enabled: false
authorization:
  mode: AlwaysAllow
