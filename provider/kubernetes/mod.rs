//! Talks to Kubernetes API servers, for the modules that manage objects on them.
