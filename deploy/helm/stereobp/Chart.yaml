apiVersion: v2
name: stereobp
description: Stereo depth by belief propagation, as a gRPC service
version: 0.1.0
appVersion: 0.1.0
# For gRPC probes.
kubeVersion: ">=1.27.0-0"
