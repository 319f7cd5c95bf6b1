//! The operator and its pods, on a real Kubernetes node.
