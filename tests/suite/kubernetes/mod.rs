//! Manifests on a real Kubernetes API server.
