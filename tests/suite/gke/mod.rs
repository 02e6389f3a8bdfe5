//! GKE on Azure.
